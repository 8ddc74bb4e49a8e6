"""The reported figures: aggregates of per-word and per-photo values.

Each figure is written once, as a function of how much each word counts. Counting every word once gives the
figure, and leaving some out gives a replicate for its interval.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..results.measures import HIGHEST
from ..results.statistics import FEWEST_WORDS, Estimate, Replicates, word_folds
from .annotation import WORDS_A_PHOTO, Judged, Scorer, suffix
from .queries import RECALL_PERCENTS, Values, ratio

BEST_WORDS = 49
BEST_QUERIES = 500

# From (folds, words) weights and each measure's (words,) values to each figure's (folds,) values.
Aggregate = Callable[[np.ndarray, Values], Values]


def f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """The harmonic mean."""
    return ratio(2 * precision * recall, precision + recall)


def word_table(scorer: Scorer) -> pd.DataFrame:
    """One row a term, in the vocabulary's order. A word that no photo has is not scored, and has NaN."""
    judged = scorer.judged
    words = pd.DataFrame(
        {name: values[0] for name, values in judged.words.items() if "share" not in name}, judged.asked
    )
    words = words.reindex(range(scorer.terms)).fillna({"test_photos": 0}).astype({"test_photos": int})
    return words.join(
        pd.DataFrame({"top_photos": list(scorer.top_photos), "top_ties": scorer.top_photo_ties.tolist()})
    )


def headline(scorer: Scorer) -> dict[str, float]:
    """mAP, precision, recall, F1 and N+ over the words that some photo has."""
    words = {name: values[0] for name, values in scorer.judged.words.items()}
    once = np.ones((1, len(scorer.judged.asked)))
    found = mean_average_precision(once, words) | _annotation(once, words, WORDS_A_PHOTO)
    return {name: float(value[0]) for name, value in found.items()}


def figures(scorer: Scorer | Judged, categories: np.ndarray | None = None) -> dict[str, float]:
    """Every figure, without intervals."""
    found = replicates(scorer.judged if isinstance(scorer, Scorer) else scorer, categories)
    return {name: float(figure.grids[0, 0, 0]) for name, figure in found.items()}


def replicates(judged: Judged, categories: np.ndarray | None = None) -> dict[str, Replicates]:
    """Every figure under the jackknife. Words that no photo has, and photos with no word, are left out.

    `categories` is (terms,), and adds figures over the words of each.
    """
    labelled = judged.photos["true_words"] > 0
    degrees = judged.blocks.degrees(labelled) if judged.blocks else 0
    found = over_words(partial(_word_figures, ks=judged.ks), judged.words, degrees)
    if categories is not None:
        for category in np.unique(categories[judged.asked]):
            members = {name: v[:, categories[judged.asked] == category] for name, v in judged.words.items()}
            within = over_words(_category_figures, members, degrees)
            found |= {f"{name}_{category}": figure for name, figure in within.items()}
    return found


def stated(found: Mapping[str, float]) -> dict[str, float]:
    """As a result holds them: N+ is a whole number, and no rounding error carries a share past 1."""
    return {n: round(v) if n.startswith("n_plus") else min(v, HIGHEST.get(n, 1.0)) for n, v in found.items()}


def interval(name: str, figure: Estimate, words: float) -> tuple[float, float] | None:
    """A figure's 95% interval. N+ counts some of the `words`, and is never known better than to one."""
    if not name.startswith("n_plus"):
        return figure.bounded_interval(HIGHEST.get(name, 1))
    most = min(words, BEST_WORDS) if "best" in name else words
    return replace(figure, error=max(figure.error, 0.5)).interval(0, most)


def over_words(aggregate: Aggregate, words: Values, degrees: float) -> dict[str, Replicates]:
    """Figures of (samples, words) values. A word leaves a sample that has none of its photos."""
    samples, size = words["test_photos"].shape
    folds = word_folds(size)
    degrees = min(degrees, len(folds) - 2) if size >= FEWEST_WORDS else 0
    rows = [
        aggregate(folds * (words["test_photos"][sample] > 0), {name: v[sample] for name, v in words.items()})
        for sample in range(samples if degrees else 1)
    ]
    hit = float(np.mean(1 / words["test_photos"][0])) / size  # what one photo that comes first adds to mAP
    grids = {name: np.array([[row[name] for row in rows]]) for name in rows[0]}
    return {name: Replicates(grid, degrees, unseen=hit**2 / 2) for name, grid in grids.items()}


def mean_average_precision(weights: np.ndarray, words: Values) -> Values:
    return {"map": _mean(weights, words["average_precision"])}


def _word_figures(weights: np.ndarray, words: Values, ks: tuple[int, ...]) -> Values:
    precision, top = words["average_precision"], words["top_precision"]
    found = _category_figures(weights, words) | {"top_precision": _mean(weights, top)}
    # Every figure with "best" in its name chooses its words on the test split, as the papers do.
    by_precision, asked = _Best(weights, precision), int(np.count_nonzero(weights[0]))
    for percent in range(10, 100, 10):
        found[f"map_best_{percent}pct"] = _mean(by_precision.take(-(-asked * percent // 100)), precision)
    found[f"top_precision_best_{BEST_QUERIES}"] = _mean(by_precision.take(BEST_QUERIES), top)
    for name in ("r_precision", *(name + suffix(k) for k in ks for name in ("precision", "recall"))):
        found[f"photo_{name}"] = ratio(weights @ words[f"share_of_{name}"], weights @ words["share"])
    for k in ks:
        found |= _annotation(weights, words, k)
        by_f1 = _Best(weights, f1(words["precision" + suffix(k)], words["recall" + suffix(k)]).round(12))
        best = _annotation(by_f1.take(BEST_WORDS), words, k)
        found |= {f"{name}_best_{BEST_WORDS}": value for name, value in best.items()}
    return found


def _category_figures(weights: np.ndarray, words: Values) -> Values:
    curve = {f"curve_{percent}": _mean(weights, words[f"curve_{percent}"]) for percent in RECALL_PERCENTS}
    return mean_average_precision(weights, words) | curve


def _annotation(weights: np.ndarray, words: Values, k: int) -> Values:
    at = suffix(k)
    precision, recall = _mean(weights, words["precision" + at]), _mean(weights, words["recall" + at])
    recalled = words["correct" + at] > 1 - 1e-9  # shares of ties must add up to a whole photo
    found = {
        "precision": precision,
        "recall": recall,
        "f1": f1(precision, recall),
        "n_plus": weights @ recalled,
    }
    return {name + at: value for name, value in found.items()}


def _mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """NaN where no word is left, which `Replicates` takes for too little data."""
    with np.errstate(invalid="ignore"):
        return weights @ values / weights.sum(axis=1)


class _Best:
    """Cuts each row of weights down to its best words. Words that tie at the cut share the places left."""

    def __init__(self, weights: np.ndarray, quality: np.ndarray) -> None:
        _, group = np.unique(-quality, return_inverse=True)
        order = np.argsort(group)
        starts = np.searchsorted(group[order], np.arange(group.max() + 1))
        sizes = np.add.reduceat(weights[:, order], starts, axis=1)
        self.weights = weights
        self.level = np.maximum(sizes, 1)[:, group]
        self.above = (np.cumsum(sizes, axis=1) - sizes)[:, group]

    def take(self, places: int) -> np.ndarray:
        return self.weights * np.clip((places - self.above) / self.level, 0, 1)
