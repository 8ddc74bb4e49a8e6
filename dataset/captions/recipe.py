"""All that an analysis depends on besides its caption, so that neither a cache nor a worker can stray."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

from ...common.code import code_digest
from ...common.errors import CutlineError
from ...common.files import file_sha256
from ...common.workspace import Workspace, WorkspaceLike
from .lexicon import LISTS_FILE
from .model import Model, find_model, read_model
from .settings import CaptionSettings
from .words import stemmer_name

VERSION = "3"

_LIBRARIES = ("spacy", "pystemmer", "py3langid", "ftfy", "beautifulsoup4", "babel")


@dataclass(frozen=True)
class Recipe:
    """The settings, and the spaCy model that they name on the command's machine."""

    settings: CaptionSettings
    model: Model

    @classmethod
    def of(cls, settings: CaptionSettings | None = None, workspace: WorkspaceLike = ".") -> Self:
        """What this machine would analyse with. A relative model folder starts at `workspace`."""
        settings = settings or CaptionSettings()
        return cls(settings, find_model(settings, Workspace(workspace).root))

    def versions(self) -> dict[str, str]:
        ours = {"analyser": VERSION, "spacy_model": self.model.label, "stemmer": stemmer_name(self.settings)}
        return ours | {library: version(library) for library in _LIBRARIES}

    def cache_file(self, workspace: WorkspaceLike) -> Path:
        said = json.dumps([self.versions(), self.settings.language, self.settings.clean, _rules()])
        return Workspace(workspace).cache / f"captions-{text_key(said)[:16]}.sqlite"

    def local_model(self) -> Model:
        """The same model on this machine, which may be a worker's with another home folder."""
        with suppress(CutlineError):
            if read_model(self.model.folder, self.settings.language) == self.model:
                return self.model
        model = find_model(self.settings)
        if model.label != self.model.label:
            raise CutlineError(
                f"a worker has the spaCy model {model.label}, but this command has {self.model.label};"
                " install the same on every machine"
            )
        return model


def analyser_versions(
    settings: CaptionSettings | None = None, workspace: WorkspaceLike = "."
) -> dict[str, str]:
    """The versions of all that an analysis depends on. A relative model folder starts at `workspace`."""
    return Recipe.of(settings, workspace).versions()


def text_key(text: str) -> str:
    """The key under which a caption's analysis is cached."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


@cache
def _rules() -> str:
    """A hash of the rules' code and word lists, so that no edit to them can leave a stale analysis."""
    return code_digest(f"{__package__}.analyser") + file_sha256(LISTS_FILE)
