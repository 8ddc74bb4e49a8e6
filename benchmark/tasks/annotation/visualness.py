"""How well a word can be told from a photo, judged on the training split alone.

Each training photo is annotated by a CRM from the photos of *other stories*. A word is visual if its photos
then rank high for it, on enough separate days that neither chance nor one story can explain it.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from ....common.progress import task
from ....models import CRM
from ....models.kernels.density import normalise

MOST_QUERIES = 6000
BATCH_PHOTOS = 250
BANDWIDTH = 4.0  # wide, so that a photo's rank for a word rests on many others

SAME_STORY_DAYS = 2
RUNNING_STORY_DAYS = 14
RUNNING_STORY_COSINE = 0.4
MIN_OCCASIONS = 3


class RelatedPhotos:
    """Which photos may be of one story: those of one page, of neighbouring days, or alike in caption."""

    def __init__(self, photos: pd.DataFrame) -> None:
        own = "photo " + photos["sha256"]
        self.pages = pd.factorize(photos["page_url"].mask(photos["page_url"] == "", own))[0]
        since_1970 = photos["published"] - pd.Timestamp(0, tz="UTC")
        self.days = since_1970.dt.days.to_numpy(np.float32, na_value=np.nan)
        # An occasion is a day or, for photos without one, a page.
        self.occasions = pd.factorize(np.where(np.isnan(self.days), 1e6 + self.pages, self.days))[0]
        captions = photos["clean_caption"].tolist()
        self.captions = None
        if any(map(TfidfVectorizer().build_analyzer(), captions)):
            self.captions = sparse.csr_array(TfidfVectorizer().fit_transform(captions), dtype=np.float32)

    def shared(self, rows: np.ndarray) -> np.ndarray:
        """(rows, photos): whether each pair may be of one story. A photo is of its own."""
        apart = abs(self.days[rows, None] - self.days)
        same = (self.pages[rows, None] == self.pages) | (apart <= SAME_STORY_DAYS)
        if self.captions is not None:
            alike = (self.captions @ self.captions[rows].toarray().T).T >= RUNNING_STORY_COSINE
            same |= alike & ~(apart > RUNNING_STORY_DAYS)
        return same


def visualness(
    regions: np.ndarray, labels: Mapping[str, sparse.csr_array], photos: pd.DataFrame
) -> dict[str, np.ndarray]:
    """Each vocabulary's (terms,) scores, from 0 (no evidence) to 1. Give it the training split.

    A score is 2 (AUC - 0.5), less a standard error. Each occasion counts once, however many photos it has.
    """
    stories = RelatedPhotos(photos)
    queries = np.sort(np.random.default_rng(0).permutation(len(regions))[:MOST_QUERIES])
    model = CRM(bandwidth=BANDWIDTH).fit(regions, next(iter(labels.values())))
    by_words = {name: model.with_words(matrix) for name, matrix in labels.items()}
    rankings: dict[str, list[np.ndarray]] = {name: [] for name in labels}
    judged = []
    with task("Scoring visualness", len(queries)) as advance:
        for batch in np.split(queries, range(BATCH_PHOTOS, len(queries), BATCH_PHOTOS)):
            shared = stories.shared(batch)
            usable = ~shared.all(axis=1)
            if usable.any():
                logs = np.where(shared[usable], -np.inf, model.similarity(regions[batch[usable]]))
                normalise(logs)
                judged.append(batch[usable])
                for name, variant in by_words.items():
                    rankings[name].append(variant.ranking_from(logs).T.astype(np.float32))
            advance(len(batch))
    if not judged:
        return {name: np.zeros_like(matrix.sum(axis=0), float) for name, matrix in labels.items()}
    rows = np.concatenate(judged)
    return {
        name: _scores(np.hstack(rankings.pop(name)), labels[name][rows], stories.occasions[rows])
        for name in labels
    }


def _scores(ranking: np.ndarray, truth: sparse.csr_array, occasions: np.ndarray) -> np.ndarray:
    """`ranking`: (terms, photos). `truth`: (photos, terms)."""
    by_word = truth.tocsc()
    scores = np.zeros(len(ranking))
    for term, values in enumerate(ranking):
        having = by_word.indices[by_word.indptr[term] : by_word.indptr[term + 1]]
        _, occasion, sizes = np.unique(occasions[having], return_inverse=True, return_counts=True)
        others = np.sort(np.delete(values, having))
        if len(sizes) >= MIN_OCCASIONS and len(others):
            beaten = sum(others.searchsorted(values[having], side) for side in ("left", "right"))
            auc = (np.bincount(occasion, beaten / (2 * len(others))) / sizes).mean()
            error = (12 * len(sizes)) ** -0.5  # a uniform rank has variance 1/12
            scores[term] = max(2 * (auc - 0.5 - error), 0)
    return scores
