"""A small real release, with photos in several formats, for the tests of export and hydrate."""

import io
import re
import shlex
from datetime import UTC, datetime

from PIL import Image

from cutline.dataset import Archive, build
from cutline.dataset.archive import Sighting
from tests.support import photo_bytes

DAYS = (4, 1, 1, 2)
PHOTOS = {"train": 8, "dev": 2, "gap": 2, "test": 4}
SOURCE = "https://news.example/feed?desk=1"


def photo(number):
    """Each carries its caption inside, as a press photo does."""
    exif, data = Image.Exif(), io.BytesIO()
    exif[270] = caption(number).encode()
    format = ["JPEG", "JPEG", "PNG", "WEBP"][number % 4]
    Image.open(io.BytesIO(photo_bytes(number))).save(data, format, exif=exif)
    return data.getvalue()


def caption(number):
    who, what = ["Angela Merkel", "Barack Obama"][number % 2], ["ferry", "school", "market"][number % 3]
    return f'{who} visits a {what}, "Café {number}", in the rain. A crowd waits outside.'


def make_release(workspace, origin="https://news.example"):
    with Archive(workspace, create=True) as archive:
        for number in range(16):
            sighting = Sighting(
                source=SOURCE,
                image_url=f"{origin}/photos/{number}",
                page_url=f"{origin}/news/{number}",
                caption=caption(number),
                credit=f"=SUM({number})",
                keywords=("night sky",) if number % 2 else ("sea", "-1"),
                published=datetime(2024, 3, 1 + number // 2, number, tzinfo=UTC),
            )
            archive.add(archive.store(photo(number)), sighting)
    return build(workspace, "harbour", days=DAYS)


def command_of(folder):
    """The words of the one command that an export's README prints."""
    (line,) = re.findall(r"^```sh\n(.*)\n```", (folder / "README.md").read_text(encoding="utf-8"), re.M)
    return shlex.split(line)
