"""k-means that gives the same centres on every run, whatever the number of threads."""

import numpy as np


def centres(points: np.ndarray, count: int, *, rounds: int, seed: int = 0) -> np.ndarray:
    """(count, features), or fewer rows if `points` has fewer distinct ones."""
    from sklearn.cluster import KMeans  # slow to import, and a fitted model does not need it
    from threadpoolctl import threadpool_limits

    points = np.unique(points, axis=0)
    means = KMeans(min(count, len(points)), init="random", n_init=1, max_iter=rounds, random_state=seed)  # pyright: ignore[reportArgumentType]
    with threadpool_limits(1):  # threads add up in any order, and k-means would magnify the rounding
        return means.fit(points).cluster_centers_
