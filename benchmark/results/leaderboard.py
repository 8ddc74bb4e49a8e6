"""Ranking results. Only those on the same release, vocabulary and photos are ranked together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise, zip_longest

from ...dataset.releases import Release
from .records import PhotoSet, Result, read_results
from .statistics import SIGNIFICANCE, holm, paired_p_value

LEAST_LEAD = 0.001  # in mAP. A smaller one does not show in a table, however consistent it is
COLUMNS = (
    "rank",
    "model",
    "mAP",
    "95% interval",
    "lead over next",
    "precision",
    "recall",
    "F1",
    "N+",
    "seconds",
)


@dataclass(frozen=True)
class Standing:
    rank: int
    result: Result
    lead: float  # in mAP, over the next model
    p_value: float | None  # that its mAP equals the next model's, corrected for the board's other tests
    saw_test_period: bool  # by the model's own declaration

    @property
    def verdict(self) -> str:
        """Whether it can be told apart from the next model: 'clear', 'not clear', 'level' or ''."""
        if self.p_value is None:
            return ""
        return "level" if self.lead < LEAST_LEAD else "clear" if self.p_value < SIGNIFICANCE else "not clear"

    @property
    def p_text(self) -> str:
        if self.p_value is None or self.lead < LEAST_LEAD:
            return ""
        return "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"

    def cells(self) -> list[str]:
        """The text under each of COLUMNS."""
        metrics, seconds = self.result.metrics, self.result.seconds
        return [
            str(self.rank),
            self.result.model + (" †" if self.saw_test_period else ""),
            f"{metrics['map']:.3f}",
            "{:.3f}–{:.3f}".format(*self.result.intervals["map"]),
            f"{self.verdict} ({self.p_text})" if self.p_text else self.verdict,
            *(f"{metrics[name]:.3f}" for name in ("precision", "recall", "f1")),
            str(metrics["n_plus"]),
            "" if seconds is None else f"{seconds:.1f}",
        ]


@dataclass(frozen=True)
class Board:
    vocabulary: str
    coverage: PhotoSet
    standings: list[Standing]

    @property
    def title(self) -> str:
        return self.vocabulary + (" (partial)" if self.coverage.missing else "")

    @property
    def anchor(self) -> str:
        """A name that no other board of the release has, for links and files."""
        partial = self.coverage.digest if self.coverage.missing else ""
        return "-".join(filter(None, (self.vocabulary, partial[:6], _words(self.standings[0].result)[:6])))

    @property
    def summary(self) -> str:
        first = self.standings[0].result
        text = f"{first.train_photos:,} training and {first.test_photos:,} test photos; {first.words:,} words"
        if first.words_left_out:
            text += f", and {first.words_left_out:,} left out that no test photo has"
        if self.coverage.missing:
            text += f". Partial: {self.coverage.missing:,} of the release's photos were absent"
        return text

    @property
    def notes(self) -> list[str]:
        overlap = any(standing.saw_test_period for standing in self.standings)
        return ["† Its training data reaches into the test period."] if overlap else []


def leaderboards(release: Release, results: Iterable[Result] | None = None) -> list[Board]:
    """Boards of `results`, or of all that are stored for the release: the fullest first, by vocabulary."""
    groups: dict[tuple[int, str, str, str], list[Result]] = defaultdict(list)
    for result in read_results(release.workspace, release.name) if results is None else results:
        if result.fingerprint == release.fingerprint:
            coverage = result.coverage
            groups[coverage.missing, coverage.digest, result.vocabulary, _words(result)].append(result)
    test_times = release.photos.query("split == 'test'")["published"].dropna()
    test_start = test_times.min().date() if len(test_times) else None
    return [_board(release, groups[key], test_start) for key in sorted(groups)]


def boards_with(release: Release, result: Result) -> list[Board]:
    """The board on which a stored result stands among the others."""
    return [board for board in leaderboards(release) if any(s.result == result for s in board.standings)]


def _words(result: Result) -> str:
    """Categories decide the words of 'visual', and of no other vocabulary."""
    return result.words_digest if result.vocabulary == "visual" else ""


def _board(release: Release, results: list[Result], test_start: date | None) -> Board:
    results = sorted(results, key=lambda result: (-result.metrics["map"], result.model))
    per_word = [r.table(release.workspace, "words")["average_precision"].dropna().to_numpy() for r in results]
    p_values = holm([paired_p_value(first, second) for first, second in pairwise(per_word)])
    standings = []
    for result, following, p_value in zip_longest(results, results[1:], p_values):
        lead = result.metrics["map"] - (following or result).metrics["map"]
        rank = 1 + sum(other.metrics["map"] > result.metrics["map"] for other in results)
        overlaps = bool(result.training_data_ends and test_start and result.training_data_ends >= test_start)
        standings.append(Standing(rank, result, lead, p_value, overlaps))
    return Board(results[0].vocabulary, results[0].coverage, standings)
