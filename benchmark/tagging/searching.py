"""`search`: ranking photos for words, from an index of a model's scores that grows with the photos."""

import hashlib
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from ...common.cache.hashes import file_stamp
from ...common.errors import CutlineError
from ...common.progress import task
from ...common.workspace import Workspace, WorkspaceLike
from ...dataset.archive import Archive, photo_path
from ...dataset.archive.holdings import available_hashes
from ...dataset.folders import photos_in
from ..fitting.inputs import readable_inputs
from .queries import TermMatcher
from .saved import SavedModel, load_model, open_model
from .shards import ScoreShard, open_shards, write_shard

SHARD_PHOTOS = 2000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hit:
    path: Path
    score: float  # the geometric mean, over the words, of the share of photos that it equals or beats


def search(
    workspace: WorkspaceLike,
    words: str,
    *,
    folder: str | os.PathLike[str] | None = None,
    model: str | os.PathLike[str] | SavedModel | None = None,
    top: int = 10,
) -> list[Hit]:
    """Rank photos by how well they show some words.

    Parameters
    ----------
    workspace : str, Path or Workspace
    words : str
        Up to 32, which are read as captions are.
    folder : str or Path, optional
        The photos in and below it. The default is the archive.
    model : str, Path or SavedModel, optional
        A trained model's name or file. The default is the newest.
    top : int, default=10
        Photos to give.

    Returns
    -------
    list of Hit
        Best first, each with a `path` and a `score` from 0 to 1.

    Examples
    --------
    >>> from cutline.benchmark import search
    >>> best = search("workspace", "snow mountains", folder="photos/")  # doctest: +SKIP
    """
    saved = model if isinstance(model, SavedModel) else open_model(workspace, model)
    index = SearchIndex(workspace, folder=folder, model=saved)
    index.terms.columns(words)  # a bad query fails before any photo is read
    return index.update().query(words, top)


class SearchIndex:
    """One model's scores for a folder's photos, or the archive's. Keep it for many queries.

    Parameters
    ----------
    workspace : str, Path or Workspace
    folder : str or Path, optional
        The photos in and below it. The default is the archive.
    model : str, Path or SavedModel, optional
        A trained model's name or file. The default is the newest.

    Attributes
    ----------
    skipped : dict of Path to str
        The files that could not be read, and why.

    Examples
    --------
    >>> from cutline.benchmark import SearchIndex
    >>> index = SearchIndex("workspace", folder="photos/").update()  # doctest: +SKIP
    >>> hits = index.query("harbour", top=20)  # doctest: +SKIP
    """

    def __init__(
        self,
        workspace: WorkspaceLike,
        *,
        folder: str | os.PathLike[str] | None = None,
        model: str | os.PathLike[str] | SavedModel | None = None,
    ) -> None:
        self.workspace = Workspace(workspace)
        self.folder = Path(folder).expanduser() if folder else None
        if self.folder and not self.folder.is_dir():
            raise CutlineError(f"{self.folder} is not a folder")
        self.model = saved = model if isinstance(model, SavedModel) else load_model(workspace, model)
        self.terms = TermMatcher(
            saved.terms,
            saved.keys,
            stemmed=saved.stemmed,
            settings=saved.caption_settings,
            stop_words=saved.stop_words,
        )
        scope = f"{saved.digest}\n{self.folder.resolve() if self.folder else ''}".encode(
            errors="surrogateescape"
        )
        self._home = self.workspace.cache / f"search-3-{hashlib.sha256(scope).hexdigest()[:16]}"
        self.skipped: dict[Path, str] = {}  # files that could not be read, and why
        self._shards: list[ScoreShard] = []
        self._names: list[str] = []
        self._places = np.empty(0, np.intp)  # of each photo among the columns of all shards

    def update(self) -> "SearchIndex":
        """Score the photos that are new or changed, and forget those that are gone.

        Returns
        -------
        self
        """
        photos = self._photos()
        self._home.mkdir(parents=True, exist_ok=True)
        with FileLock(self._home / "lock"):
            self._shards = open_shards(self._home, photos)
            if new := sorted(set(photos).difference(*(shard.keys for shard in self._shards))):
                self._add({key: self._path(photos[key]) for key in new})
                self._shards = open_shards(self._home, photos)
            self._home.touch()
        keys = (key for shard in self._shards for key in shard.keys)
        places = {key: place for place, key in enumerate(keys) if key in photos}
        self._names, self._places = [photos[key] for key in places], np.fromiter(places.values(), np.intp)
        if not places:
            raise CutlineError(f"{self.folder or 'the archive'} holds no photo that can be read")
        return self

    def query(self, words: str, top: int = 10) -> list[Hit]:
        """Rank the photos. One has to rank well for every word: ranks, unlike scores, compare across words.

        Parameters
        ----------
        words : str
        top : int, default=10
            Photos to give.

        Returns
        -------
        list of Hit
            Best first.
        """
        if not self._names:
            self.update()
        columns = self.terms.columns(words)
        logs = self._log_shares(columns)
        rows = np.argpartition(-logs, min(top, len(logs)) - 1)[:top]
        hits = [Hit(self._path(self._names[row]), float(np.exp(logs[row] / len(columns)))) for row in rows]
        return sorted(hits, key=lambda hit: (-hit.score, hit.path))

    def _log_shares(self, columns: list[int]) -> np.ndarray:
        logs = np.zeros(len(self._names))
        for column in columns:
            scores = np.concatenate([shard.scores[column] for shard in self._shards])[self._places]
            _, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
            logs += np.log(np.cumsum(sizes) / len(scores))[level]
        return logs

    def _photos(self) -> dict[str, str]:
        """Each photo's name for `_path`, under a key that changes when its content may have."""
        if self.folder:
            names, folder = photos_in(self.folder, self.workspace), f"{self.folder}/"
            return {f"{file_stamp(folder + name)}:{name.rpartition('/')[2]!a}": name for name in names}
        with Archive(self.workspace) as archive:
            return {sha256: sha256 for sha256 in available_hashes(archive)}

    def _path(self, name: str) -> Path:
        return self.folder / name if self.folder else photo_path(self.workspace, name)

    def _add(self, photos: Mapping[str, Path]) -> None:
        keys, self.skipped = list(photos), {}
        with task("Indexing", len(keys)) as advance:
            for start in range(0, len(keys), SHARD_PHOTOS):
                batch = keys[start : start + SHARD_PHOTOS]
                inputs, errors = readable_inputs(
                    self.model.inputs, self.workspace, [photos[key] for key in batch]
                )
                self.skipped |= errors
                if good := [key for key in batch if photos[key] not in errors]:
                    write_shard(self._home, good, self.model.predict(inputs)[1])
                advance(len(batch))
        for path, reason in self.skipped.items():
            log.warning("%s is left out: %s", path, reason)
