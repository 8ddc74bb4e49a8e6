import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.dataset.images import open_photo
from cutline.models import segment
from cutline.models.features.segmentation import _best_cut, normalized_cuts
from tests.support import photo_bytes


def assert_well_formed(labels):
    sizes = np.bincount(labels.ravel())
    assert 5 <= len(sizes) <= 10
    assert (np.diff(sizes) <= 0).all()
    assert sizes[-1] > 0


@given(
    st.sampled_from([1, 2, 7, 64, 130, 900]),
    st.sampled_from([1, 3, 50, 192, 1500]),
    st.sampled_from(["flat", "noise", "stripes", "dot"]),
    st.integers(0, 255),
)
def test_any_image_has_five_to_ten_regions_sorted_by_size(height, width, kind, seed):
    image = np.full((height, width, 3), seed, np.uint8)
    if kind == "noise":
        image = np.random.default_rng(seed).integers(0, 256, image.shape, np.uint8)
    elif kind == "stripes":
        image[::2] = 255 - seed
    elif kind == "dot":
        image[height // 2, width // 2] = 255 - seed
    labels = segment(image)
    assert_well_formed(labels)
    np.testing.assert_array_equal(labels, segment(image.copy()))


def test_regions_follow_an_objects_outline():
    rows, columns = np.indices((64, 96))
    disc = np.hypot(rows - 30, columns - 60) < 15
    scene = np.where(
        disc[..., None], (200, 40, 40), np.where(rows[..., None] < 36, (90, 150, 230), (40, 120, 40))
    )
    noisy = np.kron(scene, np.ones((4, 4, 1))) + np.random.default_rng(0).normal(0, 6, (256, 384, 3))
    labels = segment(noisy.astype(np.uint8))
    found = labels == labels[30, 60]
    assert (found & disc).sum() / (found | disc).sum() > 0.9
    assert not set(labels[:33, :40].ravel()) & set(labels[39:, :40].ravel())


def test_the_map_keeps_the_photos_shape_whatever_its_size():
    shapes = [
        segment(open_photo(photo_bytes(0, size))).shape for size in [(60, 40), (3000, 2000), (400, 600)]
    ]
    assert shapes == [(64, 96), (64, 96), (96, 64)]


def test_a_cut_is_the_cheapest_of_all_by_shi_and_maliks_formula():
    points = np.random.default_rng(0).normal(size=(9, 2)) + np.repeat([[0, 0], [4, 0]], [4, 5], axis=0)
    edges = np.exp(-np.square(points - points[:, None]).sum(axis=2) / 4)

    def cost(side):
        side = np.array(side)
        cut = edges[side][:, ~side].sum()
        return cut / edges[side].sum() + cut / edges[~side].sum()

    cheapest = min(cost(side) for side in itertools.product([True, False], repeat=9) if 0 < sum(side) < 9)
    cut = _best_cut(edges, np.full(9, 1 / 9), np.arange(9))
    assert cut.cost == pytest.approx(cheapest, abs=1e-5)
    assert cut.cost == pytest.approx(cost(np.isin(np.arange(9), cut.first)), abs=1e-5)


def test_rounding_does_not_choose_the_cut_of_a_region_in_separate_pieces():
    pieces, random = np.repeat(np.arange(4), [3, 5, 8, 9]), np.random.default_rng(0)
    edges = (pieces == pieces[:, None]) * random.uniform(1, 9, (25, 25))
    cuts = set()
    for _ in range(20):
        rounded = edges * (1 + 1e-7 * random.normal(size=edges.shape))
        cuts.add(frozenset(_best_cut(rounded + rounded.T, np.full(25, 1 / 25), np.arange(25)).first))
    assert len(cuts) == 1


@pytest.mark.parametrize(("groups", "regions"), [(2, 5), (7, 7), (12, 10)])
def test_cutting_stops_when_cuts_get_dear(groups, regions):
    group = np.repeat(np.arange(groups), 4)
    owners = normalized_cuts(np.where(group == group[:, None], 1, 1e-4), np.full(len(group), 1 / len(group)))
    assert len(set(owners)) == regions
    assert len(set(zip(owners, group, strict=True))) == max(groups, regions)


@pytest.mark.parametrize(
    "image", [np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)]
)
def test_other_arrays_are_refused(image):
    with pytest.raises(ValueError, match="uint8 RGB"):
        segment(image)
