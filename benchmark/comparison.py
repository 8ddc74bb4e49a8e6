"""`compare`: whether one stored result beats another, on photos that are newer than both models."""

import difflib
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ..common.errors import CutlineError
from ..common.text import latex_text
from ..common.workspace import WorkspaceLike
from ..dataset.releases import Release, load
from .results import statistics
from .results.contamination import Contamination, contamination, published_after, worst
from .results.history import newest_data_first
from .results.leaderboard import BoardKey
from .results.measures import MEASURES_OF
from .results.records import Result, read_results
from .results.statistics import Replicates
from .tasks.annotation.categories import OF_WORDS
from .tasks.base import Paired, find_task

MOST_PUBLISHERS = 12  # the others are taken together
MOST_WEEKS = 20  # more are taken several at a time


class Difference(BaseModel):
    """A's figure less B's, on some photos and words."""

    name: str
    difference: float
    interval: tuple[float, float] | None
    p_value: float | None
    verdict: str
    a_value: float
    b_value: float
    photos: int
    stories: int
    words: int

    def cells(self) -> list[str]:
        """The text under each of COLUMNS."""
        interval = statistics.span_text(self.interval) if self.interval else ""
        sizes = (f"{size:,}" if size else "" for size in (self.photos, self.stories, self.words))
        values = f"{self.a_value:.3f}", f"{self.b_value:.3f}", f"{self.difference:+.3f}"
        return [self.name, *sizes, *values, interval, self.verdict]


COLUMNS = ("", "photos", "stories", "words", "A", "B", "A less B", "95% interval", "verdict")


class Comparison(Difference):
    """What `compare` returns.

    Attributes
    ----------
    a, b, task, metric, vocabulary, release, fingerprint : str
        What was compared, and on what.
    difference : float
        A's `metric`, `a_value`, less B's, `b_value`.
    interval : (float, float) or None
        Its 95% interval, over stories, words and seeds.
    p_value : float or None
        Two-sided, that the two are equal.
    verdict : {'clear', 'not clear', 'level', 'too little data', 'not tested'}
        A result in format 1 is not tested.
    photos, stories, words : int
        What the difference rests on.
    since : date or None
        The first day after both cut-offs. None if the photos are not known to be newer than both models.
    contamination : {'none', 'possible', 'unknown'}
        The worse of the two models', on these photos.
    scope : str
        Which photos were used, and why.
    by_publisher, by_week, by_category : list of Difference
        Within each list, p-values are corrected for its other tests.
    sentence, latex : str
        To cite: the finding in words, and as a row of a table.
    """

    a: str
    b: str
    task: str
    metric: str
    vocabulary: str
    release: str
    fingerprint: str
    since: date | None
    contamination: Contamination
    scope: str
    by_publisher: list[Difference] = []
    by_week: list[Difference] = []
    by_category: list[Difference] = []
    sentence: str = ""
    latex: str = ""

    @property
    def measure(self) -> str:
        return MEASURES_OF[self.task][self.metric]


def compare(
    workspace: WorkspaceLike,
    a: str,
    b: str,
    *,
    task: str = "annotation",
    vocabulary: str | None = None,
    release: str | None = None,
) -> Comparison:
    """Compare two stored results on the test photos published after both models' training data ends.

    Where a cut-off is unknown, or no photo is late enough, all test photos are used and `scope` says so. No
    model is fitted again.

    Parameters
    ----------
    workspace : str or path
        The folder that holds the results.
    a, b : str
        The models' names, as on the leaderboard.
    task : str, default='annotation'
        The task that both were scored on.
    vocabulary : str, optional
        By default ``keywords``, ``first-sentence`` or ``entire-caption``: the first that both were scored on.
    release : str, optional
        By default the one with the newest data among those that both were scored on.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> found = compare("workspace", "crm", "frequency", vocabulary="first-sentence")
    >>> found.difference, found.interval, found.verdict
    >>> print(found.sentence)
    """
    chosen, pair = _find(workspace, (a, b), task.lower(), vocabulary and vocabulary.lower(), release)
    pair = [result.as_shown(chosen.manifest.splits["test"].first_day) for result in pair]
    photos, in_time = chosen.photos, chosen.manifest.split == "time"
    for result in pair:
        photos = photos[photos["id"].isin(result.table(chosen.workspace, "photos")["id"])]
    if photos.empty:
        raise CutlineError(f"{a} and {b} were scored on different photos; score one of them again")
    if legacy := [result.model for result in pair if result.is_legacy]:
        since, parts = None, {}
        scope = f"Compared on all test photos, and not tested: {legacy[0]} was stored by an earlier Cutline."
        whole = _untested(photos, pair)
    else:
        photos, since, scope = _newer_than_both(photos, pair, in_time)
        if dropped := [result for result in pair if not result.has_rankings(chosen.workspace)]:
            whole, parts = _from_replicates(chosen, pair, photos, dropped), {}
            scope += f" There is no breakdown: {_no_rankings(dropped)}."
        else:
            whole, parts = _differences(chosen, pair, photos)
    published = photos["published"]
    found = Comparison(
        **dict(whole) | parts,
        **pair[0].model_dump(include={"task", "vocabulary", "release", "fingerprint"}),
        metric=pair[0].metric,
        a=pair[0].model,
        b=pair[1].model,
        since=since,
        contamination=worst(contamination(published, r.training_data_ends, r.pretrained) for r in pair),
        scope=scope,
    )
    found.sentence, found.latex = _sentence(found, in_time), _latex(found)
    return found


def _find(
    workspace: WorkspaceLike, names: Sequence[str], task: str, vocabulary: str | None, release: str | None
) -> tuple[Release, list[Result]]:
    if release:
        named = load(workspace, release)
        stored = [
            (
                release,
                [r for r in read_results(named.workspace, release) if r.fingerprint == named.fingerprint],
            )
        ]
    else:
        stored = newest_data_first(workspace)
    seen: list[Result] = []
    for name, results in stored:
        seen += results
        results = sorted((r for r in results if r.task == task), key=lambda result: -result.coverage.missing)
        first, second = ({r.vocabulary: r for r in _named(results, model)} for model in names)
        shared = (v for v in (*OF_WORDS, *sorted(first)) if v in first and v in second)
        if found := next((v for v in shared if vocabulary in (None, v)), None):
            return load(workspace, name), [first[found], second[found]]
    if not seen:
        raise CutlineError("there are no results to compare; run 'cutline bench'")
    for what, asked, known in (
        ("task", [task], {r.task for r in seen}),
        ("model", [model for model in names if not _named(seen, model)], {r.model for r in seen}),
        ("vocabulary", filter(None, [vocabulary]), {r.vocabulary for r in seen}),
    ):
        for name in (name for name in asked if name not in known):
            near = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean '{near[0]}'?" if near else f"there are {', '.join(sorted(known))}"
            raise CutlineError(f"no result has the {what} '{name}'; {hint}")
    raise CutlineError(
        f"{names[0]} and {names[1]} were not both scored on {vocabulary or 'one vocabulary'} of one release"
    )


def _named(results: Sequence[Result], model: str) -> list[Result]:
    return [r for r in results if r.model == model] or [
        r for r in results if r.model.lower() == model.lower()
    ]


def _newer_than_both(
    photos: pd.DataFrame, pair: Sequence[Result], in_time: bool
) -> tuple[pd.DataFrame, date | None, str]:
    """The photos to compare on, the day since which they are, and the reason in words."""
    if unknown := [r.model for r in pair if not r.training_data_ends and r.pretrained is not False]:
        why = f"the training cut-off of {' and '.join(dict.fromkeys(unknown))} is unknown"
        return photos, None, f"Compared on all test photos, because {why}."
    if not (ends := max(filter(None, (r.training_data_ends for r in pair)), default=None)):
        since = photos["published"].min().date() if in_time else None
        return photos, since, "Compared on all test photos: both models learned from the release alone."
    late = photos[published_after(photos["published"], ends)]
    if late.empty:
        why = f"none is known to have been published after {ends}, the later training cut-off"
        return photos, None, f"Compared on all test photos, because {why}."
    scope = f"Compared on the {len(late):,} of {len(photos):,} test photos published after {ends}"
    return late, ends + timedelta(days=1), f"{scope}, the later training cut-off."


def _differences(
    release: Release, pair: Sequence[Result], photos: pd.DataFrame
) -> tuple[Difference, dict[str, list[Difference]]]:
    """On all of `photos`, and in each breakdown."""
    subsets = [("all", "all", photos), *_subsets(photos)]
    by_subset, by_category = find_task(pair[0].task).rejudge(
        pair, release.workspace, [s for *_, s in subsets]
    )
    parts: dict[str, list[Difference]] = {"all": [], "by_publisher": [], "by_week": []}
    for (kind, name, subset), paired in zip(subsets, by_subset, strict=True):
        parts[kind] += [_difference(name, subset, paired)] if paired else []
    parts["by_category"] = [_difference(name, photos, paired) for name, paired in by_category.items()]
    if not (whole := parts.pop("all")):
        raise CutlineError(
            f"there is nothing to score on the {len(photos):,} photos that both can be compared on"
        )
    for part in parts.values():
        for one, p_value in zip(part, statistics.holm([one.p_value for one in part]), strict=True):
            one.p_value, one.verdict = p_value, statistics.verdict(one.difference, p_value)
    return whole[0], parts


def _from_replicates(
    release: Release, pair: Sequence[Result], photos: pd.DataFrame, dropped: Sequence[Result]
) -> Difference:
    """As on the leaderboard, which needs no rankings but holds only for all photos and words."""
    a, b = pair
    if BoardKey.of(a) != BoardKey.of(b) or len(photos) < a.test_photos:
        raise CutlineError(f"cannot compare on a part of the test photos: {_no_rankings(dropped)}")
    first, second = (result.replicates(release.workspace, result.metric) for result in pair)
    return _difference("all", photos, Paired(first, second, a.words))


def _no_rankings(results: Sequence[Result]) -> str:
    one, names = results[0], list(dict.fromkeys(result.model for result in results))
    command = (
        f"cutline bench --force --release {one.release} --task {one.task} --model {' --model '.join(names)}"
    )
    return (
        f"the rankings of {' and '.join(names)} were deleted to save disk, and '{command}' makes them again"
    )


def _subsets(photos: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    publisher = photos["publisher"].replace("", "unknown")
    largest = publisher.value_counts().index[:MOST_PUBLISHERS]
    yield from (("by_publisher", name, photos[publisher == name]) for name in largest)
    if not publisher.isin(largest).all():
        yield "by_publisher", "all others", photos[~publisher.isin(largest)]
    dated = photos.dropna(subset="published")
    week, weeks = pd.factorize(dated["published"].dt.tz_localize(None).dt.to_period("W"), sort=True)
    for run in np.array_split(np.arange(len(weeks)), min(len(weeks), MOST_WEEKS)) if len(weeks) else ():
        name = f"{weeks[run[0]].start_time.date()} to {weeks[run[-1]].end_time.date()}"
        yield "by_week", name, dated[np.isin(week, run)]


def _difference(name: str, photos: pd.DataFrame, paired: Paired) -> Difference:
    lead = paired.a.estimate(less=paired.b)
    return Difference(
        name=name,
        difference=lead.value,
        interval=lead.interval(),
        p_value=lead.p_value,
        verdict=statistics.verdict(lead.value, lead.p_value),
        a_value=paired.a.estimate().value,
        b_value=paired.b.estimate().value,
        photos=len(photos),
        stories=photos["story"].nunique(),
        words=paired.words,
    )


def _untested(photos: pd.DataFrame, pair: Sequence[Result]) -> Difference:
    """From the stored figures, which hold only for all photos and words."""
    a, b = pair
    if BoardKey.of(a) != BoardKey.of(b):
        raise CutlineError(
            f"{a.model} and {b.model} were scored on different photos or words; score them again"
        )
    first, second = (Replicates(np.full((1, 1, 1), result.score), 0) for result in pair)
    found = _difference("all", photos, Paired(first, second, a.words))
    return found.model_copy(update={"verdict": statistics.NOT_TESTED})


def _sentence(found: Comparison, in_time: bool) -> str:
    """Only a split `in_time` makes the test photos newer than those that the models were fitted on."""
    a, b = found.a, found.b
    photos = f"{found.photos:,} test photos ({found.stories:,} stories) of Cutline release {found.release}"
    novelty = {
        "none": "which are newer than both models" if in_time else "which neither model had seen",
        "unknown": "which are not known to be newer than both models",
        "possible": "which at least one of the models may have seen in training",
    }[found.contamination]
    claim = {
        "clear": f"{a} beats {b}" if found.difference > 0 else f"{a} is beaten by {b}",
        statistics.TOO_LITTLE: f"there is too little data to tell {a} from {b}",
        statistics.NOT_TESTED: f"{a} was not tested against {b}",
    }.get(found.verdict, f"{a} and {b} cannot be told apart")
    what = found.task if found.vocabulary == found.task else f"{found.task} ({found.vocabulary})"
    figures = f"{found.measure} {found.a_value:.3f} against {found.b_value:.3f}"
    figures += f", a difference of {found.difference:+.3f}"
    if found.interval and found.p_value is not None:
        figures += (
            f" (95% interval {statistics.span_text(found.interval)}, {statistics.p_text(found.p_value)})"
        )
    return f"On {photos}, {novelty}, {claim} at {what}: {figures}."


def _latex(found: Comparison) -> str:
    """A, B, their figures, the difference, its interval, the verdict, photos, stories and contamination."""
    interval = "$[{:+.3f}, {:+.3f}]$".format(*found.interval) if found.interval else "--"
    figures = f"{found.a_value:.3f}", f"{found.b_value:.3f}", f"${found.difference:+.3f}$", interval
    facts = found.verdict, found.photos, found.stories, found.contamination
    return " & ".join(map(str, (latex_text(found.a), latex_text(found.b), *figures, *facts))) + r" \\"
