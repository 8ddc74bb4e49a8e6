"""Analysing many captions: each once, on all cores, and cached. spaCy loads only if there is work for it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from pydantic_core import from_json

from ..cache import cached, map_batches
from ..workspace import Workspace, WorkspaceLike
from .model import Model, digest, find_model
from .settings import CaptionSettings
from .words import stemmer_name

VERSION = "2"
MAX_CHARACTERS = 10_000
BATCH_SIZE = 2500  # about as much work as starting spaCy, and a day of a large newsroom

_LIBRARIES = ("spacy", "pystemmer", "py3langid", "ftfy", "beautifulsoup4", "babel")
_DESCRIPTION = "Analysing captions"


@dataclass(frozen=True, slots=True)
class Analysis:
    """What one caption says."""

    text: str  # cleaned
    sentences: list[str]
    people: list[str]  # each once, by the fullest name that the caption gives
    first_sentence_people: list[str]
    words: tuple[str, ...]  # in lower case, without stop words
    stems: tuple[str, ...]  # one for each of `words`
    first_sentence_words: int  # how many of `words` are in the first sentence
    in_language: bool

    def to_bytes(self) -> bytes:
        """The form that is cached, and sent between processes."""
        fields = [self.text, self.sentences, self.people, self.first_sentence_people]
        fields += [self.words, self.stems, self.first_sentence_words, self.in_language]
        return json.dumps(fields, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Analysis":
        """The inverse of `to_bytes`. Equal words share their memory across captions."""
        fields = from_json(data, cache_strings="all")
        fields[4:6] = tuple(fields[4]), tuple(fields[5])
        return cls(*fields)


def analyze(captions: Iterable[str | None], settings: CaptionSettings | None = None) -> list[Analysis]:
    """Clean each caption, and find its sentences, people and words. A missing caption counts as empty."""
    texts = _texts(captions)
    if not texts:
        return []
    settings = settings or CaptionSettings()
    distinct = list(dict.fromkeys(texts))
    work = partial(_analyze_batch, find_model(settings), settings)
    batches = map_batches(work, distinct, description=_DESCRIPTION, batch_size=BATCH_SIZE)
    done = dict(zip(distinct, chain.from_iterable(batches), strict=True))
    return [Analysis.from_bytes(done[text]) for text in texts]


def analyze_cached(
    workspace: WorkspaceLike,
    captions: Iterable[str | None],
    settings: CaptionSettings | None = None,
    meanwhile: Callable[[], object] | None = None,
) -> list[Analysis]:
    """As `analyze`, but a caption that this workspace has seen is read from its cache.

    `meanwhile` may be called, if that would hide the time that spaCy takes to start.
    """
    texts = _texts(captions)
    if not texts:
        return []
    settings, space = settings or CaptionSettings(), Workspace(workspace)
    model = find_model(settings, space.root)
    name = _hash(json.dumps([_versions(model, settings), settings.language, settings.clean, _rules()]))
    keys = [_hash(text) for text in texts]
    unread: list[tuple[str, bytes]] = []
    done: dict[str, Analysis] = {}

    def read() -> None:
        done.update((key, Analysis.from_bytes(value)) for key, value in unread)
        unread.clear()

    found = cached(
        space.cache / f"captions-{name[:16]}.sqlite",
        partial(_analyze_batch, model, settings),
        dict(zip(keys, texts, strict=True)),
        description=_DESCRIPTION,
        batch_size=BATCH_SIZE,
        meanwhile=meanwhile and (lambda: (read(), meanwhile())),
    )
    for entry in found:
        unread.append(entry)
    read()
    return [done[key] for key in keys]


def analyser_versions(
    settings: CaptionSettings | None = None, workspace: WorkspaceLike = "."
) -> dict[str, str]:
    """The versions of all that an analysis depends on. A relative model folder starts at `workspace`."""
    settings = settings or CaptionSettings()
    return _versions(find_model(settings, Path(workspace)), settings)


@cache
def _rules() -> str:
    """A hash of the rules' own files, so that no edit to them can leave a stale analysis in a cache."""
    here = Path(__file__).parent
    return digest([*here.glob("*.*"), *here.parent.glob("credit*"), *here.parent.glob("credit*/*.*")])


def _versions(model: Model, settings: CaptionSettings) -> dict[str, str]:
    ours = {"analyser": VERSION, "spacy_model": model.label, "stemmer": stemmer_name(settings)}
    return ours | {library: version(library) for library in _LIBRARIES}


def _texts(captions: Iterable[str | None]) -> list[str]:
    if isinstance(captions, str):
        raise TypeError("captions must be a list of captions, not one string")
    return [caption[:MAX_CHARACTERS] if isinstance(caption, str) else "" for caption in captions]


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _analyze_batch(model: Model, settings: CaptionSettings, captions: Sequence[str]) -> list[bytes]:
    from .analyser import load_analyser

    return [analysis.to_bytes() for analysis in load_analyser(model, settings)(captions)]
