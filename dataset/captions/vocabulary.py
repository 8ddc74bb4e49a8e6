"""Vocabularies and their counts (Jeon and Manmatha, section 4.2). Only training rows decide anything."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix

from .names.spellings import FullNames, fold
from .record import Analysis
from .table import STRINGS, as_table


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms in the order of their keys, and how often each photo has each."""

    terms: list[str]  # each key's commonest spelling
    keys: list[str]  # stems, folded names or keywords in lower case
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

    def first(self, counts: np.ndarray) -> Self:
        """Only the first so many of each photo."""
        starts = np.r_[0, counts.cumsum()]
        places = np.arange(starts[-1]) + np.repeat(self.starts[:-1] - starts[:-1], counts)
        return replace(self, numbers=self.numbers[places], starts=starts)

    def mapped(self, change: Callable[[str], str]) -> Self:
        number: dict[str, int] = {}
        changed = np.array([number.setdefault(change(one), len(number)) for one in self.strings], np.int32)
        return replace(self, strings=list(number), numbers=changed[self.numbers])

    def counts(self) -> csr_matrix:
        """(photos, strings): how often each photo has each."""
        parts = np.ones(len(self.numbers), np.int32), self.numbers, self.starts
        counts = csr_matrix(parts, shape=(len(self.starts) - 1, len(self.strings)), copy=True)
        counts.sum_duplicates()
        return counts


def caption_vocabularies(
    analyses: Sequence[Analysis] | pa.Table, is_train: ArrayLike, min_counts: Mapping[str, int]
) -> dict[str, Vocabulary]:
    """The three caption vocabularies: terms that occur at least `min_counts[name]` times in training."""
    table: pa.Table = as_table(analyses) if isinstance(analyses, Sequence) else analyses
    mask = _mask(is_train, len(table))
    stems = _Tokens.of(table["stems"])
    words = _commonest(_pairs(stems, _Tokens.of(table["words"]), mask))
    people, names = _people(table, mask)
    found = {
        "entire-caption": (stems.counts(), stems, words),
        "first-sentence": (stems.first(table["first_sentence_words"].to_numpy()).counts(), stems, words),
        "named-entity": (people.counts().minimum(1), people, names),
    }
    return {
        name: _frequent(counts, keys.strings, spellings, mask, min_counts[name])
        for name, (counts, keys, spellings) in found.items()
    }


def keyword_vocabulary(
    keyword_lists: Iterable[Iterable[str]], is_train: ArrayLike, min_count: int
) -> Vocabulary:
    """A vocabulary of whole keywords, neither stemmed nor stop-listed. Only case and spacing are ignored."""
    rows = [[word for word in row if word.strip()] for row in keyword_lists]
    mask = _mask(is_train, len(rows))
    spelled = _Tokens.of(pa.chunked_array([rows], STRINGS)).mapped(lambda word: " ".join(word.split()))
    keys = spelled.mapped(lambda word: unicodedata.normalize("NFC", word).casefold())
    return _frequent(keys.counts(), keys.strings, _commonest(_pairs(keys, spelled, mask)), mask, min_count)


def _people(table: pa.Table, mask: np.ndarray) -> tuple[_Tokens, dict[str, str]]:
    """Each first sentence's people as keys, and the keys' spellings. A key is its spelling, folded."""
    anywhere, first = _Tokens.of(table["people"]), _Tokens.of(table["first_sentence_people"])
    known = Counter(map(anywhere.strings.__getitem__, anywhere.within(mask).tolist()))
    full_names = FullNames(map(fold, known))
    person = {name: full_names.resolve(fold(name)) for name in {*first.strings, *known}}
    # A surname that joined a full name has no say in how that is spelled.
    shown = _commonest(
        {(person[name], name): n for name, n in known.items() if " " in fold(name) or " " not in person[name]}
    )
    keys = first.mapped(lambda name: fold(shown.get(person[name], person[name])))
    return keys, {fold(spelling): spelling for spelling in shown.values()}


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


def _commonest(counts: Mapping[tuple[str, str], int]) -> dict[str, str]:
    """For each key among the (key, spelling) pairs, its commonest spelling; of equals, the plainest."""

    def preference(pair: tuple[str, str]) -> tuple[int, bool, int, str]:
        spelling = pair[1]
        return counts[pair], not spelling.isupper(), -len(spelling), spelling

    return dict(sorted(counts, key=preference))


def _frequent(
    counts: csr_matrix, keys: list[str], spellings: Mapping[str, str], mask: np.ndarray, min_count: int
) -> Vocabulary:
    """The vocabulary of the `keys`, one for each column of `counts`, that are frequent in training."""
    totals = mask.astype(np.int32) @ counts
    columns = sorted(np.flatnonzero(totals >= max(min_count, 1)).tolist(), key=keys.__getitem__)
    kept = [keys[column] for column in columns]
    return Vocabulary([spellings[key] for key in kept], kept, counts[:, columns].sorted_indices())
