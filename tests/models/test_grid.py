import numpy as np
import pytest
from PIL import Image
from scipy import signal
from skimage import color, data
from threadpoolctl import threadpool_limits

from cutline.dataset.images import open_photo
from cutline.models import grid_features
from cutline.models.features.grid import MIN_SIDE, gabor_energies, lab_planes


def stripes(wavelength, degrees, shape=(128, 192)):
    rows, columns = np.indices(shape)
    along = columns * np.cos(np.radians(degrees)) + rows * np.sin(np.radians(degrees))
    grey = 128 + 60 * np.sin(2 * np.pi * along / wavelength + 0.3)
    return np.dstack([grey] * 3).astype(np.uint8)


def test_lab_is_scikit_images():
    image = np.random.default_rng(0).integers(0, 256, (40, 50, 3), dtype=np.uint8)
    image[:5] //= 16  # dark enough for the linear part of the curve
    np.testing.assert_allclose(lab_planes(image).transpose(1, 2, 0), color.rgb2lab(image), atol=0.02)


@pytest.mark.parametrize(("wavelength", "step"), [(2.2, 1), (5, 3), (12, 1)])
def test_gabor_energies_are_those_of_a_plain_convolution(wavelength, step):
    plane = np.random.default_rng(0).uniform(0, 100, (30, 42)).astype(np.float32)
    sigma = 0.56 * wavelength
    reach = int(4 * sigma)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    window = np.exp(-(x * x + y * y) / (2 * sigma**2))
    window /= window.sum()
    for angle, found in zip(
        np.radians([0, 45, 90, 135]), gabor_energies(plane, wavelength, step), strict=True
    ):
        kernel = window * np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
        response = signal.convolve(np.pad(plane, reach, "symmetric"), kernel - kernel.sum() * window, "valid")
        np.testing.assert_allclose(found, abs(response)[step // 2 :: step, step // 2 :: step], atol=1e-3)


def test_cells_run_row_by_row_and_hold_their_mean_colour():
    colours = np.random.default_rng(0).integers(40, 216, (5, 5, 3), dtype=np.uint8)
    features = grid_features(colours.repeat(100, axis=0).repeat(150, axis=1))
    np.testing.assert_allclose(features[:, :3], colours.reshape(25, 3), atol=4)
    np.testing.assert_allclose(features[:, 3:6], color.rgb2lab(colours).reshape(25, 3), atol=4)


@pytest.mark.parametrize("angle", range(4))
@pytest.mark.parametrize(("scale", "wavelength"), [(0, 2.4), (1, 5), (2, 12)])
def test_stripes_excite_the_filter_of_their_scale_and_angle(scale, wavelength, angle):
    centre = grid_features(stripes(wavelength, 45 * angle))[12]
    assert centre[6:18].argmax() == 4 * scale + angle
    assert centre[18:22].argmax() == angle


def test_the_edge_ratio_counts_edge_pixels():
    image = np.full((128, 192, 3), 128, np.uint8)
    image[:64] = stripes(5, 0)[:64]
    top, half, bottom = grid_features(image)[[2, 12, 22], 22]
    assert top > 1 and abs(half) < 0.5 and bottom == pytest.approx(np.log(0.05 / 1.05))


def test_a_flat_photo_has_no_texture_however_bright():
    for level in (0, 90, 255):
        features = grid_features(np.full((200, 300, 3), level, np.uint8))
        np.testing.assert_allclose(features[:, 6:22], np.log(0.05), atol=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2000, 3), (128, 192), (901, 1203)])
def test_any_size_of_photo(shape):
    features = grid_features(np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)[:, ::-1])
    assert features.shape == (25, 23) and features.dtype == np.float32 and np.isfinite(features).all()


def test_features_do_not_depend_on_the_number_of_threads():
    found = []
    for threads in (1, 4):
        with threadpool_limits(threads):
            found.append(grid_features(data.chelsea()))
    np.testing.assert_array_equal(*found)


def test_decoding_at_reduced_size_changes_little(tmp_path):
    Image.fromarray(data.astronaut()).resize((1600, 1600)).save(tmp_path / "large.jpg", quality=90)
    whole, reduced = (open_photo(tmp_path / "large.jpg", min_side=side) for side in (None, MIN_SIDE))
    assert reduced.size < whole.size / 16
    exact = grid_features(whole)
    assert (abs(grid_features(reduced) - exact) / exact.std(axis=0)).mean() < 0.1


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((9, 9), np.uint8),
        np.zeros((9, 9, 4), np.uint8),
        np.zeros((9, 9, 3)),
        np.zeros((0, 9, 3), np.uint8),
    ],
)
def test_other_arrays_are_refused(image):
    with pytest.raises(ValueError, match="uint8 RGB"):
        grid_features(image)
