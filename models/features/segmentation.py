"""Normalized cuts (Shi and Malik, CVPR 1997) on a graph of superpixels.

A cut of a region into A and B costs  cut(A, B) / assoc(A) + cut(A, B) / assoc(B),  where `cut` sums the edges
between the two and `assoc` all the edges of one. Regions are cut in two, the cheapest cut first.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.linalg import eigh
from skimage.segmentation import slic

from .grid import as_rgb, lab_planes

MIN_REGIONS, MAX_REGIONS = 5, 10

PIXELS = 96 * 64  # in a label map, about
SUPERPIXELS = 96
COMPACTNESS = 15.0  # the Lab distance that counts as much as one superpixel's width
COLOUR_SCALE = 12.0  # the Lab distance at which an edge's weight falls to 1 / e
MIN_AREA = 0.015  # of the photo, for a region
MAX_COST = 0.2  # of a cut, once there are MIN_REGIONS regions
# An edge between every two superpixels. A region in separate pieces would have no one second eigenvector, and
# the processor's rounding would choose its cut.
TETHER = 1e-7


class Cut(NamedTuple):
    cost: float
    first: np.ndarray  # superpixels
    second: np.ndarray


def segment(image: np.ndarray) -> np.ndarray:
    """Cut a photo into 5 to 10 regions.

    Parameters
    ----------
    image : ndarray of shape (height, width, 3)
        uint8 RGB.

    Returns
    -------
    ndarray of shape (rows, columns)
        A uint8 map of regions, numbered from the largest. It covers the whole photo with about 6,000 pixels.

    Examples
    --------
    >>> from skimage import data
    >>> from cutline.models import segment
    >>> segment(data.chelsea()).shape
    (64, 96)
    """
    return partition(resized(image)[1])


def resized(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The photo at twice the size of its label map, and at that size."""
    image = as_rgb(image)
    aspect = np.clip(image.shape[1] / image.shape[0], 1 / 4, 4)
    width, height = (8 * round((PIXELS * ratio) ** 0.5 / 8) for ratio in (aspect, 1 / aspect))
    double = Image.fromarray(image).resize((2 * width, 2 * height), Image.Resampling.BILINEAR, reducing_gap=3)
    return np.asarray(double), np.asarray(double.reduce(2))


def partition(small: np.ndarray) -> np.ndarray:
    """The label map of a photo that is already at its working size."""
    lab = lab_planes(small)
    pieces = _superpixels(lab)
    areas = np.bincount(pieces.ravel())
    owners = normalized_cuts(_affinities(lab, pieces, areas), areas / pieces.size)
    return by_size(owners[pieces])


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same regions, numbered from the largest."""
    order = np.argsort(-np.bincount(labels.ravel()), kind="stable")
    return np.argsort(order).astype(np.min_scalar_type(len(order)))[labels]


def normalized_cuts(affinities: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(nodes,): the region of each node. `affinities`: (nodes, nodes), symmetric. `areas` sum to one."""
    owners = np.zeros(len(areas), np.intp)
    cuts = [_best_cut(affinities, areas, np.arange(len(areas)))]  # one for each region
    while True:
        region = min(range(len(cuts)), key=lambda region: cuts[region].cost)
        cost, first, second = cuts[region]
        if cost == np.inf or (len(cuts) >= MIN_REGIONS and cost > MAX_COST):
            return owners
        owners[second] = len(cuts)
        if len(cuts) + 1 == MAX_REGIONS:
            return owners
        cuts[region] = _best_cut(affinities, areas, first)
        cuts.append(_best_cut(affinities, areas, second))


def _best_cut(affinities: np.ndarray, areas: np.ndarray, nodes: np.ndarray) -> Cut:
    """The cheapest threshold on the second eigenvector of (D - W) y = λ D y."""
    if len(nodes) < 2:
        return Cut(np.inf, nodes, nodes)
    edges = affinities[nodes][:, nodes] + TETHER
    degrees = edges.sum(axis=1)
    roots = degrees**-0.5
    second = [len(nodes) - 2] * 2
    _, vector = eigh(edges * roots * roots[:, None], subset_by_index=second, check_finite=False)
    values = vector[:, 0] * roots
    order = np.argsort(values * np.sign(values[nodes.argmin()] or 1), kind="stable")  # its sign is arbitrary

    edges, degrees, nodes = edges[order][:, order], degrees[order], nodes[order]
    inside = edges.cumsum(axis=0).cumsum(axis=1).diagonal()[:-1]  # for each first part, the edges within it
    assoc, area = degrees.cumsum(), areas[nodes].cumsum()
    costs = (assoc[:-1] - inside) * (1 / assoc[:-1] + 1 / (assoc[-1] - assoc[:-1]))
    costs[np.minimum(area[:-1], area[-1] - area[:-1]) < MIN_AREA] += 2  # dearer than any other cut
    best = costs.argmin()
    return Cut(costs[best], nodes[: best + 1], nodes[best + 1 :])


def _superpixels(lab: np.ndarray) -> np.ndarray:
    """(height, width): connected patches of like colour, numbered from zero."""
    span = max(float(np.ptp(lab)), 1.0)  # `slic` first rescales its input to span 0 to 1
    pixels = np.ascontiguousarray(lab.transpose(1, 2, 0))
    return slic(
        pixels, SUPERPIXELS, COMPACTNESS / span, 4, convert2lab=False, min_size_factor=0.25, start_label=0
    )


def _affinities(lab: np.ndarray, pieces: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(superpixels, superpixels): the length of each shared border, times the likeness of the two colours."""
    count = len(areas)
    colours = np.stack([np.bincount(pieces.ravel(), plane.ravel()) / areas for plane in lab], axis=1)
    pairs = [(pieces[:-1] * count + pieces[1:]).ravel(), (pieces[:, :-1] * count + pieces[:, 1:]).ravel()]
    borders = np.bincount(np.concatenate(pairs), minlength=count * count).reshape(count, count)
    borders = borders + borders.T
    np.fill_diagonal(borders, 0)
    rows, columns = np.nonzero(borders)
    distances = np.linalg.norm(colours[rows] - colours[columns], axis=1)
    affinities = np.diag(areas / 64)
    affinities[rows, columns] = borders[rows, columns] * (np.exp(-np.square(distances / COLOUR_SCALE)) + 1e-4)
    return affinities
