"""A trained model with its vocabulary, and its file: a NumPy zip of arrays and one JSON header.

Estimators, and the libraries behind them, are imported only when one is needed: a search often needs none.
"""

import hashlib
import io
import json
import os
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...common.errors import CutlineError
from ...common.files import write_atomically
from ...common.formats import SAVED_MODEL as FORMAT_VERSION
from ...common.workspace import Workspace, WorkspaceLike
from ..fitting.inputs import input_version

if TYPE_CHECKING:
    from ...models.base import Model

SUFFIX = ".cutline"
MAX_BYTES = 16 << 30


@dataclass(frozen=True)
class SavedModel:
    path: Path
    name: str  # of the model, as on a leaderboard
    get_estimator: Callable[[], "Model"]
    inputs: str  # their kind
    vocabulary: str
    terms: list[str]
    keys: list[str]  # by which words of a query are matched to terms
    stemmed: bool  # whether the keys are stems, rather than whole keywords or names
    caption_settings: dict[str, Any]
    stop_words: list[str]  # kept here, so that a query need not load spaCy
    release: str
    fingerprint: str
    parameters: dict[str, Any]
    training_photos: Sequence[str]  # their SHA-256, in the order of the estimator's rows

    @cached_property
    def estimator(self) -> "Model":
        return self.get_estimator()

    @cached_property
    def digest(self) -> str:
        """Of the file's content, from the checksums that a zip keeps of its members."""
        with _opened(self.path) as (digest, _, _):
            return digest

    def predict(self, inputs: Any) -> tuple[np.ndarray, np.ndarray]:
        """(photos, terms) twice: scores that choose a photo's words, and scores that rank a word's photos."""
        from ...models.base import SimilarityModel
        from ..fitting.external_models import one_line_errors
        from ..fitting.tuning import predict

        model = self.estimator
        with one_line_errors(f"{self.name} failed: "):
            shared = model.similarity(inputs) if isinstance(model, SimilarityModel) else inputs
            scores, ranking = predict(model, shared, (len(inputs), len(self.terms)))
        return scores, scores if ranking is None else ranking

    def save(self) -> None:
        from .state import flatten

        cls, arrays = type(self.estimator), {"training_photos": np.array(self.training_photos, "S64")}
        about = {
            name: value
            for name, value in vars(self).items()
            if name not in ("path", "get_estimator", "estimator", "digest", *arrays)
        }
        try:
            state = flatten(self.estimator, arrays, cls)
        except TypeError as error:
            raise CutlineError(
                f"{self.name} cannot be saved without pickle, as {error}; keep its state in arrays,"
                " numbers, text, lists and dicts, or give it __getstate__ and __setstate__ that do"
            ) from error
        header = {
            "format_version": FORMAT_VERSION,
            "class": f"{cls.__module__}:{cls.__qualname__}",
            "inputs_version": input_version(self.inputs),
            "about": about,
            "state": state,
        }
        arrays["header"] = np.frombuffer(json.dumps(header, default=str).encode(), np.uint8)
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        write_atomically(self.path, buffer.getvalue())


def model_path(workspace: WorkspaceLike, name: str | os.PathLike[str]) -> Path:
    """A name stands for a file in the workspace's `trained/`; anything that ends in SUFFIX is a path."""
    if Path(name).suffix == SUFFIX:
        return Path(name).expanduser()
    return Workspace(workspace).trained / f"{Path(name).name}{SUFFIX}"


def load_model(
    workspace: WorkspaceLike = ".", model: str | os.PathLike[str] | None = None, *, trust: str | None = None
) -> SavedModel:
    """The model with this name or path, or else the newest.

    A class that is neither ours nor an installed entry point is imported only if `trust` names it.
    """
    saved = open_model(workspace, model, trust=trust)
    _ = saved.estimator
    return saved


def open_model(
    workspace: WorkspaceLike = ".", model: str | os.PathLike[str] | None = None, *, trust: str | None = None
) -> SavedModel:
    """As `load_model`, but the estimator is read and checked only when it is first used."""
    saved = sorted(Workspace(workspace).trained.glob(f"*{SUFFIX}"), key=lambda path: path.stat().st_mtime_ns)
    path = model_path(workspace, model) if model else saved[-1] if saved else None
    if not (path and path.is_file()):
        others = f"there are {', '.join(path.stem for path in saved)}" if saved else "run 'cutline train'"
        raise CutlineError(f"there is no trained model{f' {model}' if model else ''}; {others}")
    with _opened(path) as (digest, header, arrays):
        found = SavedModel(
            path,
            get_estimator=partial(_estimator, path, digest, trust),
            training_photos=arrays["training_photos"].astype(str).tolist(),
            **header["about"],
        )
    vars(found)["digest"] = digest  # of what was read, even if the file is replaced later
    return found


@contextmanager
def _opened(path: Path) -> Iterator[tuple[str, dict[str, Any], Any]]:
    """The file's digest, header and arrays. Whatever goes wrong with them is damage."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            assert arrays.zip
            members = [(member.filename, member.file_size, member.CRC) for member in arrays.zip.infolist()]
            if sum(size for _, size, _ in members) > MAX_BYTES:
                raise ValueError(f"it holds over {MAX_BYTES >> 30} GiB")
            header = json.loads(arrays["header"].tobytes())
            if header["format_version"] > FORMAT_VERSION:
                raise CutlineError(f"{path} was written by a newer Cutline; upgrade Cutline")
            yield hashlib.sha256(repr(members).encode()).hexdigest(), header, arrays
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        ImportError,
        EOFError,
        RecursionError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise CutlineError(f"{path} is damaged, or is not a Cutline model: {error}") from error


def _estimator(path: Path, expected: str, trust: str | None) -> "Model":
    from sklearn.exceptions import InconsistentVersionWarning

    from .state import restore

    with _opened(path) as (digest, header, arrays), warnings.catch_warnings():
        if digest != expected:
            raise CutlineError(f"{path} was trained again while it was in use; try once more")
        target = header["class"]
        cls = _trusted_class(target, trust, path)
        if (now := input_version(header["about"]["inputs"])) != header["inputs_version"]:
            raise CutlineError(f"{path} learned from {header['inputs_version']}, not {now}; train it again")
        if target.startswith("cutline."):  # our models keep no state of scikit-learn's
            warnings.simplefilter("ignore", InconsistentVersionWarning)
        return restore(header["state"], arrays, cls)


def _trusted_class(target: str, trust: str | None, path: Path) -> type:
    from ..fitting.registry import Entry, installed

    if target.startswith("cutline.models.") or target == trust:
        return Entry(target, target).cls
    for entry in installed().values():
        if not entry.is_ours and entry.target.rpartition(":")[2] == target.rpartition(":")[2]:
            return entry.cls
    raise CutlineError(f"{path} needs the class {target}; to let Cutline import it, pass --trust {target}")
