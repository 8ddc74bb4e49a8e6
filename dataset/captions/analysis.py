"""Analysing many captions: each once, on all cores, and cached. spaCy loads only if there is work for it."""

import importlib
import multiprocessing
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib.metadata import entry_points
from itertools import chain

from ...common.cache import cached
from ...common.cache.ahead import AHEAD, caching_ahead
from ...common.workers import map_batches
from ...common.workspace import WorkspaceLike
from .recipe import Recipe, text_key
from .record import Analysis
from .settings import CaptionSettings

MAX_CHARACTERS = 10_000
BATCH_SIZE = 256  # so that one day's captions are shared evenly

_DESCRIPTION = "Analysing captions"


def analyze(captions: Iterable[str | None], settings: CaptionSettings | None = None) -> list[Analysis]:
    """Clean each caption, and find its sentences, names and words.

    Parameters
    ----------
    captions : iterable of str or None, of length n_captions
        Captions as they were published. A missing one (None or NaN) counts as empty.
        Only the first 10,000 characters of each are read.
    settings : CaptionSettings, default=None
        The language, spaCy model and stemmer, and whether to clean. By default English, cleaned.

    Returns
    -------
    analyses : list of Analysis, of length n_captions
        In the order of `captions`. Each depends on its own caption alone.

    Raises
    ------
    CutlineError
        If the spaCy model can be neither found nor fetched, or the language or stemmer is unknown.

    Examples
    --------
    >>> from cutline.dataset import analyze
    >>> [caption] = analyze(["FILE - Sen. Ann Lee, left, feeds goats. (AP Photo/Eva Ito)"])
    >>> caption.text, caption.people
    ('Sen. Ann Lee feeds goats.', ['Ann Lee'])
    """
    texts = _texts(captions)
    if not texts:
        return []
    distinct = list(dict.fromkeys(texts))
    work = partial(_analyze_batch, Recipe.of(settings))
    batches = map_batches(work, distinct, description=_DESCRIPTION, batch_size=BATCH_SIZE)
    done = dict(zip(distinct, chain.from_iterable(batches), strict=True))
    return [Analysis.from_bytes(done[text]) for text in texts]


def analyze_cached(
    workspace: WorkspaceLike, captions: Iterable[str | None], settings: CaptionSettings | None = None
) -> list[Analysis]:
    """As `analyze`, but a caption that this workspace has seen is read from its cache."""
    keys, entries = cached_analyses(workspace, captions, settings)
    done = {key: Analysis.from_bytes(value) for key, value in entries}
    return [done[key] for key in keys]


def cached_analyses(
    workspace: WorkspaceLike, captions: Iterable[str | None], settings: CaptionSettings | None
) -> tuple[list[str], Iterator[tuple[str, bytes]]]:
    """Each caption's key, and for each distinct key, in no set order, its analysis as bytes."""
    texts = _texts(captions)
    if not texts:
        return [], iter(())
    keys, recipe = list(map(text_key, texts)), Recipe.of(settings, workspace)
    path, work = recipe.cache_file(workspace), partial(_analyze_batch, recipe)
    by_key = dict(zip(keys, texts, strict=True))
    return keys, cached(path, work, by_key, description=_DESCRIPTION, batch_size=BATCH_SIZE)


def analysing_ahead(
    workspace: WorkspaceLike, captions: Sequence[str], settings: CaptionSettings
) -> AbstractContextManager[None]:
    """Let workers analyse the last of the `captions` while the caller does other work."""
    from joblib import cpu_count

    recipe, newest = (
        Recipe.of(settings, workspace),
        {text_key(text): text for text in _texts(captions[-AHEAD:])},
    )
    # A worker's start-up costs as much as 1,500 captions, so half of the workers are left to the photos.
    batch_size = max(BATCH_SIZE, AHEAD // max(cpu_count() // 2, 1))
    return caching_ahead(recipe.cache_file(workspace), partial(_analyze_batch, recipe), newest, batch_size)


def _texts(captions: Iterable[str | None]) -> list[str]:
    if isinstance(captions, str):
        raise TypeError("captions must be a list of captions, not one string")
    return [caption[:MAX_CHARACTERS] if isinstance(caption, str) else "" for caption in captions]


def _analyze_batch(recipe: Recipe, captions: Sequence[str]) -> list[bytes]:
    _start_without_torch()
    from .analyser import analyse

    return [analysis.to_bytes() for analysis in analyse(recipe, captions)]


def _start_without_torch() -> None:
    """spaCy's thinc imports PyTorch if it can, which costs each worker a second and 180 MB.

    Only a plug-in, such as spacy-transformers, would use it. The user's own process is left alone.
    """
    is_ours = multiprocessing.current_process().name.startswith("LokyProcess")
    if is_ours and sys.modules.keys().isdisjoint({"thinc", "torch"}):
        plugins = {one.module.partition(".")[0] for one in entry_points(group="spacy_architectures")}
        if plugins <= {"spacy_legacy"}:
            sys.modules["torch"] = None  # pyright: ignore[reportArgumentType]
            importlib.import_module("thinc.compat")
            del sys.modules["torch"]
