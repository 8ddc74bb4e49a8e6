"""Results across successive releases. They are shown side by side, never ranked together."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from ...dataset.releases import Release, release_names
from ...dataset.releases.manifest import read_manifest
from ...dataset.releases.retention import thinned_manifests
from .records import Result, read_results

MOST_POINTS = 30  # on a line of days; longer spans are put in wider bins


@dataclass(frozen=True)
class Edition:
    """One release, and its fullest result for each vocabulary and model."""

    name: str
    created: datetime
    results: dict[tuple[str, str], Result]


@dataclass(frozen=True)
class History:
    editions: list[Edition]  # oldest first

    @property
    def vocabularies(self) -> list[str]:
        return sorted({vocabulary for edition in self.editions for vocabulary, _ in edition.results})

    def models(self, vocabulary: str) -> list[str]:
        return sorted({model for e in self.editions for name, model in e.results if name == vocabulary})

    def across_releases(self, vocabulary: str) -> dict[str, tuple[list[datetime], list[float]]]:
        """Each model's releases, by the time they were made, and its mAP on them."""
        return {
            model: ([created for created, _ in line], [result.metrics["map"] for _, result in line])
            for model, line in self._lines(vocabulary).items()
        }

    def by_days_since_training(self, vocabulary: str) -> dict[str, tuple[list[float], list[float]]]:
        """Each model's days since training ended, and its precision on the photos of those days."""
        lines = {}
        for model, line in self._lines(vocabulary).items():
            if rows := [(d.days, d.photos, d.precision) for _, result in line for d in result.by_day]:
                days, photos, precision = np.array(rows).T
                _, bins = np.unique(days // np.ceil((np.ptp(days) + 1) / MOST_POINTS), return_inverse=True)
                x, y = (np.bincount(bins, photos * v) / np.bincount(bins, photos) for v in (days, precision))
                lines[model] = x.tolist(), y.tolist()
        return lines

    def _lines(self, vocabulary: str) -> dict[str, list[tuple[datetime, Result]]]:
        keys = [(vocabulary, model) for model in self.models(vocabulary)]
        return {
            key[1]: [(e.created, e.results[key]) for e in self.editions if key in e.results] for key in keys
        }


def history(release: Release) -> History:
    """The workspace's releases that have results, whole or thinned, up to this one."""
    workspace, editions = release.workspace, []
    whole = {name: read_manifest(workspace.releases / name) for name in release_names(workspace)}
    for name, manifest in (thinned_manifests(workspace) | whole).items():
        results = read_results(workspace, name, thinned=True) + read_results(workspace, name)
        results.sort(key=lambda result: -result.coverage.missing)
        fullest = {(r.vocabulary, r.model): r for r in results if r.fingerprint == manifest.fingerprint}
        if fullest and manifest.created <= release.manifest.created:
            editions.append(Edition(name, manifest.created, fullest))
    return History(sorted(editions, key=lambda edition: (edition.created, edition.name)))
