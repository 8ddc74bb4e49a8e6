import io
import random

import pytest
from PIL import Image

from cutline.dataset.archive import Archive, Sighting
from cutline.dataset.archive.placeholders import withhold_if_placeholder

RELATED = [f"The mayor opens the bridge, take {number}." for number in range(5)]
UNRELATED = ["Gulls ashore.", "Pilots strike.", "Ferry delayed.", "Storm warning.", "Market opens."]
GRAIN = Image.frombytes("L", (1024, 1024), random.Random(0).randbytes(1024 * 1024))


@pytest.mark.parametrize(
    ("picture", "captions", "is_kept"),
    [
        (Image.new("RGB", (90, 60), "silver"), RELATED, False),
        (Image.new("RGB", (90, 60), "navy"), UNRELATED, False),
        (Image.new("RGB", (90, 60), "skyblue"), RELATED, True),
        (Image.new("RGB", (90, 60), "black"), RELATED, True),
        (GRAIN, UNRELATED, True),
    ],
)
def test_a_reused_photo_is_told_from_a_notice(tmp_path, picture, captions, is_kept):
    body = io.BytesIO()
    picture.save(body, "JPEG")
    with Archive(tmp_path, create=True) as archive:
        file = archive.store(body.getvalue())
        for number, caption in enumerate(captions):
            url = f"https://quay.example/{number}.jpg"
            archive.add(file, Sighting(source="quay", image_url=url, caption=caption))
            withhold_if_placeholder(archive, file.sha256)
        assert len(archive.photos()) == len(captions) * is_kept
