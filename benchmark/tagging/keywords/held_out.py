"""Calibrating a model on stories that it did not learn from.

Photos of one story look alike and share their names, so a model that has seen one of them is far surer of the
others than it will be of tomorrow's.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ....common.progress import task
from .calibration import LIKELY, NEVER, Calibration, sigmoid

FOLDS = 5
ENOUGH_PHOTOS = 10_000  # once so many are held out, the remaining folds are skipped
BATCH_PHOTOS = 500
PAIRS_A_PHOTO = 20  # kept of its best terms, and again of the rest at random
STORY_PHOTOS = 3  # a story weighs no more than this many photos
OWN_SPREAD = 0.4  # of terms' own slopes, before any evidence
PERSON_PRECISION = 0.9

Scorer = Callable[[np.ndarray], np.ndarray]  # from photos' rows to their (photos, terms) scores


@dataclass(frozen=True)
class Folds:
    """Runs of whole stories, in order of time."""

    stories: np.ndarray  # (photos,): each one's number
    folds: np.ndarray  # (photos,)
    judged: np.ndarray  # bool (photos,): whether a word that a photo lacks can be taken as wrong
    has_stories: bool  # if not, one story has most of the photos, and each photo stands for its own

    @classmethod
    def of(cls, photos: pd.DataFrame, judged: np.ndarray) -> "Folds":
        in_order = photos.reset_index(drop=True).sort_values(["published", "sha256"])["story"]
        stories = pd.Index(in_order.unique()).get_indexer(pd.Index(photos["story"]))
        if not (has_stories := 2 * np.bincount(stories).max() <= len(photos)):
            stories = np.argsort(in_order.index)
        sizes = np.bincount(stories)
        middles = (sizes.cumsum() - sizes / 2) / len(photos)
        return cls(stories, (middles * FOLDS).astype(int)[stories], judged, bool(has_stories))


def calibrate(
    fit: Callable[[np.ndarray], Scorer], labels: sparse.csr_array, folds: Folds, is_person: np.ndarray
) -> Calibration:
    """Fit on the rows of all folds but one, score that one, and learn how far such scores can be trusted."""
    labels = sparse.csr_array(labels > 0, dtype=np.float32)
    pairs = pd.concat([_ANCHOR, *_held_out_pairs(fit, labels, folds)], ignore_index=True)
    sizes = np.bincount(folds.stories)
    pairs["story"] = folds.stories[pairs["photo"]]
    weights = pairs["weight"] * np.minimum(1, STORY_PHOTOS / sizes[pairs["story"]])

    # Level 0 is the best 5% of scores. Above it lie the few that matter, so they get a slope of their own.
    wanted = np.linspace(-3, max(np.log(pairs["weight"].sum()), 0), 50)
    found = np.quantile(pairs["score"], sigmoid(wanted), weights=pairs["weight"], method="inverted_cdf")
    knots, firsts = np.unique(found, return_index=True)
    levels = wanted[firsts] - 3

    level, terms = np.interp(pairs["score"], knots, levels), len(is_person)
    stories, photos = _centred_log(pairs["stories"]), _centred_log(pairs["photos"])
    shared = np.column_stack([level, np.maximum(level, 0), level * stories / 3, stories, photos])
    # Each term also has its own slope, so that one which no photo shows earns no trust from the rest.
    own = sparse.csr_array(
        (OWN_SPREAD * np.maximum(level + 3, 0), (pairs.index, pairs["term"])), (len(pairs), terms)
    )
    model = LogisticRegression(solver="newton-cg", tol=1e-6)
    model.fit(sparse.hstack([shared, own], "csr"), pairs["right"], weights)
    (slope, bend, steeper, by_stories, by_photos), own_slopes = np.split(model.coef_[0], [shared.shape[1]])

    # The weights know only counts as large as the folds had.
    stories, photos = (_centred_log(count * (1 - 1 / FOLDS)) for count in _counts(labels, folds.stories))
    slopes = slope + steeper * stories / 3
    offsets = model.intercept_ + by_stories * stories + by_photos * photos
    no_nouns = np.zeros((terms, 0)), np.zeros(0)
    fitted = Calibration(
        knots, levels, np.array(bend), slopes, OWN_SPREAD * own_slopes, offsets, np.zeros(terms), *no_nouns
    )
    pairs["probability"] = sigmoid(fitted.log_odds(pairs["score"].to_numpy(), pairs["term"].to_numpy()))
    return replace(fitted, bars=np.where(is_person, _bars(pairs, terms) if folds.has_stories else NEVER, 0))


# With no other evidence, a word is wrong.
_ANCHOR = pd.DataFrame(
    {
        "photo": 0,
        "term": 0,
        "score": 0.0,
        "right": [False, True],
        "weight": [1, 0.01],
        "stories": 1,
        "photos": 1,
    }
)


def _held_out_pairs(
    fit: Callable[[np.ndarray], Scorer], labels: sparse.csr_array, folds: Folds
) -> Iterator[pd.DataFrame]:
    """Photos and terms: all that are right or score well, and a sample of the rest that is weighted up."""
    random, latest_first = np.random.default_rng(0), np.unique(folds.folds[folds.judged])[::-1]
    sizes = np.bincount(folds.folds[folds.judged])[latest_first]
    is_needed = sizes.cumsum() - sizes < ENOUGH_PHOTOS
    with task("Calibrating", int(sizes[is_needed].sum())) as advance:
        for fold in latest_first[is_needed]:
            train, held = (
                np.flatnonzero(folds.folds != fold),
                np.flatnonzero((folds.folds == fold) & folds.judged),
            )
            if not labels[train].nnz:
                continue
            score, (stories, photos) = fit(train), _counts(labels[train], folds.stories[train])
            known = np.flatnonzero(photos)
            for rows in np.split(held, range(BATCH_PHOTOS, len(held), BATCH_PHOTOS)):
                scores, right = score(rows)[:, known], labels[rows].toarray()[:, known] > 0
                chances = np.where(right, 1, min(PAIRS_A_PHOTO / len(known), 1))
                np.put_along_axis(chances, np.argsort(-scores, axis=1)[:, :PAIRS_A_PHOTO], 1, axis=1)
                kept = np.nonzero((random.random(chances.shape) < chances) & np.isfinite(scores))
                terms = known[kept[1]]
                about = {"score": scores[kept], "right": right[kept], "weight": 1 / chances[kept]}
                counts = {"stories": stories[terms], "photos": photos[terms]}
                yield pd.DataFrame({"photo": rows[kept[0]], "term": terms, **about, **counts})
                advance(len(rows))


def _counts(labels: sparse.csr_array, stories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many stories, and how many photos, have each term."""
    members = sparse.csr_array((np.ones(len(stories)), (stories, np.arange(len(stories)))))
    return (members @ labels > 0).sum(axis=0), labels.sum(axis=0)


def _centred_log(counts: "np.ndarray | pd.Series") -> np.ndarray:
    return np.log(np.maximum(np.asarray(counts), 1)) - 1


def _bars(pairs: pd.DataFrame, terms: int) -> np.ndarray:
    """For each term, the lowest probability down to which it was precise enough for a person's name.

    One story's many right photos must not outweigh mistakes elsewhere, so the precision has to hold both over
    photos and over stories, where a story with any mistake counts as one. Among many people, some have a
    short run of luck. So stories are counted by Laplace's rule of succession, which takes eight without a
    mistake to reach 0.9, and the probability itself must be as high too.
    """
    likely = pairs.iloc[len(_ANCHOR) :].query(f"probability >= {LIKELY}")
    ranked = likely.sort_values(["probability", "right"], ascending=[False, True])
    is_first = ~ranked.duplicated(["term", "story", "right"])
    right, wrong = ranked["right"], ~ranked["right"] * ranked["weight"]
    steps = {"right": right, "wrong": wrong, "stories": right * is_first, "others": wrong * is_first}
    so_far = pd.DataFrame(steps, dtype=float).groupby(ranked["term"]).cumsum()
    odds = round(PERSON_PRECISION / (1 - PERSON_PRECISION), 9)
    is_precise = so_far["right"] >= odds * so_far["wrong"]
    earned = ranked.loc[right & is_precise & (so_far["stories"] + 1 >= odds * (so_far["others"] + 1))]
    bars = earned.groupby("term")["probability"].min().clip(lower=PERSON_PRECISION)
    return bars.reindex(range(terms), fill_value=NEVER).to_numpy()
