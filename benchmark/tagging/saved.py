"""A trained model with its vocabulary, and its file: a NumPy zip of arrays and one JSON header.

Estimators, and the libraries behind them, are imported only when one is needed: a search often needs none.
"""

import hashlib
import io
import json
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...common.errors import CutlineError
from ...common.files import write_atomically
from ...common.formats import SAVED_MODEL, check_format
from ...common.workspace import Workspace, WorkspaceLike
from ..fitting.inputs import input_version
from .keywords.calibration import Calibration, SubjectCalibration

if TYPE_CHECKING:
    from ...models.base import Model
    from ..fitting.spec import ModelSpec

SUFFIX = ".cutline"
MAX_BYTES = 16 << 30

_NO_MODEL = "run 'cutline train', or tag from a list of your own with 'annotate --subjects FILE'"
_BAD_FILE = (EOFError, MemoryError, zipfile.BadZipFile, zlib.error)
_BAD_CONTENT = (ValueError, LookupError, TypeError, AttributeError, ImportError, RecursionError)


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
    calibration: Calibration | SubjectCalibration | None = None  # format 1 has none

    @property
    def label(self) -> str:
        """Which model this is, for the user."""
        return f"{self.name} ({len(self.terms):,} words, from {self.path.name})"

    @cached_property
    def estimator(self) -> "Model":
        return self.get_estimator()

    @cached_property
    def spec(self) -> "ModelSpec":
        from ..fitting.spec import ModelSpec

        return ModelSpec.of(type(self.estimator), self.name)

    @cached_property
    def digest(self) -> str:
        """Of the file's content, from the checksums that a zip keeps of its members."""
        with _opened(self.path) as (digest, _, _):
            return digest

    def predict(self, inputs: Any) -> tuple[np.ndarray, np.ndarray]:
        """(photos, terms) twice: scores that choose a photo's words, and scores that rank a word's photos."""
        from ..fitting.external_models import one_line_errors
        from ..fitting.tuning import predict, shared_step

        spec, model = self.spec, self.estimator
        with one_line_errors(f"{self.name} failed: "):
            shared = shared_step(spec, model, inputs)
            scores, ranking = predict(spec, model, shared, (len(inputs), len(self.terms)))
        return scores, scores if ranking is None else ranking

    def save(self) -> None:
        from .state import flatten, stored_name

        if isinstance(self.calibration, SubjectCalibration):
            raise CutlineError("a list of subjects has learned nothing that could be saved")
        cls, arrays = type(self.estimator), {"training_photos": np.array(self.training_photos, "S64")}
        apart = ("path", "get_estimator", "calibration", *arrays)
        names = [field.name for field in fields(self) if field.name not in apart]
        try:
            state = flatten(self.estimator, arrays, cls)
        except TypeError as error:
            raise CutlineError(
                f"{self.name} cannot be saved without pickle, as {error}; keep its state in arrays,"
                " numbers, text, lists and dicts, or give it __getstate__ and __setstate__ that do"
            ) from error
        header = {
            "format_version": SAVED_MODEL,
            "class": stored_name(cls),
            "inputs_version": input_version(self.inputs),
            "about": {name: getattr(self, name) for name in names},
            "state": state,
        }
        arrays |= self.calibration.arrays() if self.calibration else {}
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
    """Open a model that `train` saved. No code of the file's choosing is run.

    Parameters
    ----------
    workspace : str, Path or Workspace, default="."
    model : str or Path, optional
        A trained model's name or file. The default is the newest.
    trust : str, optional
        A `module:Class` that may be imported, besides Cutline's own and installed entry points.

    Returns
    -------
    SavedModel
        With its `terms` and fitted `estimator`.

    Examples
    --------
    >>> from cutline.benchmark import load_model
    >>> model = load_model("workspace", "crm.keywords")  # doctest: +SKIP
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
        others = f"there are {', '.join(path.stem for path in saved)}" if saved else _NO_MODEL
        raise CutlineError(f"there is no trained model{f' {model}' if model else ''}; {others}")
    with _opened(path) as (digest, header, arrays):
        found = SavedModel(
            path,
            get_estimator=partial(_estimator, path, digest, trust),
            training_photos=arrays["training_photos"].astype(str).tolist(),
            calibration=Calibration.read(arrays, len(header["about"]["terms"])),
            **header["about"],
        )
        texts = [found.inputs, *found.terms, *found.keys, *found.stop_words]
        if len(found.terms) != len(found.keys) or not all(isinstance(text, str) for text in texts):
            raise ValueError("its vocabulary is not a list of words and their keys")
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
            check_format(path, header["format_version"], SAVED_MODEL)
            if header["format_version"] == 1:
                _migrate(header)
            yield hashlib.sha256(repr(members).encode()).hexdigest(), header, arrays
    except (*_BAD_FILE, *_BAD_CONTENT) as error:
        raise CutlineError(f"{path} is damaged, or is not a Cutline model: {error}") from error


def _migrate(header: dict[str, Any]) -> None:
    """A model in format 1 is given today's embeddings or regions, which are near to those that it learned."""
    header["about"]["inputs"] = header["about"]["inputs"].removeprefix("exact-")
    header["inputs_version"] = re.sub(r"(?:\w+-)?(embeddings|segments)-1", r"\1-2", header["inputs_version"])


def _estimator(path: Path, expected: str, trust: str | None) -> "Model":
    from sklearn.exceptions import InconsistentVersionWarning

    from .state import restore

    with _opened(path) as (digest, header, arrays), warnings.catch_warnings():
        if digest != expected:
            raise CutlineError(f"{path} was trained again while it was in use; try once more")
        target = header["class"]
        cls = _model_class(target, trust, path)
        if (now := input_version(header["about"]["inputs"])) != header["inputs_version"]:
            raise CutlineError(f"{path} learned from {header['inputs_version']}, not {now}; train it again")
        if target.startswith("cutline"):  # our models keep no state of scikit-learn's
            warnings.simplefilter("ignore", InconsistentVersionWarning)
        return restore(header["state"], arrays, cls)


def _model_class(target: str, trust: str | None, path: Path) -> type:
    from ..fitting.registry import BUILT_IN, NamedModel, installed
    from .state import trusted_class

    if (cls := trusted_class(target)) and hasattr(cls, "predict_scores"):
        return cls
    if target == trust:
        return NamedModel(target, target).load().cls
    for name, model in installed().items():
        if name not in BUILT_IN and model.target.rpartition(":")[2] == target.rpartition(":")[2]:
            return model.load().cls
    raise CutlineError(f"{path} needs the class {target}; to let Cutline import it, pass --trust {target}")
