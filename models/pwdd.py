"""Sequential point-wise Diverse Density: Yang, Dong and Fotouhi, "Region based image annotation through
multiple-instance learning" (ACM Multimedia 2005).

Figure 2 gives each word w one representative region r* and feature weights a*. Equations 1 and 2 score it:

    P(r | w) = exp(-Σ_k a*_k (r_k - r*_k)²)        P(w | I) ∝ max_{r in I} P(r | w) P(w)
"""

import logging
from collections.abc import Iterator
from typing import ClassVar, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from .base import Grid, Labels, as_counts
from .features.bags import bounds, spread, unpack
from .kernels.density import in_threads
from .kernels.diverse_density import Bags, Concept

BATCH = 32  # photos scored at once
SLOW_REGIONS = 30_000  # from here on, a fit is long enough to tell of its stages
NEVER = -1e30  # log P(w) of a word that no training photo has

log = logging.getLogger(__name__)


class PWDD(BaseEstimator):
    """Learns one region for each word, and scores a photo by its region nearest to that one.

    Parameters
    ----------
    weighted : bool, default=True
        False leaves out steps 3 and 4, which is the paper's "without feature selection".
    weight : float, default=0.35
        The equal feature weight of step 2, on features of unit variance.
    steps : int, default=20
        The most iterations of the gradient search.
    reach : float, default=30.0
        The factor by which that search may raise or lower a weight.
    prior_power : float, default=0.0
        P(word) is proportional to the word's number of photos to this power: 0 is uniform.

    Attributes
    ----------
    representatives_ : ndarray of shape (terms, 2)
        Each word's training photo and region, or -1 for a word that no photo has.
    centres_, weights_ : ndarray of shape (terms, features)
        r* and a*, for features standardised by `mean_` and `scale_`.

    Examples
    --------
    >>> import numpy as np
    >>> from cutline.models import PWDD
    >>> photos = np.random.default_rng(0).normal(size=(3, 10, 30))
    >>> PWDD().fit(photos, np.eye(3)).predict_scores(photos).argmax(axis=1)
    array([0, 1, 2])
    """

    inputs = "segments"
    pretrained = False
    query_parameters: ClassVar[tuple[str, ...]] = ("prior_power",)
    tuning_grid: ClassVar[Grid] = {"prior_power": (0.0, 0.5, 1.0)}

    def __init__(
        self,
        *,
        weighted: bool = True,
        weight: float = 0.35,
        steps: int = 20,
        reach: float = 30.0,
        prior_power: float = 0.0,
    ) -> None:
        self.weighted = weighted
        self.weight = weight
        self.steps = steps
        self.reach = reach
        self.prior_power = prior_power

    def fit(self, regions: np.ndarray, labels: Labels) -> Self:
        """Learn from the training photos.

        Parameters
        ----------
        regions : ndarray of shape (photos, slots, features)
            As `segment_features` gives them, with NaN in empty slots.
        labels : array or sparse matrix of shape (photos, terms)
            How often each term occurs in each photo's annotation.

        Returns
        -------
        self
        """
        self._check_parameters()
        points, present = unpack(regions)
        counts = as_counts(labels, len(present))
        by_word = counts.tocsc()
        sizes = np.diff(by_word.indptr)
        mean, scale = spread(points)
        bags = Bags(((points - mean) / scale).astype(np.float32), bounds(present))
        weights = np.full((len(sizes), len(mean)), float(self.weight))

        level = logging.INFO if len(points) >= SLOW_REGIONS else logging.DEBUG
        log.log(level, "PWDD: comparing %d regions with each other", len(points))
        chosen = bags.densest(counts, weights[0])  # steps 1 and 2
        words = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]  # the slowest first

        def refine(part: slice) -> None:
            for word in words[part]:
                concept = Concept(bags, by_word.indices[by_word.indptr[word] : by_word.indptr[word + 1]])
                weights[word] = self._best_weights(concept, int(chosen[word]))  # step 3
                chosen[word] = concept.densest(weights[word], int(chosen[word]))  # step 4

        if self.weighted:
            log.log(level, "PWDD: searching for the feature weights of %d words", len(words))
            with threadpool_limits(1):  # each word has a thread to itself
                in_threads(refine, len(words), 1)

        seen = sizes[:, None] > 0
        self.mean_, self.scale_, self.photo_counts_, self.weights_ = mean, scale, sizes, weights
        self.representatives_ = np.where(seen, np.argwhere(present)[chosen], -1)
        self.centres_ = np.where(seen, bags.points[chosen].astype(np.float64), 0.0)
        return self

    def predict_scores(self, regions: np.ndarray) -> np.ndarray:
        """Score every term for each photo.

        Parameters
        ----------
        regions : ndarray of shape (photos, slots, features)
            As `segment_features` gives them, with NaN in empty slots.

        Returns
        -------
        ndarray of shape (photos, terms)
            P(word | photo), which may round to 0 or 1. `predict_ranking` does not.
        """
        scores = self._table(regions)
        for batch, joint in self._log_joints(regions):
            scores[batch] = softmax(joint.max(axis=1), axis=1)
        return scores

    def predict_ranking(self, regions: np.ndarray) -> np.ndarray:
        """Score every term for each photo, with no ties from rounding.

        Parameters
        ----------
        regions : ndarray of shape (photos, slots, features)
            As `segment_features` gives them, with NaN in empty slots.

        Returns
        -------
        ndarray of shape (photos, terms)
            The log-odds of `predict_scores`, in the same order along both axes.
        """
        odds = self._table(regions)
        for batch, joint in self._log_joints(regions):
            logs = joint.max(axis=1)
            top = np.arange(len(logs)), logs.argmax(axis=1)
            best, logs[top] = logs[top], NEVER
            others = np.asarray(logsumexp(logs, axis=1))
            logs -= np.logaddexp(best, others)[:, None]  # log P: only the top word's can exceed log 1/2
            logs -= np.log1p(-np.exp(logs))
            logs[top] = best - others
            odds[batch] = logs
        return odds

    def best_regions(self, regions: np.ndarray) -> np.ndarray:
        """Find the region that earns each word its score.

        Parameters
        ----------
        regions : ndarray of shape (photos, slots, features)
            As `segment_features` gives them, with NaN in empty slots.

        Returns
        -------
        ndarray of shape (photos, terms)
            Each region's slot, which is its number in `segment`.
        """
        slots = self._table(regions, np.intp)
        for batch, joint in self._log_joints(regions):
            slots[batch] = joint.argmax(axis=1)
        return slots

    def _best_weights(self, concept: Concept, instance: int) -> np.ndarray:
        """Climb log DD by L-BFGS, in the logarithms of the weights so that they stay positive."""

        def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
            weights = self.weight * np.exp(logs)
            value, gradient = concept.slope(instance, weights)
            return -value, -gradient * weights

        start = np.zeros(concept.candidates.shape[1])
        limits = [(-np.log(self.reach), np.log(self.reach))] * len(start)
        options = {"maxiter": self.steps, "ftol": 1e-5}
        found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=limits, options=options)
        return self.weight * np.exp(found.x)

    def _table(self, regions: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        check_is_fitted(self)
        self._check_parameters()
        return np.empty((len(unpack(regions, len(self.mean_))[1]), len(self.centres_)), dtype)

    def _log_joints(self, regions: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """For each batch of photos, (photos, slots, terms): log P(r | w) P(w), up to a constant."""
        seen = self.photo_counts_ > 0
        log_prior = np.where(seen, self.prior_power * np.log(np.maximum(self.photo_counts_, 1)), NEVER)
        constants = log_prior - (self.weights_ * self.centres_**2).sum(axis=1)
        expanded = np.column_stack([-self.weights_, 2 * self.weights_ * self.centres_, constants]).T
        for start in range(0, len(regions), BATCH):
            batch = slice(start, start + BATCH)
            points = (np.asarray(regions[batch], np.float32) - self.mean_) / self.scale_
            powers = np.concatenate([points**2, points, np.ones((*points.shape[:2], 1))], axis=2)
            joint = (powers.reshape(-1, len(expanded)) @ expanded).reshape(*points.shape[:2], -1)
            joint[np.isnan(points[..., 0])] = -np.inf
            yield batch, joint

    def _check_parameters(self) -> None:
        limits = {"weight": (1e-6, 1e6), "steps": (1, 1e6), "reach": (1, 1e6), "prior_power": (0, 10)}
        for name, (low, high) in limits.items():
            if not low <= getattr(self, name) <= high:
                raise ValueError(f"{name} must be from {low:g} to {high:g}, not {getattr(self, name)!r}")
