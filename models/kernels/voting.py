"""Jeon and Manmatha's section 3.2: training photos get a vote for each value near one of the query's."""

from typing import NamedTuple

import numpy as np

from .checks import check_array, check_range


class SortedLists(NamedTuple):
    values: np.ndarray  # (features, all training regions): each feature's values, in order
    owners: np.ndarray  # the photo that each is from

    def check(self, photos: int, regions: int, features: int) -> None:
        """Raise ValueError unless it can name only training photos that exist."""
        check_array(self.values, "sorted list", np.float32, features, photos * regions)
        check_array(self.owners, "sorted list", np.int32, features, photos * regions)
        check_range(self.owners, "sorted lists' photos", 0, photos - 1)


def sorted_lists(regions: np.ndarray) -> SortedLists:
    """`regions`: (photos, regions, features)."""
    columns = np.ascontiguousarray(regions.reshape(-1, regions.shape[2]).T)
    order = np.argsort(columns, axis=1, kind="stable")
    return SortedLists(
        np.take_along_axis(columns, order, axis=1), (order // regions.shape[1]).astype(np.int32)
    )


def most_voted(query: np.ndarray, lists: SortedLists, window: int, top: int) -> np.ndarray:
    """The `top` training photos for one photo's (regions, features). Of equals, the earlier photo wins."""
    values, owners = lists
    features, length = values.shape
    window = min(window, length)
    rows = np.arange(features)[:, None]
    wanted = query.T
    above = np.array([column.searchsorted(own) for column, own in zip(values, wanted, strict=True)])
    below, above = np.maximum(above - 1, 0), np.minimum(above, length - 1)
    closest = np.where(wanted - values[rows, below] < values[rows, above] - wanted, below, above)
    starts = np.clip(closest - window // 2, 0, length - window)
    voters = np.lib.stride_tricks.sliding_window_view(owners, window, axis=1)[rows, starts]
    photos = length // len(query)
    order = np.arange(photos) - np.bincount(voters.ravel(), minlength=photos) * photos
    return np.argpartition(order, min(top, photos) - 1)[:top]
