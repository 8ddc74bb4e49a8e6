"""From the words of a query to a model's terms, by the rules that made its vocabulary."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....dataset.captions import CaptionSettings, fold, stems

LONGEST_TERM = 8  # words


class Matched(NamedTuple):
    columns: list[int]
    passed_over: list[str]  # stop words and dates
    unknown: list[str]


class TermLookup:
    """A vocabulary that can be asked for the columns of a query's words."""

    def __init__(
        self,
        terms: Sequence[str],
        keys: Sequence[str],
        *,
        stemmed: bool,
        settings: dict[str, Any],
        stop_words: Sequence[str],
    ) -> None:
        self.terms = terms
        self._settings = CaptionSettings(**settings)
        self._stop_words = set(stop_words)
        self._exact = {term: column for column, term in enumerate(terms)}  # Turkey is not turkey
        self._spelled = {fold(term): column for column, term in enumerate(terms)}
        self._stemmed: dict[str, list[int]] = defaultdict(list)
        self._last_words: dict[str, list[int]] = defaultdict(list)
        for column, (term, key) in enumerate(zip(terms, keys, strict=True)):
            self._stemmed[key if stemmed else self._stem(term)].append(column)
            self._last_words[fold(term).rpartition(" ")[2]].append(column)

    def read(self, query: str) -> Matched:
        """The longest run of words that is a term counts as one."""
        words, found = query.replace(",", " ").replace('"', " ").split(), Matched([], [], [])
        while words:
            lengths = range(min(len(words), LONGEST_TERM), 0, -1)
            runs = ((length, self._match(" ".join(words[:length]))) for length in lengths)
            length, columns = next(((length, columns) for length, columns in runs if columns), (1, []))
            if columns := columns or self._parts(words[0]):
                found.columns.extend(column for column in columns if column not in found.columns)
            else:
                (found.unknown if columns is None else found.passed_over).append(words[0])
            words = words[length:]
        return found

    def hint(self, word: str) -> str:
        """What to try in place of an unknown word."""
        near = difflib.get_close_matches(fold(word), {*self._spelled, *self._last_words}, n=5, cutoff=0.6)
        columns = [
            column
            for key in near
            for column in ([self._spelled[key]] if key in self._spelled else self._last_words[key])
        ]
        hint = ", ".join(dict.fromkeys(self.terms[column] for column in columns[:8]))
        others = f"it knows {len(self.terms):,} terms, such as {', '.join(self.terms[:8])}"
        return f"try {hint}" if hint else others

    def _stem(self, text: str) -> str:
        return " ".join(stems(text, self._settings))

    def _match(self, text: str) -> list[int]:
        if (column := self._exact.get(text, self._spelled.get(fold(text)))) is not None:
            return [column]
        stem = self._stem(text)
        choices = self._stemmed.get(stem, []) if len(stem.split()) == len(text.split()) else []
        choices = choices or self._last_words.get(fold(text), [])  # a surname, if it is one person's
        return choices if len(choices) == 1 else []

    def _parts(self, word: str) -> list[int] | None:
        """The terms of a word such as "snow-covered": none for a stop word, and None if it is unknown."""
        parts = [] if word.lower() in self._stop_words else stems(word, self._settings)
        is_known = all(part in self._stemmed for part in parts)
        return [self._stemmed[part][0] for part in parts] if is_known else None
