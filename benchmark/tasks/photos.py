"""The photos of one release that a benchmark can use."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...common.cache.hashes import file_hashes
from ...common.errors import CutlineError
from ...dataset.archive import photo_path
from ...dataset.exporting import hidden_ids
from ...dataset.releases import Release
from ...dataset.releases.manifest import SPLITS
from ..digests import digest
from ..fitting.inputs import load_inputs
from ..results.records import PhotoSet
from .score_files import Axis

TRAIN_AND_DEV = ("train", "dev")  # the splits that a model may learn from
TEST = ("test",)

log = logging.getLogger(__name__)


class ReleasePhotos:
    """A release, without any photo whose file is absent or does not match its hash."""

    def __init__(self, release: Release) -> None:
        self.release = release
        self.workspace = release.workspace
        photos = release.photos
        paths = [photo_path(self.workspace, sha256) for sha256 in photos["sha256"]]
        present = np.array(file_hashes(self.workspace, paths), object) == photos["sha256"].to_numpy(object)
        photos = photos.assign(path=pd.Series(paths, photos.index, object))
        self._rows = {split: np.flatnonzero(present[photos["split"] == split]) for split in SPLITS}
        self._present = {split: photos[present & (photos["split"] == split)] for split in SPLITS}
        wanted = photos["split"] != "gap"
        ids = sorted(photos["id"][wanted & present])
        self.coverage = PhotoSet(
            digest=digest(*ids, digits=12), used=len(ids), missing=int(wanted.sum()) - len(ids)
        )
        for split in ("train", "test"):
            if self.photos([split]).empty:
                raise CutlineError(
                    f"no {split} photo of the release {release.name} is in the archive;"
                    " run 'cutline hydrate' for a shared release, else 'cutline verify'"
                )
        if missing := self.coverage.missing:
            log.warning(
                "%d photos of the release are absent or damaged, so results are marked as partial.", missing
            )

    def photos(self, splits: Sequence[str]) -> pd.DataFrame:
        """The release's rows for these splits, with each file's `path`."""
        return pd.concat([self._present[split] for split in splits], ignore_index=True)

    def inputs_of(self, photos: pd.DataFrame, kind: str) -> Any:
        """What a model is given for these rows of `photos`."""
        return load_inputs(kind, self.workspace, photos["sha256"].tolist(), photos["path"].tolist())

    def id_axis(self, photos: pd.DataFrame) -> Axis:
        """How a submission may name these test photos: by their ids, or those of a hidden test.

        Messages use the hidden ids, since an organiser passes them on to the entrant.
        """
        hidden = hidden_ids(self.release)
        test = self.release.photos.query("split == 'test'")["id"].tolist()
        places = Axis.of_ids(photos["id"].tolist(), others=test).places
        known_as = {own: stand_in for stand_in, own in hidden.items()}
        names = [str(known_as.get(own, own)) for own in photos["id"].tolist()]
        places = {**places, **{stand_in: places[own] for stand_in, own in hidden.items() if own in places}}
        return Axis("ids that are not of test photos", names, places)

    @cached_property
    def is_dev(self) -> np.ndarray:
        """Which of the TRAIN_AND_DEV photos are in the dev split."""
        return (self.photos(TRAIN_AND_DEV)["split"] == "dev").to_numpy()
