"""The terms that `vocabulary_from` names: another release's, or a list."""

import csv
import re
from pathlib import Path

from ....common.errors import CutlineError
from ....common.text import as_text, encoding_of
from ....common.workspace import Workspace
from ..manifest import VOCABULARIES, FixedTerms
from ..release import Release, load

MAX_LIST_BYTES = 1_000_000  # the manifest holds the terms, once for each vocabulary
MAX_TERM_CHARACTERS = 200

_NO_ENTRY = re.compile(r"# |```|sep=.?$")  # a comment, a Markdown fence, or a spreadsheet's first line
_NO_TERM = re.compile(r"[\x00-\x1f;{]")


def fixed_terms(workspace: Workspace, origin: str | None) -> dict[str, FixedTerms]:
    """By vocabulary, the terms of a release (a name or a folder) or a file. No terms leave one out."""
    if origin is None:
        return {}
    places = (workspace.releases / origin, workspace.root / Path(origin).expanduser(), Path(origin))
    path = next(filter(Path.exists, places), None)
    if path and path.is_file():
        listed = FixedTerms(terms=_read_list(path))
        return dict.fromkeys([path.stem] if path.stem in VOCABULARIES else VOCABULARIES, listed)
    if not path and not (workspace.thinned / origin).exists():
        raise CutlineError(f"there is no release or file '{origin}' to take the vocabulary from")
    release = Release(path, workspace) if path else load(workspace, origin)
    return {
        name: FixedTerms(terms=release.vocabulary(name), keys=release.keys(name))
        if name in release.vocabularies
        else FixedTerms(terms=[])
        for name in VOCABULARIES
    }


def _read_list(path: Path) -> list[str]:
    """A term on each line. Of terms that differ only in case, the first stays."""
    if path.stat().st_size > MAX_LIST_BYTES:
        raise CutlineError(f"{path} is larger than a list of terms may be ({MAX_LIST_BYTES:,} bytes)")
    terms: dict[str, str] = {}
    lines = path.read_text(encoding_of(path), errors="replace").replace("\ufeff", "").splitlines()
    for number, line in enumerate(lines, 1):
        if _NO_ENTRY.match(line := line.strip().rstrip(",;\t")):
            continue
        if len(line) > MAX_TERM_CHARACTERS or _NO_TERM.search(line):
            raise CutlineError(f"line {number} of {path} is not a term; give plain text, a term on each line")
        if path.suffix.lower() == ".csv" and len(next(csv.reader([line]))) > 1:
            raise CutlineError(f"line {number} of {path} has several columns; give one, of terms")
        if term := as_text(line).strip('"'):
            terms.setdefault(term.casefold(), term)
    if not terms:
        raise CutlineError(f"{path} lists no terms")
    return list(terms.values())
