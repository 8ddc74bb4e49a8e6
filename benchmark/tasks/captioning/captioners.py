"""What a captioner provides, and the two baselines, which need no download."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date
from typing import Any

import pandas as pd

from ....common.code import code_digest
from ....common.errors import Rejected
from ....dataset.captions.text.sentences import sentence_spans
from ...fitting.cutoffs import Cutoff
from ...fitting.inputs import input_version
from ..photos import TRAIN_AND_DEV, ReleasePhotos

LEAD_CHARACTERS = 2_000  # of a paragraph, in which its first sentence is looked for

_SENTENCE_END = re.compile(r"[.!?…。।؟][\"”’'»)]*$")


class Captioner(ABC):
    """Writes a caption for each photo. The members are those of `tasks.base.Entrant`."""

    name: str
    is_built_in = True
    is_random = False
    pretrained = False

    def load(self) -> "Captioner":
        return self

    @property
    def cache_key(self) -> str:
        return code_digest(type(self).__module__)

    def training_cutoff(self, given: date | None = None) -> Cutoff:
        return Cutoff(given, "user" if given else "")

    def described(self) -> dict[str, Any]:
        """A result's fields about it."""
        return {}

    @abstractmethod
    def write(self, data: ReleasePhotos, photos: pd.DataFrame) -> Sequence[str | Rejected]:
        """A caption for each row, or why it got none.

        `photos` has the columns `sha256` and `path`, and on the board with articles `headline` and `text`.
        """


class NearestCaption(Captioner):
    """The caption of the training photo that is nearest in standardised grid features."""

    name = "nearest-caption"

    def described(self) -> dict[str, Any]:
        return {"inputs": input_version("grid")}

    def write(self, data: ReleasePhotos, photos: pd.DataFrame) -> list[str]:
        from sklearn.metrics import pairwise_distances_argmin
        from sklearn.preprocessing import StandardScaler

        known = training_photos(data)
        train, test = (data.inputs_of(rows, "grid").reshape(len(rows), -1) for rows in (known, photos))
        scaler = StandardScaler().fit(train)
        nearest = pairwise_distances_argmin(scaler.transform(test), scaler.transform(train))
        return known["clean_caption"].iloc[nearest].tolist()


class FirstSentence(Captioner):
    """The first sentence of the photo's article."""

    name = "first-sentence"

    def write(self, data: ReleasePhotos, photos: pd.DataFrame) -> list[str]:
        return list(map(first_sentence, photos["headline"], photos["text"]))


BASELINES: dict[str, Captioner] = {one.name: one for one in (NearestCaption(), FirstSentence())}


def training_photos(data: ReleasePhotos) -> pd.DataFrame:
    """The rows of train and dev that have a caption."""
    known = data.photos(TRAIN_AND_DEV)
    return known.loc[known["clean_caption"] != ""]


def first_sentence(headline: str, text: str) -> str:
    """Lines before it that end no sentence, such as a byline, are passed over. With no text, the headline."""
    lines = [line for each in text.splitlines() if (line := " ".join(each.split())) not in ("", headline)]
    for line in (line[:LEAD_CHARACTERS] for line in lines):
        if _SENTENCE_END.search(sentence := line[: sentence_spans(line)[0][1]]):
            return sentence
    return lines[0][:LEAD_CHARACTERS] if lines else headline
