"""The photos and labels of one release that a benchmark can use."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..dataset.archive import photo_path
from ..dataset.errors import CutlineError
from ..dataset.releases import Release
from .inputs import file_hashes, load_inputs
from .results import Coverage
from .tuning import Part

KNOWN = ("train", "dev")  # the splits whose labels a model may see
TEST = ("test",)


class Experiment:
    """A release without its gap, and without any photo whose file is absent or does not match its hash."""

    def __init__(self, release: Release) -> None:
        self.release = release
        self.workspace = release.workspace
        wanted = release.photos[release.photos["split"] != "gap"]
        paths = [photo_path(self.workspace, sha256) for sha256 in wanted["sha256"]]
        self._photos = wanted.assign(path=pd.Series(paths, wanted.index, object))
        self._photos["present"] = np.array(file_hashes(self.workspace, paths)) == wanted["sha256"].to_numpy(
            object
        )
        ids = sorted(self._photos.query("present")["id"])
        digest = hashlib.sha256("\n".join(ids).encode()).hexdigest()[:12]
        self.coverage = Coverage(digest=digest, used=len(ids), missing=len(wanted) - len(ids))
        for split in ("train", "test"):
            if self.photos([split]).empty:
                raise CutlineError(
                    f"no {split} photo of the release {release.name} is in the archive;"
                    " run 'cutline hydrate' for a shared release, else 'cutline verify'"
                )
        self.inputs = cache(self._inputs)

    def photos(self, splits: Sequence[str]) -> pd.DataFrame:
        """The release's rows for these splits, with each file's `path`."""
        present = self._photos[self._photos["present"]]
        return pd.concat([present[present["split"] == split] for split in splits], ignore_index=True)

    def labels(self, vocabulary: str, splits: Sequence[str], *, counts: bool = False) -> sparse.csr_array:
        """(photos, terms), in the order of `photos(splits)`."""
        parts = []
        for split in splits:
            present = self._photos.loc[self._photos["split"] == split, "present"]
            parts.append(self.release.labels(vocabulary, split, counts=counts)[np.flatnonzero(present)])
        return sparse.csr_array(sparse.vstack(parts))

    def terms(self, vocabulary: str) -> list[str]:
        return self.release.vocabulary(vocabulary)

    def part(
        self, splits: tuple[str, ...], kind: str, vocabularies: Sequence[str], *, counts: bool = False
    ) -> Part:
        """Inputs of this `kind`, and labels, for these splits."""
        labels = {name: self.labels(name, splits, counts=counts) for name in vocabularies}
        return Part(self.inputs(splits, kind), labels, {name: self.terms(name) for name in vocabularies})

    def _inputs(self, splits: tuple[str, ...], kind: str) -> Any:
        photos = self.photos(splits)
        return load_inputs(kind, self.workspace, photos["sha256"].tolist(), photos["path"].tolist())
