"""`search`: ranking photos for words, from an index of a model's scores that grows with the photos.

The index is a folder of shards in the cache. Each is (terms, photos), so a query reads only its rows.
"""

import hashlib
import io
import logging
import os
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from ...dataset.archive import Archive
from ...dataset.errors import CutlineError
from ...dataset.files import write_atomically
from ...dataset.progress import task
from ...dataset.workspace import Workspace, WorkspaceLike
from ..inputs import file_stamp, readable_inputs
from .annotating import photo_files
from .queries import Terms
from .saved import SavedModel, load_model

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
    """The best photos for `words`, in `folder` or else in the archive."""
    index = SearchIndex(workspace, folder=folder, model=model)
    index.terms.columns(words)  # a bad query fails before any photo is read
    return index.update().query(words, top)


class SearchIndex:
    """One model's scores for a folder's photos, or the archive's. Keep it for many queries."""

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
        self.terms = Terms(
            saved.terms,
            saved.keys,
            stemmed=saved.stemmed,
            settings=saved.caption_settings,
            stop_words=saved.stop_words,
        )
        scope = f"{saved.digest}\n{self.folder.resolve() if self.folder else ''}".encode(
            errors="surrogateescape"
        )
        self._home = self.workspace.cache / f"search-1-{hashlib.sha256(scope).hexdigest()[:16]}"
        self.skipped: dict[Path, str] = {}  # files that could not be read, and why
        self._shards: list[np.ndarray] = []
        self._paths: list[str] = []
        self._places = np.empty(0, np.intp)  # of each photo among the columns of all shards

    def update(self) -> "SearchIndex":
        """Score the photos that are new or changed, and forget those that are gone."""
        photos = self._photos()
        self._home.mkdir(parents=True, exist_ok=True)
        with FileLock(self._home / "lock"):
            keys, _ = self._open(photos)
            if new := sorted(photos.keys() - set(keys)):
                self._add({key: Path(photos[key]) for key in new})
            keys, self._shards = self._open(photos)
            self._home.touch()
        places = {key: place for place, key in enumerate(keys) if key in photos}
        self._paths, self._places = [photos[key] for key in places], np.fromiter(places.values(), np.intp)
        if not places:
            raise CutlineError(f"{self.folder or 'the archive'} holds no photo that can be read")
        return self

    def query(self, words: str, top: int = 10) -> list[Hit]:
        """A photo has to rank well for every word. Ranks, unlike scores, compare across words."""
        if not self._paths:
            self.update()
        columns, logs = self.terms.columns(words), np.zeros(len(self._paths))
        for column in columns:
            scores = np.concatenate([shard[column] for shard in self._shards])[self._places]
            _, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
            logs += np.log(np.cumsum(sizes) / len(scores))[level]
        rows = np.argpartition(-logs, min(top, len(logs)) - 1)[:top]
        hits = [Hit(Path(self._paths[row]), float(np.exp(logs[row] / len(columns)))) for row in rows]
        return sorted(hits, key=lambda hit: (-hit.score, hit.path))

    def _photos(self) -> dict[str, str]:
        """Each photo's path, under a key that changes when its content may have."""
        if self.folder:
            files = photo_files(self.workspace, [self.folder])
            return {f"{file_stamp(path)}:{path.name!a}": str(path) for path in files}
        with Archive(self.workspace) as archive:
            query = "SELECT sha256 FROM files WHERE sha256 NOT IN (SELECT sha256 FROM withheld)"
            return {sha256: str(archive.path(sha256)) for (sha256,) in archive.db.execute(query)}

    def _open(self, photos: Mapping[str, str]) -> tuple[list[str], list[np.ndarray]]:
        """The keys and scores of all shards. One that is damaged, or has no photo left, is deleted."""
        keys, shards = [], []
        for path in sorted(self._home.glob("*.npy")):
            try:
                own, shard = (
                    path.with_suffix(".txt").read_text("ascii").split("\n"),
                    np.load(path, mmap_mode="r"),
                )
            except (OSError, ValueError, EOFError):
                own, shard = [], np.empty(0)
            if shard.shape == (len(self.model.terms), len(own)) and any(key in photos for key in own):
                keys += own
                shards.append(shard)
            else:
                path.unlink()
                path.with_suffix(".txt").unlink(missing_ok=True)
        return keys, shards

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
                    self._write(good, self.model.predict(inputs)[1])
                advance(len(batch))
        for path, reason in self.skipped.items():
            log.warning("%s is left out: %s", path, reason)

    def _write(self, keys: Sequence[str], scores: np.ndarray) -> None:
        path, buffer = self._home / f"{uuid.uuid4().hex}.npy", io.BytesIO()
        np.save(buffer, np.ascontiguousarray(scores.T, np.float32))
        write_atomically(path.with_suffix(".txt"), "\n".join(keys).encode("ascii"))
        write_atomically(path, buffer.getvalue())
