"""Analysing many captions: each once, on all cores, and cached. spaCy loads only if there is work for it."""

import json
import multiprocessing
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from importlib.metadata import entry_points
from itertools import chain

from pydantic_core import from_json

from ...common.cache import cached
from ...common.imports import import_without
from ...common.workers import map_batches
from ...common.workspace import WorkspaceLike
from .recipe import Recipe, text_key
from .settings import CaptionSettings

MAX_CHARACTERS = 10_000
BATCH_SIZE = 256  # so that one day's captions are shared evenly

_DESCRIPTION = "Analysing captions"


@dataclass(frozen=True, slots=True)
class Analysis:
    """What one caption says."""

    text: str  # cleaned: the sentences, joined by spaces
    sentences: list[str]
    people: list[str]  # each once, by the fullest name that the caption gives
    first_sentence_people: list[str]
    words: tuple[str, ...]  # in lower case, without stop words
    stems: tuple[str, ...]  # one for each of `words`
    first_sentence_words: int  # how many of `words` are in the first sentence
    in_language: bool

    def to_bytes(self) -> bytes:
        """One line of JSON: the form that is cached, and sent between processes."""
        return json.dumps({name: getattr(self, name) for name in _STORED}, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Analysis":
        """The inverse of `to_bytes`. Equal words share their memory across captions."""
        said = from_json(data, cache_strings="all")
        said["words"], said["stems"] = tuple(said["words"]), tuple(said["stems"])
        return cls(" ".join(said["sentences"]), **said)


_STORED = [field.name for field in fields(Analysis) if field.name != "text"]


def analyze(captions: Iterable[str | None], settings: CaptionSettings | None = None) -> list[Analysis]:
    """Clean each caption, and find its sentences, people and words. A missing caption counts as empty."""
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
    keys = list(map(text_key, texts))
    return keys, _entries(workspace, dict(zip(keys, texts, strict=True)), settings)


def _entries(
    workspace: WorkspaceLike, texts: Mapping[str, str], settings: CaptionSettings | None
) -> Iterator[tuple[str, bytes]]:
    if texts:
        recipe = Recipe.of(settings, workspace)
        path, work = recipe.cache_file(workspace), partial(_analyze_batch, recipe)
        yield from cached(path, work, texts, description=_DESCRIPTION, batch_size=BATCH_SIZE)


def _texts(captions: Iterable[str | None]) -> list[str]:
    if isinstance(captions, str):
        raise TypeError("captions must be a list of captions, not one string")
    return [caption[:MAX_CHARACTERS] if isinstance(caption, str) else "" for caption in captions]


def _analyze_batch(recipe: Recipe, captions: Sequence[str]) -> list[bytes]:
    _start_without_torch()
    from .analyser import analyse

    return [analysis.to_bytes() for analysis in analyse(recipe, captions)]


def _start_without_torch() -> None:
    """spaCy's thinc imports PyTorch if it can, which doubles a worker's start and its memory.

    Only a plug-in, such as spacy-transformers, would use it. The user's own process is left alone.
    """
    is_ours = multiprocessing.current_process().name.startswith("LokyProcess")
    if is_ours and sys.modules.keys().isdisjoint({"thinc", "torch"}):
        plugins = {one.module.partition(".")[0] for one in entry_points(group="spacy_architectures")}
        if plugins <= {"spacy_legacy"}:
            import_without("thinc.compat", "torch")
