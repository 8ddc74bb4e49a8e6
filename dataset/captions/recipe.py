"""All that an analysis depends on besides its caption, so that neither a cache nor a worker can stray."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

from ...common.errors import CutlineError
from ...common.workspace import Workspace, WorkspaceLike
from .model import Model, digest, find_model, read_model
from .settings import CaptionSettings
from .words import stemmer_name

VERSION = "2"

_LIBRARIES = ("spacy", "pystemmer", "py3langid", "ftfy", "beautifulsoup4", "babel")


@dataclass(frozen=True)
class Recipe:
    settings: CaptionSettings
    model: Model
    libraries: tuple[tuple[str, str], ...]  # names and versions
    rules: str  # a hash of the rules' own files, so that no edit to them can leave a stale analysis

    @classmethod
    def of(cls, settings: CaptionSettings | None = None, workspace: WorkspaceLike = ".") -> Self:
        """What this machine would analyse with. A relative model folder starts at `workspace`."""
        settings = settings or CaptionSettings()
        return cls(settings, find_model(settings, Workspace(workspace).root), _libraries(), _rules())

    def versions(self) -> dict[str, str]:
        ours = {"analyser": VERSION, "spacy_model": self.model.label, "stemmer": stemmer_name(self.settings)}
        return ours | dict(self.libraries)

    def cache_file(self, workspace: WorkspaceLike) -> Path:
        said = json.dumps([self.versions(), self.settings.language, self.settings.clean, self.rules])
        return Workspace(workspace).cache / f"captions-{text_key(said)[:16]}.sqlite"

    def local_model(self) -> Model:
        """The same model on this machine, which may be a worker's. Raises unless all else is the same too."""
        _check("Cutline's caption rules", _rules(), self.rules)
        for (library, here), (_, wanted) in zip(_libraries(), self.libraries, strict=True):
            _check(library, here, wanted)
        with suppress(CutlineError):
            if read_model(self.model.folder, self.settings.language) == self.model:
                return self.model
        model = find_model(self.settings)
        _check("the spaCy model", model.label, self.model.label)
        return model


def analyser_versions(
    settings: CaptionSettings | None = None, workspace: WorkspaceLike = "."
) -> dict[str, str]:
    """The versions of all that an analysis depends on. A relative model folder starts at `workspace`."""
    return Recipe.of(settings, workspace).versions()


def text_key(text: str) -> str:
    """The key under which a caption's analysis is cached."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _check(part: str, here: str, wanted: str) -> None:
    if here != wanted:
        raise CutlineError(
            f"a worker has {part} {here}, but this command has {wanted}; install the same on every machine"
        )


@cache
def _libraries() -> tuple[tuple[str, str], ...]:
    return tuple((library, version(library)) for library in _LIBRARIES)


@cache
def _rules() -> str:
    here = Path(__file__).parent
    return digest([*here.glob("*.py"), here / "lexicon.toml", here.parent / "credits.py"])
