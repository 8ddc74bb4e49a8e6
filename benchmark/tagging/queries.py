"""From the words of a query to a model's terms, by the rules that made its vocabulary."""

import difflib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...common.errors import CutlineError
from ...dataset.captions import CaptionSettings, fold, stems

MAX_QUERY_WORDS = 32


class TermMatcher:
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

    def columns(self, query: str) -> list[int]:
        """The longest run of words that is a term counts as one. Stop words and dates are passed over."""
        words, found = query.replace(",", " ").split(), []
        if len(words) > MAX_QUERY_WORDS:
            raise CutlineError(f"a query may have {MAX_QUERY_WORDS} words at most")
        while words:
            runs = ((length, self._match(" ".join(words[:length]))) for length in range(len(words), 0, -1))
            length, columns = next(((length, columns) for length, columns in runs if columns), (1, []))
            found += columns or self._parts(words[0])
            words = words[length:]
        if not found:
            raise CutlineError(f"'{query}' has no word to search for")
        return list(dict.fromkeys(found))

    def _stem(self, text: str) -> str:
        return " ".join(stems(text, self._settings))

    def _match(self, text: str) -> list[int]:
        if (column := self._exact.get(text, self._spelled.get(fold(text)))) is not None:
            return [column]
        stem = self._stem(text)
        choices = self._stemmed.get(stem, []) if len(stem.split()) == len(text.split()) else []
        choices = choices or self._last_words.get(fold(text), [])  # a surname, if it is one person's
        return choices if len(choices) == 1 else []

    def _parts(self, word: str) -> list[int]:
        """The terms of a word such as "snow-covered", or none for a stop word. Raises if it is unknown."""
        parts = [] if word.lower() in self._stop_words else stems(word, self._settings)
        if all(part in self._stemmed for part in parts):
            return [self._stemmed[part][0] for part in parts]
        near = difflib.get_close_matches(fold(word), {*self._spelled, *self._last_words}, n=5, cutoff=0.6)
        columns = [
            c
            for key in near
            for c in ([self._spelled[key]] if key in self._spelled else self._last_words[key])
        ]
        hint = ", ".join(dict.fromkeys(self.terms[column] for column in columns[:8]))
        others = f"it knows {len(self.terms):,} terms, such as {', '.join(self.terms[:8])}"
        raise CutlineError(f"the model does not know '{word}'; {f'try {hint}' if hint else others}")
