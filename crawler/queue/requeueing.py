"""What `--retry`, `--reread` and a change of the settings have a run do again."""

import logging
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from ...dataset.archive import Archive
from ...dataset.archive.crawling import retries, runs
from ..session import Plan
from ..settings import CrawlSettings

# The drop that each setting causes.
_DROPS = {
    "allow": "non-public-address",
    "max_page_mb": "too-large",
    "max_photo_mb": "too-large",
    "max_megapixels": "too-many-pixels",
}

log = logging.getLogger(__name__)


def also_affected(archive: Archive, plan: Plan) -> list[str]:
    """The sources and imports that `--retry` or `--reread` concerns, whether or not they are configured."""
    if plan.reread:
        return list(retries.sources_with_pages(archive))
    if not plan.retry:
        return []
    found = retries.failure_reasons(archive)
    return [
        source for source, reasons in found.items() if any(_matching(reasons, each) for each in plan.retry)
    ]


def requeue_affected(archive: Archive, plan: Plan, sources: list[str]) -> set[str]:
    """Queue again what `--retry` and changed settings affect. Gives the sources whose pages to read again."""
    earlier, to_reread = runs.source_settings(archive), set(sources if plan.reread else ())
    with archive.transaction():
        failed = retries.failure_reasons(archive) if plan.retry else {}
        for pattern in plan.retry:
            todo = [(name, each) for name in sources for each in _matching(failed.get(name, ()), pattern)]
            if count := sum(retries.requeue(archive, *each) for each in todo):
                log.info("URLs to try again after %s: %s", pattern, f"{count:,}")
            else:
                others = ", ".join(sorted(set().union(*failed.values()))) or "none"
                log.warning("No URL that can be tried again failed with %s. Reasons: %s.", pattern, others)
        for source in plan.sources.intersection(sources) | (to_reread & earlier.keys()):
            before, now = earlier[source], _settings(plan, source)
            changed = {name for name in now if before.get(name, _DEFAULTS[name]) != now[name]}
            for name in changed & _DROPS.keys():
                retries.requeue(archive, source, _DROPS[name])
            if "selectors" in changed:
                retries.requeue(archive, source, "no-photos", unless_stored=True)
                to_reread.add(source)
    return to_reread


def keep_settings(archive: Archive, plan: Plan, sources: Iterable[str]) -> None:
    """Note the settings that are now in effect for these sources' past too."""
    for source in sources:
        if plan.reread or source in plan.sources:
            runs.keep_settings(archive, source, _settings(plan, source))


def _matching(reasons: Iterable[str], pattern: str) -> list[str]:
    return [reason for reason in reasons if fnmatchcase(reason, pattern.replace("xx", "??"))]


def _settings(plan: Plan, source: str) -> dict[str, Any]:
    selectors = plan.selectors[source].model_dump(exclude_none=True) if source in plan.selectors else {}
    return plan.settings.model_dump(mode="json", include=set(_DROPS)) | {"selectors": selectors}


_DEFAULTS = _settings(Plan(CrawlSettings()), "")
