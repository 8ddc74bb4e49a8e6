"""CIDEr-D, BLEU-4 and ROUGE-L against one reference for each photo, as pycocoevalcap defines them.

Each photo gets a row of numbers that can be added up, and the figures are functions of the totals. So any
photos can be left out again without reading a caption twice.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from .queries import ratio

ORDERS = (1, 2, 3, 4)  # of n-grams
CIDER_SCALE = 10
CIDER_SIGMA = 6  # of the Gaussian penalty on a difference in length, in tokens
ROUGE_BETA = 1.2


def overlap_counts(written: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> pd.DataFrame:
    """What each written caption shares with its reference.

    Parameters
    ----------
    written, references : sequence of list of str, each of length n_photos
        Tokens. CIDEr-D weighs an n-gram by how few of these `references` have it.

    Returns
    -------
    pandas.DataFrame of shape (n_photos, 12)
        The photo's ``cider`` and ``rouge_l``, and the counts that BLEU is made of. `overlap_figures` takes
        the sum of any of its rows.

    Examples
    --------
    >>> from cutline.dataset.captions.tokens import tokenize
    >>> references = [tokenize("Two goats graze on a hill."), tokenize("The mayor opens the pier.")]
    >>> counts = overlap_counts([references[0], tokenize("A crowd.")], references)
    >>> counts["cider"].round(3).tolist(), float(overlap_figures(counts.sum())["rouge_l"])
    ([10.0, 0.0], 0.5)
    """
    photos, captions = len(references), [*written, *references]
    lengths = np.fromiter(map(len, captions), np.int64, len(captions))
    columns = {"photos": np.ones(photos, np.int64), "reference_tokens": lengths[photos:]}
    similarity = np.zeros(photos)
    for order, counts in zip(ORDERS, _ngram_counts(captions, lengths), strict=True):
        ours, theirs = counts[:photos], counts[photos:]
        shared = ours.minimum(theirs)
        columns |= {f"written_{order}grams": ours.sum(axis=1), f"right_{order}grams": shared.sum(axis=1)}
        holders = theirs.sign().sum(axis=0)
        weights = np.log(photos / np.maximum(holders, 1)) ** 2
        norms = np.sqrt((ours.power(2) @ weights) * (theirs.power(2) @ weights))
        similarity += ratio(shared.multiply(theirs) @ weights, norms)
    bigrams = np.maximum(lengths - 1, 0)  # which pycocoevalcap takes for the length
    penalty = np.exp(-((bigrams[:photos] - bigrams[photos:]) ** 2) / (2 * CIDER_SIGMA**2))
    common = np.fromiter(map(_longest_common_subsequence, written, references), np.int64, photos)
    rouge = ratio((1 + ROUGE_BETA**2) * common, lengths[:photos] + ROUGE_BETA**2 * lengths[photos:])
    return pd.DataFrame(
        {"cider": CIDER_SCALE * penalty * similarity / len(ORDERS), "rouge_l": rouge} | columns
    )


def overlap_figures(totals: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`cider`, `bleu_4` and `rouge_l` from sums of the rows of `overlap_counts`, of any one shape."""
    precisions = [ratio(totals[f"right_{order}grams"], totals[f"written_{order}grams"]) for order in ORDERS]
    brevity = np.exp(np.minimum(1 - ratio(totals["reference_tokens"], totals["written_1grams"]), 0))
    return {
        "cider": ratio(totals["cider"], totals["photos"]),
        "bleu_4": brevity * np.prod(precisions, axis=0) ** (1 / len(ORDERS)),
        "rouge_l": ratio(totals["rouge_l"], totals["photos"]),
    }


def _ngram_counts(captions: Sequence[Sequence[str]], lengths: np.ndarray) -> Iterator[sparse.csr_array]:
    """(captions, distinct n-grams) for each order. An n-gram is a shorter one and the token after it."""
    tokens, distinct = pd.factorize(np.fromiter(chain.from_iterable(captions), object, lengths.sum()))
    rows, ends = np.repeat(np.arange(len(captions)), lengths), np.cumsum(lengths)
    starts, grams = np.arange(len(tokens)), np.zeros(len(tokens), np.int64)
    for order in ORDERS:
        fits = starts + order <= ends[rows[starts]]
        starts = starts[fits]
        grams, found = pd.factorize(grams[fits] * len(distinct) + tokens[starts + order - 1])
        yield sparse.csr_array((np.ones_like(grams), (rows[starts], grams)), (len(captions), len(found)))


def _longest_common_subsequence(one: Sequence[str], other: Sequence[str]) -> int:
    """Its length. A row of the usual table is the bits of one integer, 0 where the length grows."""
    places: dict[str, int] = {}
    for place, token in enumerate(other):
        places[token] = places.get(token, 0) | 1 << place
    row = full = (1 << len(other)) - 1
    for mask in filter(None, map(places.get, one)):
        matches = row & mask
        row = (row + matches | row - matches) & full
    return len(other) - row.bit_count()
