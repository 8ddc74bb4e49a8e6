import numpy as np
import pytest
from skimage.color import rgb2lab

from cutline.dataset.images import open_photo
from cutline.models import segment, segment_features
from cutline.models.features.segmentation import resized
from cutline.models.region_features import OUTLINE, describe, draw_region
from tests.support import photo_bytes


def test_row_i_describes_region_i():
    image = open_photo(photo_bytes(1))
    labels, features, small = segment(image), segment_features(image), resized(image)[1]
    assert (features.shape, features.dtype) == ((10, 30), np.float32)
    for region in range(labels.max() + 1):
        rows, columns = np.nonzero(labels == region)
        colours = np.hstack([small[rows, columns], rgb2lab(small)[rows, columns]])
        np.testing.assert_allclose(features[region, :6], colours.mean(axis=0), atol=0.02)
        np.testing.assert_allclose(features[region, 6:12], np.sqrt(colours.std(axis=0)), atol=0.01)
        place = [np.sqrt(len(rows) / labels.size), (columns.mean() + 0.5) / 96, (rows.mean() + 0.5) / 64]
        np.testing.assert_allclose(features[region, 24:27], place, rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 500, 3), (300, 200, 3)])
def test_a_flat_photo_has_finite_regions_then_rows_of_nan(shape):
    image = np.full(shape, 77, np.uint8)
    features, count = segment_features(image), segment(image).max() + 1
    assert np.isfinite(features[:count]).all()
    assert np.isnan(features[count:]).all()
    assert features[:count, 6:24].max() < 0.02


def test_shape_features_of_a_square_and_the_rest():
    labels = np.zeros((64, 96), np.uint8)
    labels[:20, :20] = 1
    features = describe(*resized(np.zeros((64, 96, 3), np.uint8)), labels)
    np.testing.assert_allclose(features[1, 27:], [np.log(4), np.log(1 / 6), 1], rtol=1e-6)
    assert features[0, 29] == pytest.approx((64 * 96 - 400) / (64 * 96 - 200))


def test_orientation_energy_tells_scale_and_angle():
    wave = np.broadcast_to(128 + 100 * np.sin(np.arange(192) * 2 * np.pi / 6), (3, 192, 192)).astype(np.uint8)
    upright, level = wave.transpose(1, 2, 0)[:128], wave.transpose(2, 1, 0)[:128]
    assert segment_features(upright)[0, 12:24].argmax() == 4
    assert segment_features(level)[0, 12:24].argmax() == 6


def test_a_drawing_keeps_its_region_and_fades_the_rest():
    image = open_photo(photo_bytes(2, (192, 128)))
    inside = np.kron(segment(image) == 3, np.ones((2, 2), bool))
    drawing = draw_region(image, 3)
    assert (drawing.shape, drawing.dtype) == (image.shape, np.uint8)
    outline = (drawing == OUTLINE).all(axis=2)
    assert 0 < outline.mean() < 0.1
    np.testing.assert_array_equal(drawing[inside & ~outline], image[inside & ~outline])
    assert not np.ptp(drawing[~inside & ~outline], axis=1).any()
    with pytest.raises(ValueError, match="not -1"):
        draw_region(image, -1)
