"""Analysing one day's new captions in the background, while a build looks at its photos.

Starting spaCy costs as much as a day's captions. Shared among the workers, they would each pay for that, and
wait while the build reads its caches. This only fills the cache: what it leaves undone is done as usual.
"""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager

from ...common.cache import uncached
from ...common.cluster import current_cluster
from ...common.workers import start_worker
from ...common.workspace import Workspace
from ..captions import CaptionSettings, analyze_cached
from ..captions.recipe import Recipe, text_key

MIN_CAPTIONS = 5_000  # a smaller build has too little else to do
MAX_NEW = 4_000  # more are worth starting spaCy on every core

_ONE_CORE = dict.fromkeys(("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@contextmanager
def analysing_new(workspace: Workspace, captions: Sequence[str], settings: CaptionSettings) -> Iterator[None]:
    """If only a few of `captions` are new, one more process caches their analyses while the block runs."""
    from joblib.externals import loky

    is_worth_it = len(captions) >= MIN_CAPTIONS and any(captions) and loky.cpu_count() > 1
    new = _new(workspace, captions, settings) if is_worth_it and not current_cluster() else []
    if not 0 < len(new) <= MAX_NEW:
        yield
        return
    process = loky.ProcessPoolExecutor(1, initializer=start_worker, initargs=(os.getpid(),), env=_ONE_CORE)
    try:
        running = process.submit(_fill_cache, workspace, new, settings)
        yield
        wait([running])
    finally:
        process.shutdown(kill_workers=True)


def _new(workspace: Workspace, captions: Sequence[str], settings: CaptionSettings) -> list[str]:
    by_key = {text_key(caption): caption for caption in captions}
    return [by_key[key] for key in uncached(Recipe.of(settings, workspace).cache_file(workspace), by_key)]


def _fill_cache(workspace: Workspace, captions: list[str], settings: CaptionSettings) -> None:
    analyze_cached(workspace, captions, settings)
