"""A small synthetic picture desk: captioned photos, as files and as a site."""

import csv
import io
from datetime import UTC, datetime, timedelta

from PIL import ExifTags, Image

from tests.crawler.site import article, feed
from tests.support import photo_bytes

PHOTOS = 12
SCENES = (
    "Maria Keller steers a ferry into the harbour",
    "David Okafor drives a tractor across the field",
    "Laura Bennett paints a bridge over the river",
)


def caption(number):
    return f"{SCENES[number % len(SCENES)]} on trip {number}."


def published(number):
    return datetime(2024, 3, 1, 12, tzinfo=UTC) + timedelta(days=number // 2)


def photo(number):
    """A JPEG that holds its own caption and date."""
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.ImageDescription] = caption(number)
    exif[ExifTags.Base.DateTime] = f"{published(number):%Y:%m:%d %H:%M:%S}"
    Image.open(io.BytesIO(photo_bytes(number))).save(buffer, "JPEG", exif=exif)
    return buffer.getvalue()


def write_desk(folder):
    """The photos, and photos.csv."""
    folder.mkdir()
    with (folder / "photos.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "caption", "published"])
        for number in range(PHOTOS):
            (folder / f"{number}.jpg").write_bytes(photo(number))
            writer.writerow([f"{number}.jpg", caption(number), published(number).isoformat()])


def publish(site, numbers, path="/feed"):
    """Serve a story for each number, and a feed of them, and give the feed's URL."""
    for number in numbers:
        site[f"/photos/{number}.jpg"] = photo(number)
        site[f"/news/{number}"] = article(
            (f"/photos/{number}.jpg", caption(number)), published=published(number).isoformat()
        )
    site[path] = feed(*(site.url(f"/news/{number}") for number in numbers))
    return site.url(path)


def configure(folder, *sources, models=("frequency",)):
    """Write the workspace's cutline.toml: no delay, and little to score."""
    (folder / "workspace").mkdir(exist_ok=True)
    (folder / "workspace" / "cutline.toml").write_text(
        f"sources = {list(sources)}\n[crawl]\ndelay = 0\ntimeout = 300\ncontact = 'desk@example.org'\n"
        f"[bench]\nmodels = {list(models)}\nvocabularies = ['named-entity']\n"
        "[daily]\nthin = true\n"
    )
