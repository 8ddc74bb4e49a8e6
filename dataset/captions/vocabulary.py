"""Vocabularies and their counts (Jeon and Manmatha, section 4.2). Only training rows decide anything."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix

from ..metadata.keywords import without_bookkeeping
from .names.spellings import fold, name_key
from .record import Analysis
from .settings import CaptionSettings
from .table import STRINGS, as_table
from .terms import People, TermMatcher, commonest, firm_joins, possible_firms, word_joins
from .words import Words

WORD_VOCABULARIES = ("entire-caption", "first-sentence")
NAME_COLUMNS = {"named-entity": "first_sentence_people", "places": "places", "organisations": "organisations"}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms in the order of their keys, and how often each photo has each."""

    terms: list[str]  # each key's commonest spelling
    keys: list[str]  # stems and `name_key`s, folded names, or keywords in lower case
    counts: csr_matrix  # (photos, terms), int32


@dataclass(frozen=True, eq=False)
class _Tokens:
    """Each photo's list of strings, laid end to end as numbers."""

    strings: list[str]  # distinct
    numbers: np.ndarray  # (tokens,), into `strings`
    starts: np.ndarray  # (photos + 1,), into `numbers`

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        lists = column.combine_chunks()
        encoded, starts = lists.flatten().dictionary_encode(), np.asarray(lists.offsets)
        return cls(encoded.dictionary.to_pylist(), np.asarray(encoded.indices), starts - starts[0])

    def within(self, mask: np.ndarray) -> np.ndarray:
        """The numbers of the photos that `mask` selects."""
        return self.numbers[np.repeat(mask, np.diff(self.starts))]

    def tally(self, mask: np.ndarray) -> Counter[str]:
        """How often the photos that `mask` selects have each string."""
        counts = np.bincount(self.within(mask), minlength=len(self.strings)).tolist()
        return +Counter(dict(zip(self.strings, counts, strict=True)))

    def first(self, counts: np.ndarray) -> Self:
        """Only the first so many of each photo."""
        starts = np.r_[0, counts.cumsum()]
        places = np.arange(starts[-1]) + np.repeat(self.starts[:-1] - starts[:-1], counts)
        return replace(self, numbers=self.numbers[places], starts=starts)

    def mapped(self, change: Callable[[str], str]) -> Self:
        number: dict[str, int] = {}
        changed = np.array([number.setdefault(change(one), len(number)) for one in self.strings], np.int32)
        return replace(self, strings=list(number), numbers=changed[self.numbers])

    def joined(self, others: Mapping[str, str]) -> Self:
        """With each string that is a key of `others` replaced by its value."""
        return self.mapped(lambda one: others.get(one, one))

    def counts(self) -> csr_matrix:
        """(photos, strings): how often each photo has each."""
        parts = np.ones(len(self.numbers), np.int32), self.numbers, self.starts
        counts = csr_matrix(parts, shape=(len(self.starts) - 1, len(self.strings)), copy=True)
        counts.sum_duplicates()
        return counts


def caption_vocabularies(
    analyses: Sequence[Analysis] | pa.Table,
    is_train: ArrayLike,
    min_counts: Mapping[str, int],
    *,
    clean: bool = True,
) -> dict[str, Vocabulary]:
    """The vocabularies of captions: the terms that are frequent in training.

    Parameters
    ----------
    analyses : sequence of Analysis, or a table of them, of length n_photos
    is_train : array-like of bool, of shape (n_photos,)
    min_counts : mapping of str to int
        The occurrences in training that a term needs, for each vocabulary that is wanted:
        "entire-caption", "first-sentence", "named-entity", "places" or "organisations".
    clean : bool, default=True
        The setting of the analyses. Without it, a surname that several people have joins none of them.

    Returns
    -------
    vocabularies : dict of str to Vocabulary

    Examples
    --------
    >>> from cutline.dataset import analyze
    >>> analyses = analyze(["Goats graze in Phnom Penh.", "A goat in Oslo."])
    >>> caption_vocabularies(analyses, [True, False], {"first-sentence": 1})["first-sentence"].terms
    ['Phnom Penh', 'goats', 'graze']
    """
    table: pa.Table = as_table(analyses) if isinstance(analyses, Sequence) else analyses
    mask = _mask(is_train, len(table))
    names = {name: _Tokens.of(table[column]) for name, column in NAME_COLUMNS.items()}
    people = People(_Tokens.of(table["people"]).tally(mask), by_majority=clean)
    stems, words = _Tokens.of(table["stems"]), _Tokens.of(table["words"])
    pairs = _pairs(stems, words, mask)
    places, organisations = names["places"].tally(mask), names["organisations"].tally(mask)
    joined = word_joins(pairs, people, places + organisations)
    candidates = possible_firms(set(stems.strings) - joined.keys(), people, places, organisations)
    firms = firm_joins(candidates, stems.tally(mask))
    joined = {key: firms.get(other, other) for key, other in joined.items()} | firms
    stems = stems.joined(joined)
    shown = commonest({pair: n for pair, n in pairs.items() if pair[0] not in joined})
    shown |= {name_key(name): name for name in people.shown.values()}

    found = {}
    for name in min_counts.keys() & {*WORD_VOCABULARIES, *NAME_COLUMNS}:
        if name in WORD_VOCABULARIES:
            keys, spellings = stems, shown
        elif name == "named-entity":
            keys = names[name].mapped(lambda one: fold(people.spelling(one)))
            spellings = {fold(one): one for one in people.shown.values()}
        else:
            keys = names[name].mapped(fold)
            spellings = commonest(_pairs(keys, names[name], mask))
            if name == "organisations":
                keys = keys.joined(firm_joins(keys.strings, keys.tally(mask)))
        found[name] = _frequent(_counts(table, name, keys), keys.strings, spellings, mask, min_counts[name])
    return {name: found[name] for name in (*WORD_VOCABULARIES, *NAME_COLUMNS) if name in found}


def fixed_vocabulary(
    analyses: Sequence[Analysis] | pa.Table,
    name: str,
    terms: Sequence[str],
    settings: CaptionSettings | None = None,
    keys: Sequence[str] | None = None,
) -> Vocabulary:
    """A vocabulary of captions with these terms, in this order, however rare they are.

    Parameters
    ----------
    analyses : sequence of Analysis, or a table of them, of length n_photos
    name : str
        Which vocabulary, as for `caption_vocabularies`.
    terms : sequence of str, of length n_terms
        Single words, and names of any length. A short name counts for the one term that it fits: "Reed" for
        "Ann Reed". If no term has a capital or a space, a name counts for each of its words.
    settings : CaptionSettings, default=None
        Those of the analyses.
    keys : sequence of str, of length n_terms, default=None
        The terms' keys, if they come from another release.

    Returns
    -------
    vocabulary : Vocabulary

    Examples
    --------
    >>> from cutline.dataset import analyze
    >>> analyses = analyze(["Mr. Reed feeds two goats."])
    >>> fixed_vocabulary(analyses, "entire-caption", ["Ann Reed", "goat", "hen"]).counts.toarray().tolist()
    [[1, 1, 0]]
    """
    table: pa.Table = as_table(analyses) if isinstance(analyses, Sequence) else analyses
    words = Words(settings or CaptionSettings())
    matcher = TermMatcher(
        terms,
        keys,
        words if name in WORD_VOCABULARIES else None,
        has_people=name not in ("places", "organisations"),
    )
    tokens = _Tokens.of(table[NAME_COLUMNS.get(name, "stems")])
    counts = _matched(_counts(table, name, tokens), list(map(matcher.columns, tokens.strings)), len(terms))
    return Vocabulary(list(terms), matcher.keys, counts if name in WORD_VOCABULARIES else _present(counts))


def keyword_vocabulary(
    keyword_lists: Iterable[Iterable[str]], is_train: ArrayLike, min_count: int
) -> Vocabulary:
    """A vocabulary of whole keywords, less desks' bookkeeping. Only case and spacing are ignored."""
    spelled = _keywords(without_bookkeeping(keyword_lists))
    mask, keys = _mask(is_train, len(spelled.starts) - 1), spelled.mapped(_keyword_key)
    return _frequent(keys.counts(), keys.strings, commonest(_pairs(keys, spelled, mask)), mask, min_count)


def fixed_keywords(keyword_lists: Iterable[Iterable[str]], terms: Sequence[str]) -> Vocabulary:
    """A vocabulary of keywords with these terms, in this order, however rare they are."""
    tokens, keys = _keywords(keyword_lists).mapped(_keyword_key), list(map(_keyword_key, terms))
    columns = {key: [column] for column, key in enumerate(keys)}
    return Vocabulary(
        list(terms),
        keys,
        _matched(tokens.counts(), [columns.get(key, []) for key in tokens.strings], len(keys)),
    )


def _keywords(keyword_lists: Iterable[Iterable[str]]) -> _Tokens:
    rows = [[word for word in row if word.strip()] for row in keyword_lists]
    return _Tokens.of(pa.chunked_array([rows], STRINGS)).mapped(lambda word: " ".join(word.split()))


def _keyword_key(word: str) -> str:
    return unicodedata.normalize("NFC", " ".join(word.split())).casefold()


def _counts(table: pa.Table, name: str, keys: _Tokens) -> csr_matrix:
    """(photos, keys). Words are counted; a name is there or not."""
    if name == "first-sentence":
        return keys.first(table["first_sentence_words"].to_numpy()).counts()
    return keys.counts() if name in WORD_VOCABULARIES else _present(keys.counts())


def _present(counts: csr_matrix) -> csr_matrix:
    return csr_matrix(counts.minimum(1))


def _matched(counts: csr_matrix, columns: list[list[int]], terms: int) -> csr_matrix:
    """From counts (photos, strings) and the terms that each string counts for, counts (photos, terms)."""
    starts = np.cumsum([0, *map(len, columns)])
    parts = np.ones(starts[-1], np.int32), np.array(list(chain.from_iterable(columns)), np.int32), starts
    return csr_matrix(counts @ csr_matrix(parts, shape=(len(columns), terms))).sorted_indices()


def _mask(is_train: ArrayLike, rows: int) -> np.ndarray:
    mask = np.asarray(is_train, dtype=bool)
    if mask.shape != (rows,):
        raise ValueError(f"is_train has shape {mask.shape}, for {rows} photos")
    return mask


def _pairs(keys: _Tokens, spellings: _Tokens, mask: np.ndarray) -> dict[tuple[str, str], int]:
    """How often each key has each spelling in training."""
    size = len(spellings.strings)
    pairs, counts = np.unique(keys.within(mask) * np.int64(size) + spellings.within(mask), return_counts=True)
    return {
        (keys.strings[pair // size], spellings.strings[pair % size]): count
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
    }


def _frequent(
    counts: csr_matrix, keys: list[str], spellings: Mapping[str, str], mask: np.ndarray, min_count: int
) -> Vocabulary:
    """The vocabulary of the `keys`, one for each column of `counts`, that are frequent in training."""
    totals = mask.astype(np.int32) @ counts
    columns = sorted(np.flatnonzero(totals >= max(min_count, 1)).tolist(), key=keys.__getitem__)
    kept = [keys[column] for column in columns]
    return Vocabulary([spellings[key] for key in kept], kept, counts[:, columns].sorted_indices())
