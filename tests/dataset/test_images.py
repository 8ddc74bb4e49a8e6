import io
import random
import struct
from contextlib import suppress

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from cutline.common.errors import Rejected
from cutline.dataset.images import PLAIN_FORMATS, PhotoInfo, inspect_photo, open_photo
from tests.dataset.photos import heic, raw_file
from tests.support import photo_bytes

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin", "ignore:::PIL.Image")

PHOTO = Image.open(io.BytesIO(photo_bytes(1, (96, 64), "PNG"))).convert("RGB")
GREY = np.asarray(PHOTO.convert("L"))


def saved(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def error(data, expected):
    pixels, expected = open_photo(data), np.atleast_3d(expected)
    assert pixels.dtype == np.uint8 and pixels.shape == (*expected.shape[:2], 3)
    return np.abs(pixels.astype(int) - expected).mean()


def exif_of(*tags):
    """Little-endian EXIF from (tag, type, count, value) entries, which need not be valid."""
    entries = b"".join(struct.pack("<HHII", *tag) for tag in tags)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_come_out_upright(format, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(PHOTO, "PNG", exif=exif))))
    data = saved(PHOTO, format, exif=exif.tobytes(), speed=10)
    assert error(data, upright) < 9
    assert inspect_photo(data) == PhotoInfo(format, *upright.size)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif",
    [b"Exif\0\0nonsense", b"Exif\0\0II*\0\xff\xff\0\0", exif_of((274, 3, 1, 77)), exif_of((274, 2, 2, 120))],
)
def test_broken_exif_costs_no_photo(format, exif):
    data = saved(PHOTO, format, exif=exif)
    assert error(data, PHOTO) < 9
    assert inspect_photo(data) == PhotoInfo(format, 96, 64)


def test_orientation_holds_beside_a_tag_of_the_wrong_type():
    data = saved(PHOTO, "JPEG", exif=exif_of((274, 3, 1, 6), (282, 2, 3, 0x6162)))
    assert error(data, np.rot90(PHOTO, -1)) < 9


@pytest.mark.parametrize(
    ("mode", "format"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("P", "GIF"), ("RGB", "BMP"), ("LAB", "TIFF")],
)
def test_colour_modes(mode, format):
    image = PHOTO.quantize() if mode == "P" else PHOTO.convert(mode)
    assert error(saved(image, format), image.convert("RGB") if mode == "P" else PHOTO) < 9


def cmyk_profile():
    """The least ICC profile that maps every mix of inks to middle grey."""
    ramp, identity = bytes(range(256)), struct.pack(">9i", *np.eye(3, dtype=int).ravel() << 16)
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + ramp * 4 + b"\x80" * 48 + ramp * 3
    header = struct.pack(">I4xI4s4s4s12x4s", 144 + len(table), 0x02100000, b"prtr", b"CMYK", b"Lab ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_cmyk_follows_its_profile_unless_that_is_broken():
    cyan = Image.new("CMYK", (8, 8), (255, 0, 0, 0))
    assert np.ptp(open_photo(saved(cyan, "JPEG", icc_profile=cmyk_profile()))) < 5
    assert tuple(open_photo(saved(cyan, "JPEG", icc_profile=b"broken"))[0, 0]) == (0, 255, 255)


@pytest.mark.parametrize(
    ("values", "format"),
    [
        (GREY, "PNG"),
        (GREY.astype("<u2") * 257, "PNG"),
        (GREY.astype("<u2") * 257, "TIFF"),
        ((GREY.astype("u2") * 256 + 128).astype(">u2"), "TIFF"),
        (GREY.astype("i4") * 257, "TIFF"),
        (GREY.astype("f4") / 255, "TIFF"),
        (GREY.astype("f4"), "TIFF"),
    ],
)
def test_grey_of_any_depth(values, format):
    assert error(saved(Image.fromarray(values), format), GREY) < 0.1


def test_a_dark_sixteen_bit_photo_stays_dark():
    assert open_photo(saved(Image.fromarray(GREY.astype("u2")), "PNG")).max() <= 1


@pytest.mark.parametrize(
    ("image", "options", "expected"),
    [
        (Image.new("RGBA", (4, 4), (255, 0, 0, 128)), {}, (255, 127, 127)),
        (Image.new("LA", (4, 4), (0, 0)), {}, (255, 255, 255)),
        (Image.new("P", (4, 4), 0), {"transparency": 0}, (255, 255, 255)),
        (Image.new("RGB", (4, 4), (1, 2, 3)), {"transparency": (1, 2, 3)}, (255, 255, 255)),
        (Image.new("I;16", (4, 4), 1000), {"transparency": 1000}, (255, 255, 255)),
        (Image.new("1", (4, 4), 1), {}, (255, 255, 255)),
    ],
)
def test_transparency_lies_over_white(image, options, expected):
    assert tuple(open_photo(saved(image, "PNG", **options))[0, 0]) == expected


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "MPO"])
def test_several_frames_give_the_first(format):
    first = PHOTO.convert("L").convert("RGB")
    data = saved(first, format, save_all=True, append_images=[ImageOps.invert(first)])
    assert error(data, first) < 9
    assert inspect_photo(data).format == format.replace("MPO", "JPEG")


def test_min_side_shrinks_a_jpeg_but_not_below_it():
    assert open_photo(photo_bytes(1, (1600, 1000)), min_side=200).shape == (250, 400, 3)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "not-a-photo"),
        (b"<html>Not found</html>", "not-a-photo"),
        (photo_bytes(1)[:2000], "damaged-photo"),
        (photo_bytes(1, format="PNG")[:2000], "damaged-photo"),
        (photo_bytes(1, (400, 400)), "too-many-pixels"),
    ],
)
def test_what_is_not_a_whole_photo_is_rejected(data, reason):
    with pytest.raises(Rejected) as caught:
        inspect_photo(data, max_pixels=100_000)
    assert caught.value.reason == reason


@pytest.mark.parametrize("format", PLAIN_FORMATS)
def test_a_damaged_file_is_rejected_or_opens_at_its_recorded_size(format):
    chance = random.Random(0)
    whole = saved(PHOTO.resize((24, 16)), format, exif=exif_of((274, 3, 1, 6)))
    for _ in range(150):
        data = bytearray(whole)
        for _ in range(2):
            data[chance.randrange(min(len(data), 300))] = chance.randrange(256)
        try:
            info = inspect_photo(bytes(data), max_pixels=1_000_000)
        except Rejected:
            continue
        assert open_photo(bytes(data)).shape == (info.height, info.width, 3)


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, -1)])
def test_heic_comes_out_upright(orientation, turns):
    exif = Image.Exif()
    exif[274] = orientation
    data, upright = heic(PHOTO, exif=exif.tobytes()), np.rot90(PHOTO, turns)
    assert error(data, upright) < 9
    assert inspect_photo(data) == PhotoInfo("HEIF", upright.shape[1], upright.shape[0])
    with pytest.raises(Rejected):
        inspect_photo(data[:-200])
    with pytest.raises(Rejected, match="not-a-photo"):
        inspect_photo(data, formats=PLAIN_FORMATS)


def test_real_phone_photos_open(shared):
    shapes = [open_photo(path).shape for path in sorted((shared / "phone-photos").iterdir())]
    assert shapes == [(3456, 4608, 3), (3313, 2566, 3)]


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_raw_file_gives_its_large_preview_or_is_developed(orientation, turns):
    scene, preview = PHOTO.resize((384, 256)), photo_bytes(2, (1200, 800))
    data = raw_file(scene, preview=preview, orientation=orientation)
    assert error(data, np.rot90(open_photo(preview), turns)) == 0

    data = raw_file(scene, preview=photo_bytes(2, (160, 120)), orientation=orientation)
    developed, upright = open_photo(data), np.rot90(scene, turns)
    assert np.corrcoef(developed.ravel(), upright.ravel())[0, 1] > 0.95
    assert inspect_photo(data) == PhotoInfo("RAW", upright.shape[1], upright.shape[0])
    for bad in ({"data": data[: len(data) // 2]}, {"data": data, "max_pixels": 50_000}):
        with pytest.raises(Rejected):
            inspect_photo(**bad)


def test_a_tiffs_thumbnail_is_never_taken_for_the_photo():
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as tiff:
        tiff.write(np.zeros((12, 16, 3), np.uint8), subfiletype=1)
        tiff.write(np.asarray(PHOTO))
    assert error(buffer.getvalue(), PHOTO) == 0
    with pytest.raises(Rejected, match="only its thumbnail"):
        open_photo(saved(PHOTO, "TIFF", tiffinfo={254: 1}))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_a_jpeg_needs_all_its_pixels_but_no_end_marker(options):
    whole = saved(PHOTO.resize((48, 32)), "JPEG", **options)
    pixels = open_photo(whole)
    for data in (whole[:-1], whole[:-2]):
        assert inspect_photo(data) == PhotoInfo("JPEG", 48, 32) and error(data, pixels) == 0
    for end in range(len(whole) - 400, len(whole) - 2):
        with suppress(Rejected):
            assert error(whole[:end], pixels) == 0, end
