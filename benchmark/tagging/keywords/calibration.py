"""From a model's scores to the probability that each word is right."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

LIKELY = 0.5
NEVER = 2.0  # a bar that no probability reaches

# The weights below are of logistic regressions on news photos whose words were model-labelled, by looking.
# They hold for the cosines of SigLIP 2 B/16, whose own sigmoid suits whole captions and not single words.
NOUN_WEIGHTS = {"constant": -0.95, "desk": 0.4, "cosine": 40.0}
SUBJECT_WEIGHTS = {"constant": -11.4, "cosine": 116.0, "crowding": -1.4}
CROWDED = 3.2  # subjects that a photo is expected to have


@dataclass(frozen=True)
class Calibration:
    """How likely a desk is to use each word for a photo, from a logistic regression on held-out stories.

    A caption leaves out most of what its photo shows. So a noun of captions may also earn its probability
    by the encoder seeing more of it in this photo than in the desk's usual one.
    """

    knots: np.ndarray  # rising scores,
    levels: np.ndarray  # and the log-odds of the share of all scores that each beats, which suit any model
    bend: np.ndarray  # (): how much steeper the slope is above level 0
    slopes: np.ndarray  # (terms,)
    own_slopes: np.ndarray  # (terms,): added above level -3, the median
    offsets: np.ndarray  # (terms,)
    bars: np.ndarray  # (terms,): the least probability at which each term is fit to be a keyword
    nouns: np.ndarray  # (terms, width): unit embeddings, or 0 for a term that the encoder has no say in
    usual_photo: np.ndarray  # (width,): the mean of the training photos' unit embeddings

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray], terms: int) -> Self | None:
        """The inverse of `arrays`. Raises ValueError or KeyError if they do not fit together."""
        if "calibration-bars" not in arrays:
            return None
        found = cls(**{field.name: arrays[f"calibration-{field.name}"] for field in fields(cls)})
        shapes = (
            found.slopes.shape,
            found.own_slopes.shape,
            found.offsets.shape,
            found.bars.shape,
            found.nouns.shape[:-1],
        )
        if set(shapes) != {(terms,)} or not all(np.isfinite(each).all() for each in vars(found).values()):
            raise ValueError("its calibration does not fit its vocabulary")
        return found

    def arrays(self) -> dict[str, np.ndarray]:
        """As a saved model holds it."""
        return {f"calibration-{name}": array for name, array in vars(self).items()}

    def with_nouns(self, nouns: np.ndarray, training_inputs: np.ndarray) -> Self:
        """A copy that also judges these nouns by the encoder that made the inputs' last columns."""
        return replace(self, nouns=nouns, usual_photo=_last(training_inputs, nouns.shape[1]).mean(axis=0))

    def log_odds(self, scores: np.ndarray, terms: Any = slice(None)) -> np.ndarray:
        """That the desk would use each word. `terms` gives each score's column, unless they have them all."""
        levels = np.interp(np.nan_to_num(scores, nan=-np.inf), self.knots, self.levels)
        bends = self.bend * np.maximum(levels, 0) + self.own_slopes[terms] * np.maximum(levels + 3, 0)
        return self.slopes[terms] * levels + bends + self.offsets[terms]

    def probabilities(self, scores: np.ndarray, inputs: Any) -> np.ndarray:
        """(photos, terms), from the model's scores of these inputs."""
        odds = self.log_odds(scores)
        if width := len(self.usual_photo):
            cosines = (_last(inputs, width) - self.usual_photo) @ self.nouns.T
            shown = NOUN_WEIGHTS["constant"] + NOUN_WEIGHTS["desk"] * odds + NOUN_WEIGHTS["cosine"] * cosines
            odds = np.where(self.nouns.any(axis=1), np.maximum(odds, shown), odds)
        return sigmoid(odds)


@dataclass(frozen=True)
class SubjectCalibration:
    """How likely a photo is to show each subject of a list, with no labels of the user's to go by."""

    bars: np.ndarray  # as in `Calibration`

    def probabilities(self, cosines: np.ndarray, inputs: Any) -> np.ndarray:
        """(photos, terms). A photo that fits many, as any portrait fits many jobs, is less sure of each."""
        odds = SUBJECT_WEIGHTS["constant"] + SUBJECT_WEIGHTS["cosine"] * cosines
        crowding = np.log1p(sigmoid(odds).sum(axis=1, keepdims=True)) - np.log1p(CROWDED)
        return sigmoid(odds + SUBJECT_WEIGHTS["crowding"] * np.maximum(crowding, 0))


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def _last(inputs: np.ndarray, width: int) -> np.ndarray:
    return inputs[:, -width:] / np.linalg.norm(inputs[:, -width:], axis=1, keepdims=True)
