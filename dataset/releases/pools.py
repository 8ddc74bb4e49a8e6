"""The photos among which a caption has to find its own. Their number is fixed, so that releases compare."""

import hashlib

import pandas as pd

POOL_PHOTOS = 1000


def draw_pool(photos: pd.DataFrame, seed: int = 0, size: int = POOL_PHOTOS) -> pd.DataFrame:
    """Draw a pool from some rows of `Release.photos`, such as its test split.

    Stories are taken whole, so that a photo meets the others of its story however large the split is. They
    are taken in the order of a hash, so that releases that overlap draw mostly the same photos.

    Parameters
    ----------
    photos : DataFrame
        With the columns ``story`` and ``clean_caption``. Those without a caption are left out.
    seed : int, default=0
    size : int, default=1000

    Returns
    -------
    DataFrame
        `size` rows, or all if there are fewer, in their first order and with their first index.

    Examples
    --------
    >>> pool = draw_pool(release.photos.query("split == 'test'"))  # doctest: +SKIP
    """
    photos = photos[photos["clean_caption"].str.strip() != ""]
    lots = photos["story"].map(lambda story: hashlib.sha256(f"{seed} {story}".encode()).hexdigest())
    return photos[lots.rank(method="first") <= size]
