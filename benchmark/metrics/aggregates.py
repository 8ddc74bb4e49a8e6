"""The reported figures: aggregates of per-word and per-photo values, each with a bootstrap interval.

Each figure is written once, as a function of how often each word is counted. Counting every word once gives
the figure, and counting a resample gives a bootstrap replicate.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from ..results.statistics import intervals
from .annotation import WORDS_A_PHOTO, Scorer, WordCounts, f1

BEST_WORDS = 49
BEST_QUERIES = 500

Figures = dict[str, np.ndarray]
Aggregate = Callable[[np.ndarray], Figures]


def suffix(k: int) -> str:
    """Figures at the usual five words a photo have plain names; others end in `_at_K`."""
    return "" if k == WORDS_A_PHOTO else f"_at_{k}"


def word_table(scorer: Scorer) -> pd.DataFrame:
    """One row a term, in the vocabulary's order."""
    retrieval = scorer.retrieval()
    words = {
        "test_photos": next(iter(scorer.annotations.values())).relevant,
        "average_precision": retrieval.average_precision,
        "top_precision": retrieval.top_precision,
        "top_photos": list(retrieval.top_photos),
    }
    words |= {f"curve_{10 * level}": values for level, values in enumerate(retrieval.curve.T)}
    for k, annotation in scorer.annotations.items():
        for name in ("predicted", "correct", "precision", "recall"):
            words[name + suffix(k)] = getattr(annotation, name)
    return pd.DataFrame(words)


def headline(scorer: Scorer) -> dict[str, float]:
    """mAP, precision, recall, F1 and N+ over the words that some photo has."""
    words = word_table(scorer).query("test_photos > 0")
    once = np.ones((1, len(words)))
    figures = {"map": _mean(once, words["average_precision"])} | _annotation(once, words, WORDS_A_PHOTO)
    return {name: float(value[0]) for name, value in figures.items()}


def figures(scorer: Scorer) -> dict[str, float]:
    """Every figure, without intervals."""
    return all_figures(word_table(scorer), scorer.annotations, seed=0)[0]


def all_figures(
    words: pd.DataFrame, annotations: Mapping[int, WordCounts], seed: int
) -> tuple[dict[str, float], dict[str, tuple[float, float]]]:
    """Every figure and its 95% interval. Words that no photo has, and photos with no word, are left out."""
    asked = words.query("test_photos > 0")
    labelled = next(iter(annotations.values())).photo_relevant > 0
    groups: list[tuple[Aggregate, int]] = [
        (partial(_word_figures, words=asked, ks=tuple(annotations)), len(asked)),
        (partial(_photo_figures, annotations=annotations, labelled=labelled), int(labelled.sum())),
    ]
    if "category" in asked:
        for category, members in asked.groupby("category"):
            groups.append((partial(_category_figures, words=members, category=str(category)), len(members)))
    values, bounds = {}, {}
    for aggregate, size in groups:
        values |= {name: float(value[0]) for name, value in aggregate(np.ones((1, size))).items()}
        bounds |= intervals(aggregate, size, seed)
    return values, bounds


def _word_figures(counts: np.ndarray, words: pd.DataFrame, ks: tuple[int, ...]) -> Figures:
    precision = words["average_precision"]
    figures = {"map": _mean(counts, precision), "top_precision": _mean(counts, words["top_precision"])}
    figures |= _curve(counts, words, "")
    # Every figure with "best" in its name chooses its words on the test split, as the papers do.
    by_precision = _Best(counts, precision)
    for percent in range(10, 100, 10):
        places = -(-len(words) * percent // 100)
        figures[f"map_best_{percent}pct"] = _mean(by_precision.take(places), precision)
    queries = by_precision.take(BEST_QUERIES)
    figures[f"top_precision_best_{BEST_QUERIES}"] = _mean(queries, words["top_precision"])
    for k in ks:
        figures |= _annotation(counts, words, k)
        word_f1 = f1(words["precision" + suffix(k)].to_numpy(), words["recall" + suffix(k)].to_numpy())
        best = _annotation(_Best(counts, word_f1).take(BEST_WORDS), words, k)
        figures |= {f"{name}_best_{BEST_WORDS}": value for name, value in best.items()}
    return figures


def _category_figures(counts: np.ndarray, words: pd.DataFrame, category: str) -> Figures:
    curve = _curve(counts, words, f"_{category}")
    return {f"map_{category}": _mean(counts, words["average_precision"])} | curve


def _curve(counts: np.ndarray, words: pd.DataFrame, ending: str) -> Figures:
    return {f"curve_{level}{ending}": _mean(counts, words[f"curve_{level}"]) for level in range(0, 101, 10)}


def _annotation(counts: np.ndarray, words: pd.DataFrame, k: int) -> Figures:
    at = suffix(k)
    precision, recall = _mean(counts, words["precision" + at]), _mean(counts, words["recall" + at])
    recalled = words["correct" + at].to_numpy() > 1 - 1e-9  # shares of ties must add up to a whole photo
    found = {
        "precision": precision,
        "recall": recall,
        "f1": f1(precision, recall),
        "n_plus": counts @ recalled,
    }
    return {name + at: value for name, value in found.items()}


def _photo_figures(
    counts: np.ndarray, annotations: Mapping[int, WordCounts], labelled: np.ndarray
) -> Figures:
    figures = {}
    for k, annotation in annotations.items():
        correct = annotation.photo_correct[labelled]
        figures["photo_precision" + suffix(k)] = _mean(counts, correct / annotation.k)
        figures["photo_recall" + suffix(k)] = _mean(counts, correct / annotation.photo_relevant[labelled])
    return figures


def _mean(counts: np.ndarray, values: object) -> np.ndarray:
    return counts @ np.asarray(values, float) / counts.sum(axis=1)


class _Best:
    """Cuts each row of counts down to its best words. Words that tie at the cut share the places left."""

    def __init__(self, counts: np.ndarray, quality: object) -> None:
        _, group = np.unique(-np.asarray(quality, float), return_inverse=True)
        order = np.argsort(group)
        starts = np.searchsorted(group[order], np.arange(group.max() + 1))
        sizes = np.add.reduceat(counts[:, order], starts, axis=1)
        self.counts = counts
        self.level = np.maximum(sizes, 1)[:, group]
        self.above = (np.cumsum(sizes, axis=1) - sizes)[:, group]

    def take(self, places: int) -> np.ndarray:
        return self.counts * np.clip((places - self.above) / self.level, 0, 1)
