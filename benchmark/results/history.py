"""Results across successive releases.

mAP rises as a test set shrinks, so each is given as its lead over chance, and on the day of its data, however
much later the release was built. They are shown side by side, never ranked together.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from ...common.workspace import Workspace, WorkspaceLike
from ...dataset.releases import Release, load, release_names
from ...dataset.releases.manifest import Manifest, read_manifest
from ...dataset.releases.retention import thinned_manifests
from .contamination import MARKS, worst
from .leaderboard import BoardKey
from .measures import MEASURES_OF
from .records import Result, read_results

MOST_POINTS = 30  # on a line of days; longer spans are put in wider bins


@dataclass(frozen=True)
class Edition:
    """One release's fullest result for each model, on one set of words."""

    name: str
    title: str
    vocabulary: str
    day: date
    results: dict[str, Result]

    @property
    def task(self) -> str:
        return next(iter(self.results.values())).task

    @property
    def measure(self) -> str:
        """The heading of the metric that `lead` and `chance` are in."""
        return next(iter(MEASURES_OF[self.task].values()))

    @property
    def chance(self) -> float | None:
        """What equal scores get."""
        return self._chance(min(self.results.values(), key=lambda result: result.coverage.missing))

    def lead(self, model: str) -> float | None:
        """A model's first measure, less chance's."""
        result = self.results.get(model)
        chance = self._chance(result) if result else None
        return result.score - chance if result and chance is not None else None

    def _chance(self, result: Result) -> float | None:
        """Format 1 does not store it, but `frequency` gives every photo the same score, and so gets it."""
        alike = [other for other in self.results.values() if other.coverage == result.coverage]
        known = [r.chance[r.metric] for r in alike if r.chance]
        return next(iter(known + [r.score for r in alike if r.model == "frequency"]), None)


@dataclass(frozen=True)
class History:
    editions: list[Edition]  # by the day of their data, oldest first

    @property
    def releases(self) -> list[str]:
        return list(dict.fromkeys(edition.name for edition in self.editions))

    @property
    def vocabularies(self) -> list[str]:
        return sorted({edition.vocabulary for edition in self.editions})

    def of(self, vocabulary: str) -> list[Edition]:
        return [edition for edition in self.editions if edition.vocabulary == vocabulary]

    def models(self, vocabulary: str) -> list[str]:
        return sorted({model for edition in self.of(vocabulary) for model in edition.results})

    def across_releases(self, vocabulary: str) -> dict[str, tuple[list[date], list[float]]]:
        """By each model's label: days, and its lead over chance. Of one day, the latest counts."""
        lines = {}
        for model, label, editions in self._lines(vocabulary):
            if leads := {e.day: lead for e in editions if (lead := e.lead(model)) is not None}:
                lines[label] = list(leads), list(leads.values())
        return lines

    def by_days_since_training(self, vocabulary: str) -> dict[str, tuple[list[float], list[float]]]:
        """By each model's label: days since training ended, and its lead in precision over chance."""
        lines = {}
        for model, label, editions in self._lines(vocabulary):
            found = (day for edition in editions for day in edition.results[model].by_day)
            if rows := [(d.days, d.photos, d.precision - d.chance) for d in found if d.chance is not None]:
                days, photos, lead = np.array(rows).T
                _, bins = np.unique(days // np.ceil((np.ptp(days) + 1) / MOST_POINTS), return_inverse=True)
                x, y = (np.bincount(bins, photos * v) / np.bincount(bins, photos) for v in (days, lead))
                lines[label] = x.tolist(), y.tolist()
        return lines

    def _lines(self, vocabulary: str) -> Iterator[tuple[str, str, list[Edition]]]:
        """Each model, its label with the worst of its marks, and its editions."""
        for model in self.models(vocabulary):
            editions = [edition for edition in self.of(vocabulary) if model in edition.results]
            yield model, model + MARKS[worst(e.results[model].contamination for e in editions)], editions


def data_day(manifest: Manifest) -> date:
    """The last day of a release's test photos or, if they have none, the day on which it was built."""
    return manifest.splits["test"].last_day or manifest.created.date()


def history(release: Release) -> History:
    """The releases that have results, whole or thinned, and whose data is no newer than this one's."""
    workspace, editions = release.workspace, []
    for name, manifest in (thinned_manifests(workspace) | _manifests(workspace)).items():
        if data_day(manifest) <= data_day(release.manifest):
            editions += _editions(workspace, name, manifest)
    return History(sorted(editions, key=lambda edition: edition.day))


def newest_data_first(workspace: WorkspaceLike) -> Iterator[tuple[str, list[Result]]]:
    """Each release that has results, and those results."""
    workspace = Workspace(workspace)
    for name, manifest in sorted(_manifests(workspace).items(), key=lambda item: data_day(item[1]))[::-1]:
        if results := [r for r in read_results(workspace, name) if r.fingerprint == manifest.fingerprint]:
            yield name, results


def latest_scored(workspace: WorkspaceLike) -> Release:
    """Of the releases that have results, the one whose data is newest. If none has, the newest."""
    return load(workspace, next((name for name, _ in newest_data_first(workspace)), None))


def _manifests(workspace: Workspace) -> dict[str, Manifest]:
    return {name: read_manifest(workspace.releases / name) for name in release_names(workspace)}


def _editions(workspace: Workspace, name: str, manifest: Manifest) -> Iterator[Edition]:
    results = read_results(workspace, name, thinned=True) + read_results(workspace, name)
    boards: dict[tuple[str, str], dict[str, Result]] = defaultdict(dict)
    for result in sorted(results, key=lambda result: (-result.coverage.missing, result.created)):
        if result.fingerprint == manifest.fingerprint:
            key = BoardKey.of(result)
            boards[key.vocabulary, key.words][result.model] = result.as_shown(
                manifest.splits["test"].first_day
            )
    uses = Counter(vocabulary for vocabulary, _ in boards)
    for (vocabulary, words), fullest in boards.items():
        title = f"{name} ({words[:6]})" if uses[vocabulary] > 1 else name
        yield Edition(name, title, vocabulary, data_day(manifest), fullest)
