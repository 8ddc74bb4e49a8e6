"""Ranking results. Only those on the same release, task, words and photos are ranked together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple

from ...common.workspace import Workspace
from ...dataset.releases import Release
from . import statistics
from .contamination import NOTES, Contamination
from .measures import MEASURES_OF
from .records import LEGACY_MARK, PhotoSet, Result, read_results

LEGACY_NOTE = (
    f"{LEGACY_MARK} Stored by an earlier Cutline: its interval ignores stories and is too narrow, and its"
    " lead is not tested. Score it again to mend both."
)
TOO_LITTLE_NOTE = (
    f"An interval needs {statistics.FEWEST_STORIES} stories or more, of which no few hold most of the photos,"
    f" and in annotation {statistics.FEWEST_WORDS} words."
)


@dataclass(frozen=True)
class Standing:
    rank: int
    result: Result
    lead: float  # in the first measure, over the next model
    p_value: float | None  # that its figure equals the next model's, corrected for the board's other tests
    verdict: str  # 'clear', 'not clear', 'level', 'too little data', 'not tested', or '' for the last

    @property
    def contamination(self) -> Contamination:
        return self.result.contamination

    @property
    def label(self) -> str:
        return self.result.label

    @property
    def p_text(self) -> str:
        return "" if self.p_value is None or self.verdict == "level" else statistics.p_text(self.p_value)

    def cells(self) -> list[str]:
        """The text under each of its board's columns."""
        result = self.result
        ranked_by, *others = _measures(result.task, result.metrics)
        lead = f"{self.verdict} ({self.p_text})" if self.p_text else self.verdict
        seconds = "" if result.seconds is None else f"{result.seconds:.1f}"
        figures = ranked_by, result.interval_text(result.metric), lead, *others
        return [str(self.rank), result.label, *figures, result.contamination, result.about, seconds]


class BoardKey(NamedTuple):
    """What the results on one board share. Boards are shown in this order."""

    missing: int
    photos: str
    task: str
    vocabulary: str
    words: str  # or sample of photos. Categories decide the words of 'visual', and of no other vocabulary

    @classmethod
    def of(cls, result: Result) -> "BoardKey":
        words = result.words_digest if result.vocabulary == "visual" or result.task != "annotation" else ""
        return cls(result.coverage.missing, result.coverage.digest, result.task, result.vocabulary, words)

    def titles(self) -> tuple[str, str]:
        """A short title, and a long one for where two boards would share the short one."""
        marks = [f"partial {self.photos[:6]}"] if self.missing else []
        if self.words:
            marks.append(f"{'words' if self.task == 'annotation' else 'sample'} {self.words[:6]}")
        short = f"{self.vocabulary} (partial)" if self.missing else self.vocabulary
        return short, f"{self.vocabulary} ({', '.join(marks)})"


@dataclass(frozen=True)
class Board:
    key: BoardKey
    title: str  # which no other board of the release has
    standings: list[Standing]

    @property
    def task(self) -> str:
        return self.key.task

    @property
    def measures(self) -> dict[str, str]:
        """Each metric that is shown, and its heading."""
        return MEASURES_OF[self.task]

    @property
    def metric(self) -> str:
        """The first of them, by which it is ranked."""
        return self._newest.metric

    @property
    def columns(self) -> tuple[str, ...]:
        ranked_by, *others = self.measures.values()
        return (
            "rank",
            "model",
            ranked_by,
            "95% interval",
            "lead over next",
            *others,
            "contamination",
            "encoder",
            "seconds",
        )

    @property
    def vocabulary(self) -> str:
        return self.key.vocabulary

    @property
    def coverage(self) -> PhotoSet:
        return self._newest.coverage

    @property
    def chance(self) -> dict[str, float]:
        """What equal scores get. It is empty if every result is in format 1."""
        return self._newest.chance

    @property
    def truth(self) -> dict[str, float]:
        """What the true labels get."""
        return self._newest.truth

    @property
    def anchor(self) -> str:
        """A name that no other board of the release has, for links and files."""
        partial = self.key.photos if self.key.missing else ""
        return "-".join(filter(None, (self.vocabulary, partial[:6], self.key.words[:6])))

    @property
    def summary(self) -> str:
        one = self._newest
        text = f"{one.train_photos:,} training and {one.test_photos:,} test photos"
        text += f" of {one.stories:,} stories" if one.stories else ""
        text += (f"; {one.words:,} words" if one.words else "") + (f"; {one.sample}" if one.sample else "")
        if one.words_left_out:
            text += f", and {one.words_left_out:,} left out that no test photo has"
        if self.coverage.missing:
            text += f". Partial: {self.coverage.missing:,} of the release's photos were absent"
        return text

    @property
    def notes(self) -> list[str]:
        """What each mark on the board means."""
        results = [standing.result for standing in self.standings]
        notes = [note for kind, note in NOTES.items() if any(r.contamination == kind for r in results)]
        notes += [LEGACY_NOTE] * any(result.is_legacy for result in results)
        return notes + [TOO_LITTLE_NOTE] * any(result.intervals[result.metric] is None for result in results)

    def rows(self) -> list[list[str]]:
        """The text under `columns`: a row for each model, and one for chance."""
        ranked_by, *others = _measures(self.task, self.chance)
        chance = [["", "chance", ranked_by, "", "", *others, "", "", ""]] if self.chance else []
        return [standing.cells() for standing in self.standings] + chance

    @property
    def _newest(self) -> Result:
        return max(
            (s.result for s in self.standings), key=lambda result: (result.format_version, result.created)
        )


def leaderboards(release: Release, results: Iterable[Result] | None = None) -> list[Board]:
    """Boards of `results`, or of all that are stored for the release: the fullest first, by vocabulary."""
    groups: dict[BoardKey, list[Result]] = defaultdict(list)
    for result in read_results(release.workspace, release.name) if results is None else results:
        if result.fingerprint == release.fingerprint:
            groups[BoardKey.of(result)].append(result.as_shown(release.manifest.splits["test"].first_day))
    uses = Counter(key.titles()[0] for key in groups)
    return [
        Board(key, key.titles()[uses[key.titles()[0]] > 1], _standings(release.workspace, groups[key]))
        for key in sorted(groups)
    ]


def boards_with(release: Release, result: Result) -> list[Board]:
    """The board on which a stored result stands among the others."""
    return [board for board in leaderboards(release) if board.key == BoardKey.of(result)]


def _measures(task: str, metrics: dict[str, float]) -> list[str]:
    return [f"{metrics[name]:.3f}" if name in metrics else "" for name in MEASURES_OF[task]]


def _standings(workspace: Workspace, results: list[Result]) -> list[Standing]:
    results = sorted(
        results, key=lambda r: (*(-r.metrics.get(name, 0) for name in MEASURES_OF[r.task]), r.model)
    )
    replicates = [
        None if result.is_legacy else result.replicates(workspace, result.metric) for result in results
    ]
    leads = [
        first.estimate(less=second) if first and second else None for first, second in pairwise(replicates)
    ]
    p_values = statistics.holm([lead.p_value if lead else None for lead in leads])
    standings = []
    for result, following, tested, p_value in zip_longest(results, results[1:], leads, p_values):
        lead = result.score - (following or result).score
        rank = 1 + sum(other.score > result.score for other in results)
        verdict = statistics.verdict(lead, p_value) if tested else statistics.NOT_TESTED if following else ""
        standings.append(Standing(rank, result, lead, p_value, verdict))
    return standings
