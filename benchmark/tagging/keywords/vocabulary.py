"""The terms that `train` learns unless it is given a vocabulary: a desk's words and names together."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import sparse

from ....dataset.captions import Analysis, Vocabulary, caption_vocabularies, fold, name_key
from ...tasks.annotation.categories import OF_WORDS

RARE_WORD_COUNT = 3
MOST_RARE_WORDS = 1000


def usual(vocabularies: Mapping[str, Vocabulary]) -> str:
    """A desk's own keywords, unless far more photos have a caption."""
    sizes = {name: np.count_nonzero(each.counts.getnnz(axis=1)) for name, each in vocabularies.items()}
    enough = [name for name, size in sizes.items() if 2 * size >= max(sizes.values())]
    return next((name for name in OF_WORDS if name in enough), enough[0])


def with_names(base: str, vocabularies: Mapping[str, Vocabulary]) -> Vocabulary:
    """The words of `base`, then the people, places and organisations."""
    names = [
        Vocabulary(each.terms, list(map(name_key, each.terms)), each.counts)
        for name, each in vocabularies.items()
        if name not in OF_WORDS
    ]
    identity = fold if base == "keywords" else str  # in captions, Turkey is no bird
    return joined([vocabularies[base], *names], list(vocabularies.values()), identity)


def rare_words(said: Sequence[Analysis], known: Vocabulary) -> Vocabulary:
    """The commonest plain words of whole captions that `known` lacks."""
    name, everything = "entire-caption", np.ones(len(said), bool)
    found, keys = caption_vocabularies(said, everything, {name: RARE_WORD_COUNT})[name], set(known.keys)
    commonest = np.argsort(-found.counts.getnnz(axis=0), kind="stable")
    new = [column for column in commonest if found.keys[column] not in keys and found.terms[column].islower()]
    return only(found, sorted(new[:MOST_RARE_WORDS]))


def only(vocabulary: Vocabulary, columns: "Sequence[int] | np.ndarray") -> Vocabulary:
    terms, keys = ([each[column] for column in columns] for each in (vocabulary.terms, vocabulary.keys))
    return Vocabulary(terms, keys, vocabulary.counts[:, columns])


def joined(
    parts: Sequence[Vocabulary], witnesses: Sequence[Vocabulary], identity: Callable[[str], str] = str
) -> Vocabulary:
    """Each term of the `parts` once. A photo has a term if it has it in any of the `witnesses`."""
    first: dict[str, tuple[str, str]] = {}
    for part in parts:
        for term, key in zip(part.terms, part.keys, strict=True):
            first.setdefault(identity(term), (term, key))
    columns = {name: column for column, name in enumerate(first)}
    counts = sparse.csr_matrix((len(parts[0].counts.indptr) - 1, len(columns)), dtype=np.int32)
    for each in witnesses:
        places = np.array([columns.get(identity(term), -1) for term in each.terms], int)
        known = np.flatnonzero(places >= 0)
        moves = sparse.csr_matrix((np.ones_like(known), (known, places[known])), (len(places), len(columns)))
        counts = sparse.csr_matrix(counts.maximum(each.counts @ moves))
    return Vocabulary([term for term, _ in first.values()], [key for _, key in first.values()], counts)
