"""The photos that the web app lists, a page at a time, and the filters that narrow them."""

import json
import re
import sqlite3
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ...common.errors import CutlineError
from ..captions import fold
from .store import IN_LIST, Archive

MAX_FILTER_WORDS = 32

_COLUMNS = "row, sha256, caption, credit, published, page_url, source, file_name, keywords"
_TEXT = "caption || ' ' || keywords || ' ' || file_name"
_CHUNK = 10_000
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each of their letters counts as a word.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Filter:
    """What a sighting must have. Each of `words` begins a word of its caption, keywords or file name."""

    words: str = ""
    credit: str = ""  # words of the credit, likewise
    source: str = ""
    since: date | None = None
    until: date | None = None


class Browser:
    """Filters an archive as it is at each call. Any thread may use it.

    Its full-text index is in memory, so that a caption which is taken down leaves no copy on disk.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._words = sqlite3.connect(":memory:", check_same_thread=False)
        self._words.execute(
            "CREATE VIRTUAL TABLE words USING fts5(text, credit, content='', columnsize=0,"
            " tokenize=\"unicode61 categories 'L* N* M*'\")"
        )
        self._indexed = 0  # the last row in `words`
        self._last: tuple[object, list[int]] = None, []

    def rows(self, archive: Archive, wanted: Filter) -> list[int]:
        """For each photo that fits, the row of its latest sighting that does. The latest come first."""
        key, (last_key, rows) = (wanted, version_of(archive)), self._last
        if key != last_key:  # paging asks for the same again
            self._last = key, (rows := self._select(archive, wanted))
        return rows

    def update(self, archive: Archive) -> None:
        """Index the words of the sightings that are new."""
        query = f"SELECT row, {_TEXT}, credit FROM sightings WHERE row > ? ORDER BY row LIMIT {_CHUNK}"
        with self._lock:
            while rows := archive.run(query, self._indexed).fetchall():
                folded = ((row, _folded(text), _folded(credit)) for row, text, credit in rows)
                with self._words:
                    self._words.executemany(
                        "INSERT INTO words (rowid, text, credit) VALUES (?, ?, ?)", folded
                    )
                self._indexed = rows[-1][0]

    def _select(self, archive: Archive, wanted: Filter) -> list[int]:
        conditions = {
            f"row {IN_LIST}": self._matching(archive, wanted),
            "source = ?": wanted.source,
            "substr(published, 1, 10) >= ?": wanted.since and wanted.since.isoformat(),
            "substr(published, 1, 10) <= ?": wanted.until and wanted.until.isoformat(),
        }
        given = {condition: value for condition, value in conditions.items() if value}
        # The range has SQLite read the table in its order, and not at random by the index of identities.
        where = " AND ".join([f"row BETWEEN 0 AND {archive.cutoff()}", *given])
        latest = f"SELECT max(row) AS row FROM current_sightings WHERE {where}"
        query = f"SELECT json_group_array(row) FROM ({latest} GROUP BY substr(sha256, 1, 16))"
        return sorted(json.loads(archive.run(query, *given.values()).fetchone()[0]), reverse=True)

    def _matching(self, archive: Archive, wanted: Filter) -> str:
        """The rows that have the filter's words, as a JSON list, or '' if it has none."""
        asked = {"text": wanted.words, "credit": wanted.credit}
        words = [(column, word) for column, text in asked.items() for word in text.replace(",", " ").split()]
        if len(words) > MAX_FILTER_WORDS:
            raise CutlineError(f"a filter may have {MAX_FILTER_WORDS} words at most")
        if not words:
            return ""
        # Quoted, so that nothing in them is read as an operator.
        quoted = ((column, _folded(word).replace('"', " ").replace("\0", " ")) for column, word in words)
        phrases = [f'{column}: "{word}"*' for column, word in quoted if any(map(str.isalnum, word))]
        if not phrases:
            return "[]"
        self.update(archive)
        with self._lock:
            query = "SELECT json_group_array(rowid) FROM words WHERE words MATCH ?"
            return self._words.execute(query, (" AND ".join(phrases),)).fetchone()[0]


def version_of(archive: Archive) -> tuple[int, ...]:
    """Changes whenever a sighting comes, is replaced, is withheld or is taken down."""
    sizes = archive.run("SELECT (SELECT count(*) FROM sightings), count(*) FROM withheld").fetchone()
    return archive.cutoff(), *sizes


def sightings_at(archive: Archive, rows: Sequence[int]) -> list[sqlite3.Row]:
    """The sightings with these numbers, latest first."""
    query = f"SELECT {_COLUMNS} FROM current_sightings WHERE row {IN_LIST} ORDER BY row DESC"
    return archive.records(query, list(rows))


def sightings_of(archive: Archive, sha256: str) -> list[sqlite3.Row]:
    """A photo's sightings, latest first. It has none if it is withheld or was taken down."""
    query = f"SELECT {_COLUMNS} FROM current_sightings WHERE sha256 = ? ORDER BY row DESC"
    return archive.records(query, sha256)


def source_names(archive: Archive) -> list[str]:
    """The sources that have given a photo."""
    return sorted(archive.values("SELECT DISTINCT source FROM sightings"))


def has_photos(archive: Archive) -> bool:
    return bool(archive.run("SELECT 1 FROM current_sightings").fetchone())


def _folded(text: str) -> str:
    """The index ignores case by itself, so most captions need no slow folding."""
    return text.replace("'", "") if text.isascii() else _UNSPACED.sub(r" \g<0> ", fold(text))
