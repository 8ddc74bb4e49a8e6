"""Captions as queries: without people's names, and against a model that knows only words."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

NOBODY = "someone"
PRIOR_WEIGHT = 0.5  # of Jelinek and Mercer's smoothing, so that no one word rules a photo out


def masked(caption: str, people: Sequence[str]) -> str:
    """The caption with NOBODY for each of these names, and for each capitalised part of one."""
    parts = {
        *people,
        *(part for name in people for part in name.split() if part[0].isupper() and part[1:].strip(".")),
    }
    name = rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(parts, key=len, reverse=True)))})(?!\w)"
    return re.sub(rf"{name}(?: {name})*", NOBODY, caption) if parts else caption


def without_names(
    words: sparse.csr_array, terms: Sequence[str], people: Sequence[Sequence[str]]
) -> sparse.csr_array:
    """(captions, terms) counts, less the terms that share a word with the names of a caption's people."""
    parts = [set(" ".join(names).casefold().split()) for names in people]
    entries = words.tocoo()
    kept = [
        parts[row].isdisjoint(terms[int(term)].casefold().split())
        for row, term in zip(*entries.coords, strict=True)
    ]
    return sparse.csr_array((entries.data * np.array(kept, bool), entries.coords), shape=words.shape)


def query_likelihood(scores: np.ndarray, words: sparse.csr_array, prior: np.ndarray) -> np.ndarray:
    """(photos, captions) log P(caption | photo) / P(caption), from (photos, terms) scores.

    `words` is (captions, terms) counts, and `prior` is (terms,) counts in training. Dividing by P(caption)
    changes no caption's ranking of photos, and keeps a photo from preferring short and common captions.
    Scores count as probabilities when scaled to sum to 1: negative ones as 0, or
    as logarithms if none is above 0.
    """
    scores = np.exp(scores, dtype=float) if (scores <= 0).all() else np.clip(scores, 0, 1e300, dtype=float)
    seen = np.flatnonzero(prior)
    shares = scores[:, seen] / np.maximum(scores[:, seen].sum(axis=1, keepdims=True), 1e-300)
    logs = np.log((1 - PRIOR_WEIGHT) * shares / (prior[seen] / prior.sum()) + PRIOR_WEIGHT)
    return (words[:, seen] @ logs.T).T.round(9)  # so that rounding breaks no tie
