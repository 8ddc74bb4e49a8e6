"""Vocabularies and their counts (Jeon and Manmatha, section 4.2). Only training rows decide anything."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, repeat

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix

from .analysis import Analysis
from .names import FullNames, fold


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms in the order of their keys, and how often each photo has each."""

    terms: list[str]  # each key's commonest spelling
    keys: list[str]  # stems, folded names or keywords in lower case
    counts: csr_matrix  # (photos, terms), int32


def caption_vocabularies(
    analyses: Sequence[Analysis], is_train: ArrayLike, min_counts: Mapping[str, int]
) -> dict[str, Vocabulary]:
    """The three caption vocabularies: terms that occur at least `min_counts[name]` times in training."""
    mask = _mask(is_train, len(analyses))
    training = list(compress(analyses, mask))
    words = _commonest(chain.from_iterable(zip(one.stems, one.words, strict=True) for one in training))
    rows_and_spellings = {
        "entire-caption": ([one.stems for one in analyses], words),
        "first-sentence": ([one.stems[: one.first_sentence_words] for one in analyses], words),
        "named-entity": _people(analyses, training),
    }
    return {
        name: _count(rows, mask, min_counts[name], spellings)
        for name, (rows, spellings) in rows_and_spellings.items()
    }


def keyword_vocabulary(
    keyword_lists: Iterable[Iterable[str]], is_train: ArrayLike, min_count: int
) -> Vocabulary:
    """A vocabulary of whole keywords, neither stemmed nor stop-listed. Only case and spacing are ignored."""
    spelled = [[" ".join(word.split()) for word in row if word.strip()] for row in keyword_lists]
    rows = [[unicodedata.normalize("NFC", word).casefold() for word in row] for row in spelled]
    mask = _mask(is_train, len(rows))
    spellings = _commonest(chain.from_iterable(compress(map(zip, rows, spelled), mask)))
    return _count(rows, mask, min_count, spellings)


def _people(analyses: Sequence[Analysis], training: list[Analysis]) -> tuple[list[list[str]], dict[str, str]]:
    """Each first sentence's people as keys, and the keys' spellings. A key is its spelling, folded."""
    known = [name for one in training for name in one.people]
    full_names = FullNames(map(fold, known))
    names = {name for one in analyses for name in one.first_sentence_people}.union(known)
    person = {name: full_names.resolve(fold(name)) for name in names}
    # A surname that joined a full name has no say in how that is spelled.
    shown = _commonest((person[name], name) for name in known if " " in fold(name) or " " not in person[name])
    key = {name: fold(shown.get(full, full)) for name, full in person.items()}
    rows = [list({key[name] for name in one.first_sentence_people}) for one in analyses]
    return rows, {fold(spelling): spelling for spelling in shown.values()}


def _mask(is_train: ArrayLike, rows: int) -> list[bool]:
    mask = np.asarray(is_train, dtype=bool)
    if mask.shape != (rows,):
        raise ValueError(f"is_train has shape {mask.shape}, for {rows} photos")
    return mask.tolist()


def _commonest(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each key among the (key, spelling) pairs, its commonest spelling; of equals, the plainest."""

    def preference(item: tuple[tuple[str, str], int]) -> tuple[int, bool, int, str]:
        (_, spelling), count = item
        return count, not spelling.isupper(), -len(spelling), spelling

    return dict(pair for pair, _ in sorted(Counter(pairs).items(), key=preference))


def _count(
    rows: Sequence[Sequence[str]], mask: list[bool], min_count: int, spellings: Mapping[str, str]
) -> Vocabulary:
    totals = Counter(chain.from_iterable(compress(rows, mask)))
    keys = sorted(key for key, total in totals.items() if total >= min_count)
    column = {key: index for index, key in enumerate(keys)}
    columns = np.fromiter(map(column.get, chain.from_iterable(rows), repeat(-1)), np.int32)
    photos = np.repeat(np.arange(len(rows), dtype=np.int32), [len(row) for row in rows])
    kept = columns >= 0
    ones = np.ones(kept.sum(), np.int32)
    counts = csr_matrix((ones, (photos[kept], columns[kept])), shape=(len(rows), len(keys)))
    return Vocabulary([spellings[key] for key in keys], keys, counts)
