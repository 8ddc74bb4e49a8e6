"""Intervals and paired tests that account for stories, words and seeds.

Models succeed and fail by story, and some words are easier than others, so a figure is worked out again with
each block of stories left out, each fold of words, and each pair of the two. This is the two-way cluster
jackknife: the variance is that over blocks plus that over folds, less the part that both have counted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

SIGNIFICANCE = 0.05
LEAST_LEAD = 0.001  # a smaller one does not show in a table, however consistent it is
MOST_GROUPS = 30  # blocks of stories, and folds of words
FEWEST_STORIES = FEWEST_WORDS = 10
FEWEST_BLOCKS = 5  # counted by `effective_count`

TOO_LITTLE = "too little data"
NOT_TESTED = "not tested"


@dataclass(frozen=True)
class Blocks:
    """Photos in blocks that are left out one at a time. No story lies in two."""

    block: np.ndarray  # (photos,) from 0
    story: np.ndarray  # (photos,) from 0

    @classmethod
    def of(cls, photos: pd.DataFrame) -> "Blocks":
        """From the columns `story` and `published`.

        Stories that are near in time share a block, and so do all of one day where there are days enough:
        two stories of one day are often two sides of one event.
        """
        story = pd.factorize(photos["story"], sort=True)[0]
        starts = photos["published"].groupby(story).transform("min")
        units = pd.DataFrame({"start": starts, "story": story})
        by_day = pd.DataFrame({"start": starts.dt.floor("D"), "story": np.where(starts.isna(), story, -1)})
        by_day, unit = (
            t.groupby(["start", "story"], dropna=False).ngroup().to_numpy() for t in (by_day, units)
        )
        if effective_count(np.bincount(by_day)) >= FEWEST_BLOCKS:
            unit = by_day
        sizes = np.bincount(unit)
        if len(sizes) > MOST_GROUPS:
            middles = (np.cumsum(sizes) - sizes / 2) / len(photos)
            unit = np.unique((middles * MOST_GROUPS).astype(int), return_inverse=True)[1][unit]
        return cls(unit, story)

    @property
    def count(self) -> int:
        return int(self.block.max()) + 1

    def degrees(self, judged: np.ndarray) -> float:
        """Degrees of freedom of a figure that rests on the `judged` photos, or 0 if they are too few."""
        blocks = effective_count(np.bincount(self.block[judged]))
        enough = blocks >= FEWEST_BLOCKS and len(np.unique(self.story[judged])) >= FEWEST_STORIES
        return blocks - 1 if enough else 0

    def totals(self, values: np.ndarray) -> np.ndarray:
        """From (photos,) values to (1 + blocks,): their sum, then their sum without each block."""
        return leave_out(np.bincount(self.block, values, self.count))

    def replicates(self, figure: np.ndarray, judged: np.ndarray | None = None) -> "Replicates":
        """A figure's (1 + blocks,) values, made from `totals` of the `judged` photos, by default all."""
        judged = np.ones(len(self.block), bool) if judged is None else judged
        unseen = 2 / max(int(judged.sum()), 1) ** 2  # as Agresti and Coull add two successes
        return Replicates(figure[None, :, None], self.degrees(judged), unseen=unseen)

    def mean(self, values: np.ndarray) -> "Replicates":
        """The mean of (photos,) values, without those that are NaN."""
        judged = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            means = self.totals(np.where(judged, values, 0)) / self.totals(judged)
        return replace(self.replicates(means, judged), stories=len(np.unique(self.story[judged])))


def effective_count(sizes: np.ndarray) -> float:
    """The number of equal groups that groups of these sizes are worth (Kish's effective sample size)."""
    return float(sizes.sum() ** 2 / max(np.square(sizes, dtype=float).sum(), 1))


def leave_out(counts: np.ndarray) -> np.ndarray:
    """From (..., blocks) counts to (..., 1 + blocks): the total, then the total without each block."""
    total = counts.sum(axis=-1, keepdims=True)
    return np.concatenate([total, total - counts], axis=-1)


def word_folds(words: int) -> np.ndarray:
    """(1 + folds, words) weights: all words, then all but each fold, scaled up so that totals compare."""
    folds = min(words, MOST_GROUPS)
    fold = np.random.default_rng(0).permutation(words) % folds
    return np.vstack([np.ones(words), (fold != np.arange(folds)[:, None]) * folds / max(folds - 1, 1)])


@dataclass(frozen=True)
class Estimate:
    """A figure, or a difference of two, with its standard error. With 0 degrees there is too little data."""

    value: float
    error: float = 0
    degrees: float = 0
    stories: int = 0  # if it is a mean over photos

    def interval(self, lowest: float = -np.inf, highest: float = np.inf) -> tuple[float, float] | None:
        """Student's 95% interval, cut to the values that are possible."""
        if not self.degrees:
            return None
        margin = self._critical * self.error
        return max(self.value - margin, lowest), min(self.value + margin, highest)

    def bounded_interval(self, highest: float = 1) -> tuple[float, float] | None:
        """The 95% interval of a figure that lies between 0 and `highest`.

        For a mean over `stories` it is Wilson's, which holds near those ends, where Student's is too narrow.
        Its sample size is the one that would give this error or, at an end, the number of stories.
        """
        if not (self.degrees and self.stories):
            return self.interval(0, highest)
        share = min(max(self.value / highest, 0), 1)
        spread = share * (1 - share)
        pull = self._critical**2 * (
            (self.error / highest) ** 2 / spread if spread > 1e-9 else 1 / self.stories
        )
        middle, margin = (share + pull / 2) / (1 + pull), (pull * spread + pull**2 / 4) ** 0.5 / (1 + pull)
        return highest * max(middle - margin, 0), highest * min(middle + margin, 1)

    @property
    def _critical(self) -> float:
        return float(special.stdtrit(self.degrees, 1 - SIGNIFICANCE / 2))

    @property
    def p_value(self) -> float | None:
        """Two-sided, that the true value is 0."""
        if not self.degrees:
            return None
        return float(2 * special.stdtr(self.degrees, -abs(self.value) / max(self.error, 1e-9)))


@dataclass(frozen=True)
class Replicates:
    """One figure under the jackknife.

    `grids` is (seeds, 1 + blocks, 1 + folds), and index 0 leaves nothing out. A task without words has no
    folds.
    """

    grids: np.ndarray
    degrees: float
    stories: int = 0  # if it is a mean over photos
    # Near chance a figure rests on rare hits. Where none occurred the jackknife sees no variance, and would
    # call the model clearly worse than one that never varies. So a lead has an unseen hit's variance too,
    # as has a mean over photos, whose interval would else lie wholly below the truth.
    unseen: float = 0

    @classmethod
    def of_seeds(cls, runs: Sequence["Replicates"]) -> "Replicates":
        return replace(runs[0], grids=np.concatenate([run.grids for run in runs]))

    def estimate(self, less: "Replicates | None" = None) -> Estimate:
        """The mean over seeds, or its lead over another figure on the same photos and words."""
        grid = self.grids.mean(axis=0) - (less.grids.mean(axis=0) if less else 0)
        value = float(grid[0, 0])
        if not self.degrees or np.isnan(grid).any():
            return Estimate(value)
        parts = [(_variance(grid) + (self.unseen if less or self.stories else 0), self.degrees)]
        for seeds in (one.grids[:, 0, 0] for one in (self, less) if one and len(one.grids) > 1):
            parts.append((seeds.var(ddof=1) / len(seeds), len(seeds) - 1))
        variance, spread = sum(v for v, _ in parts), sum(v**2 / degrees for v, degrees in parts)
        degrees = variance**2 / spread if spread else self.degrees  # Welch and Satterthwaite's
        return Estimate(value, float(variance**0.5), float(degrees), 0 if less else self.stories)


def _variance(grid: np.ndarray) -> float:
    """Without the usual factor of (n - 1) / n, with which a few unequal blocks give too many false leads."""
    blocks, folds = grid.shape[0] - 1, grid.shape[1] - 1
    by_block = blocks * grid[1:, 0].var()
    if not folds:
        return by_block
    by_fold, both = folds * grid[0, 1:].var(), grid[1:, 1:]
    interaction = both - both.mean(axis=0) - both.mean(axis=1, keepdims=True) + both.mean()
    twice_counted = blocks * folds * np.square(interaction).mean()
    return max(by_block + by_fold - twice_counted, by_block, by_fold)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction: the chance of any false claim among these tests stays under the level used."""
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    corrected, highest = list(p_values), 0.0
    for step, (p, place) in enumerate(tested):
        corrected[place] = highest = min(max(highest, p * (len(tested) - step)), 1.0)
    return corrected


def verdict(lead: float, p_value: float | None) -> str:
    """Whether two models can be told apart: 'clear', 'not clear', 'level' or 'too little data'."""
    if p_value is None:
        return TOO_LITTLE
    return "level" if abs(lead) < LEAST_LEAD else "clear" if p_value < SIGNIFICANCE else "not clear"


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def span_text(interval: tuple[float, float]) -> str:
    """The interval of a difference."""
    return "{:+.3f} to {:+.3f}".format(*interval)
