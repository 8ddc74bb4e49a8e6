"""Scoring photos for a query: what they show, what their captions say, and what a trained model sees.

Each kind of evidence is counted in standard deviations above the average photo, and they are added.
"""

import difflib
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ....common.errors import CutlineError
from ....models.features.encoder import Encoder
from ...fitting.inputs import PROMPT
from ..saved import SavedModel
from .learning import learned_evidence
from .library import Library
from .queries import Filters, Query
from .table import Table, look_up
from .words import caption_match, file_code, phrase_codes, word_codes, words_of

if TYPE_CHECKING:
    from .terms import TermLookup

# A few words are put in a prompt, less most of what every such prompt says. A sentence is taken as it is.
MOST_PROMPTED_WORDS, EMPTY_WORD, EMPTY_SHARE = 3, "it", 0.8
SENTENCE_LEARNING = 0.5  # the weight of what is learned from captions, against 1 for a few words
CAPTION_MARGIN = 2.0  # by which a caption with all the words lifts its photo above the best that chance gives
MODEL_WEIGHT = 0.7
SCORE_SCALE = 3.0  # standard deviations, in the logistic function that makes a score of the evidence
NEAR_SPELLING = 0.85


class Ranker:
    """Ranks a library. `scores` holds the score that `model` gives each photo for each term, if it joins."""

    def __init__(
        self, library: Library, encoder: Encoder | None, model: SavedModel | None, scores: Table | None
    ) -> None:
        self.library, self.scores = library, scores
        self._encoder, self._model = encoder, model

    def rank(self, query: Query, filters: Filters, like: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """(photos,) twice: scores from 0 to 1, and which photos may be shown. Adds to the query's notes."""
        evidence, passes = np.zeros(len(self.library)), self._passing(filters, query.notes)
        if query.wanted:
            evidence += self._seen(query.wanted, query.notes) + self._said(query.wanted, query.notes)
            if (is_named := self.library.has(file_code(query.wanted))).any():
                query.notes.append(f"Photos whose file has this name come first: {is_named.sum():,}.")
                evidence[is_named] += np.ptp(evidence) + 1
        if like is not None:
            evidence += _standardised(self.library.photos.products(like))
        for phrase in query.excluded:
            passes &= ~self.library.has_all(phrase_codes(phrase))
            evidence -= self._seen(phrase, query.notes).clip(min=0)
        return 0.5 + 0.5 * np.tanh(evidence / (2 * SCORE_SCALE)), passes

    def _passing(self, filters: Filters, notes: list[str]) -> np.ndarray:
        passes, days = np.ones(len(self.library), bool), self.library.days
        for field in ("credit", "source"):
            if text := getattr(filters, field):
                passes &= (is_match := self.library.has_all(phrase_codes(text, field)))
                if not is_match.any():
                    notes.append(f"No photo's {field} has the words '{text}'.")
        if filters.first_day or filters.last_day:
            if undated := np.count_nonzero(passes & (days == 0)):
                notes.append(f"Photos that have no date, and are left out: {undated:,}.")
            passes &= (days >= (filters.first_day or 1)) & (days <= (filters.last_day or days.max()))
        return passes

    def _said(self, text: str, notes: list[str]) -> np.ndarray:
        """The lift from each photo's own caption. It is large only if that has most of the rare words."""
        whole, matches = caption_match(self.library.has, text, self.library.captioned)
        if whole:
            notes.append(f"Photos whose caption or keywords have all the wanted words: {whole:,}.")
        # Of n photos, chance puts the best k about sqrt(2 ln(n / k)) standard deviations above the average.
        return matches * (CAPTION_MARGIN + np.sqrt(2 * np.log(len(matches) / max(whole, 1))))

    def _seen(self, text: str, notes: list[str]) -> np.ndarray:
        """The evidence of each photo's pixels."""
        if not self._encoder:
            return self._by_model_alone(text, notes)
        is_short = len(text.split()) <= MOST_PROMPTED_WORDS
        vector, is_whole = _text_vector(self._encoder, PROMPT.format(text) if is_short else text)
        if not is_whole:
            notes.append("The text is too long for the encoder, so its end is only looked for in captions.")
        if is_short:
            vector = vector - EMPTY_SHARE * _text_vector(self._encoder, PROMPT.format(EMPTY_WORD))[0]
        evidence = _standardised(self.library.photos.products(vector))
        evidence += (1 if is_short else SENTENCE_LEARNING) * learned_evidence(self.library, text, evidence)
        if self.scores and (columns := self._terms.read(text).columns):
            share = min(1, len(columns) / len(text.split()))
            evidence += MODEL_WEIGHT * share * self._by_model(columns)
            notes.append(f"The model {self._saved.path.stem} scored {self._named(columns)}.")
        if is_short:
            notes += self._misspellings(text)
        return evidence

    def _by_model_alone(self, text: str, notes: list[str]) -> np.ndarray:
        columns, passed_over, unknown = self._terms.read(text)
        if (unknown or not columns) and self.library.has(file_code(text)).any():
            return np.zeros(len(self.library))
        for word in unknown:
            if not self.library.has_all(word_codes(word)).any():
                raise CutlineError(
                    f"the model does not know '{word}'; {self._terms.hint(word)}."
                    " With an encoder, from the extra 'neural', any word works"
                )
        if not (columns or unknown):
            raise CutlineError(f"'{text}' has no word to search for")
        if others := passed_over + unknown:
            notes.append(
                f"The model has no term for {', '.join(others)}. Only captions are searched for that."
            )
        return self._by_model(columns) if columns else np.zeros(len(self.library))

    def _by_model(self, columns: list[int]) -> np.ndarray:
        """A photo has to rank well for every term. Ranks, unlike a model's scores, compare across terms."""
        assert self.scores
        logs = np.zeros(len(self.scores))
        for column in columns:
            _, level, sizes = np.unique(
                self.scores.component(column), return_inverse=True, return_counts=True
            )
            logs += np.log(np.cumsum(sizes) / (len(logs) + 1))[level]
        evidence = _standardised(-np.log1p(-np.exp(logs / len(columns))))
        return np.where(self._rows_in_scores < 0, 0, evidence[self._rows_in_scores])

    def _misspellings(self, text: str) -> list[str]:
        """Notes on the words that no caption has, but which are nearly a term of the trained model."""
        terms = self._model.terms if self._model else []
        unseen = (word for word in words_of(text) if not self.library.has_all(word_codes(word)).any())
        near = ((word, difflib.get_close_matches(word, terms, 1, NEAR_SPELLING)) for word in unseen)
        return [
            f"No caption has '{word}'; try {found[0]}."
            for word, found in near
            if found and word_codes(found[0]) != word_codes(word)
        ]

    def _named(self, columns: list[int]) -> str:
        return ", ".join(self._saved.terms[column] for column in columns)

    @property
    def _saved(self) -> SavedModel:
        assert self._model
        return self._model

    @cached_property
    def _rows_in_scores(self) -> np.ndarray:
        assert self.scores
        return look_up(self.scores.keys, self.library.photos.keys)

    @cached_property
    def _terms(self) -> "TermLookup":
        from .terms import TermLookup  # its rules for captions take a while to import

        saved = self._saved
        return TermLookup(
            saved.terms,
            saved.keys,
            stemmed=saved.stemmed,
            settings=saved.caption_settings,
            stop_words=saved.stop_words,
        )


@lru_cache(maxsize=256)  # for the next page of hits
def _text_vector(encoder: Encoder, text: str) -> tuple[np.ndarray, bool]:
    return encoder.embed_query(text)


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(float(values.std()), 1e-6)
