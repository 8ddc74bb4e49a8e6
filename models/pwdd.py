"""Sequential point-wise Diverse Density: Yang, Dong and Fotouhi, "Region based image annotation through
multiple-instance learning" (ACM Multimedia 2005).

Figure 2 gives each word w one representative region r* and feature weights a*. Equations 1 and 2 then score it:

    P(r | w) = exp(-Σ_k a*_k (r_k - r*_k)²)        P(w | I) ∝ max_{r in I} P(r | w) P(w)
"""

from typing import ClassVar, Self

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from .bags import bounds, spread, unpack
from .base import Grid, Labels, as_counts
from .diverse_density import Concept, Instances, log_misses

BATCH = 128


class PWDD(BaseEstimator):
    tuning_grid: ClassVar[Grid] = {"weight": (0.25, 0.5, 1.0)}

    def __init__(
        self, *, weighted: bool = True, weight: float = 0.5, steps: int = 20, reach: float = 10.0
    ) -> None:
        self.weighted = weighted
        self.weight = weight
        self.steps = steps
        self.reach = reach

    def fit(self, regions: np.ndarray, labels: Labels) -> Self:
        """`regions`: (photos, slots, features), NaN in empty slots. `labels`: (photos, terms) counts."""
        points, present = unpack(regions)
        bags = as_counts(labels, len(present)).tocsc()
        self.mean_, self.scale_ = spread(points)
        points = ((points - self.mean_) / self.scale_).astype(np.float32)
        everything, starts = Instances(points), bounds(present)
        equal = np.full(points.shape[1], float(self.weight))

        def learn(word: int) -> tuple[int, np.ndarray]:
            photos = bags.indices[bags.indptr[word] : bags.indptr[word + 1]]  # step 1
            members = np.concatenate([np.arange(starts[photo], starts[photo + 1]) for photo in photos])
            concept = Concept(points, everything, members, bounds(present[photos]))
            best = int(concept.densities(equal, misses[members]).argmax())  # step 2
            if not self.weighted:
                return members[best], equal
            weights = self._search(concept, best, equal)  # step 3
            return members[concept.densest(weights, best)], weights  # step 4

        sizes = np.diff(bags.indptr)
        words = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]  # the slowest first
        with threadpool_limits(1), Parallel(n_jobs=-1, require="sharedmem") as run:
            parts = np.split(points, range(BATCH, len(points), BATCH))
            misses = np.concatenate(run(delayed(log_misses)(part, equal, everything) for part in parts))
            chosen, weights = map(np.array, zip(*run(delayed(learn)(word) for word in words), strict=True))

        self.prior_ = sizes / sizes.sum()
        self.representatives_ = np.full((len(sizes), 2), -1)
        self.representatives_[words] = np.argwhere(present)[chosen]
        self.centres_, self.weights_ = np.zeros((len(sizes), len(equal))), np.tile(equal, (len(sizes), 1))
        self.centres_[words], self.weights_[words] = points[chosen], weights
        return self

    def _search(self, concept: Concept, candidate: int, equal: np.ndarray) -> np.ndarray:
        def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
            weights = equal * np.exp(logs)
            value, gradient = concept.slope(candidate, weights)
            return -value, -gradient * weights

        limits = [(-np.log(self.reach), np.log(self.reach))] * len(equal)
        found = minimize(
            cost,
            np.zeros(len(equal)),
            jac=True,
            method="L-BFGS-B",
            bounds=limits,
            options={"maxiter": self.steps, "ftol": 1e-5},
        )
        return equal * np.exp(found.x)

    def predict_scores(self, regions: np.ndarray) -> np.ndarray:
        return softmax(self._log_joint(regions), axis=1)

    def predict_ranking(self, regions: np.ndarray) -> np.ndarray:
        from scipy.special import log_softmax

        return log_softmax(self._log_joint(regions), axis=1)

    def _log_joint(self, regions: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        points, present = unpack(regions, len(self.mean_))
        points = (points - self.mean_) / self.scale_
        distances = np.square(points) @ self.weights_.T - 2 * points @ (self.weights_ * self.centres_).T
        nearest = np.minimum.reduceat(distances, bounds(present)[:-1]) + (
            self.weights_ * self.centres_**2
        ).sum(1)
        with np.errstate(divide="ignore"):
            return np.log(self.prior_) - nearest
