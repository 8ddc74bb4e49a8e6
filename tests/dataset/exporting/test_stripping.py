import io

import numpy as np
import pytest
from PIL import Image

from cutline.dataset import open_photo
from cutline.dataset.exporting.stripping import without_metadata
from tests.support import photo_bytes

PHOTO = Image.open(io.BytesIO(photo_bytes(1)))


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGB", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True, "restart_marker_rows": 1}),
        ("CMYK", "JPEG", {}),
        ("RGB", "MPO", {"save_all": True, "append_images": [PHOTO]}),
        ("RGBA", "WEBP", {}),
        ("L", "TIFF", {}),
    ],
)
def test_the_picture_stays_and_its_words_go(mode, format, options):
    exif, file = Image.Exif(), io.BytesIO()
    exif.update({270: "A secret ferry", 274: 6})
    PHOTO.convert(mode).save(
        file, format, exif=exif, xmp=b"secret", comment=b"secret \xff\xd9 secret", **options
    )
    data = file.getvalue() + b"a secret trailer"
    stripped = without_metadata(data)
    assert b"secret" not in stripped
    assert np.array_equal(open_photo(stripped), open_photo(data))


def test_real_press_photos_lose_their_captions(shared):
    for path in sorted((shared / "press-photos-embedded").glob("*.jpg")):
        stripped = without_metadata(path.read_bytes())
        assert not Image.open(io.BytesIO(stripped)).info.keys() & {"photoshop", "xmp", "comment"}
        assert np.array_equal(open_photo(stripped, min_side=64), open_photo(path, min_side=64))
