"""A synthetic newsroom that publishes day by day, and keeps the truth about all that it has published."""

import hashlib
import io
from dataclasses import dataclass, field, replace
from datetime import timedelta
from email.utils import format_datetime

from PIL import ExifTags, Image, ImageOps

from tests.crawler.site import PROSE, Reply, article, feed
from tests.faults.commands import START
from tests.faults.desk import caption
from tests.support import photo_bytes

FEED_DAYS = 3  # then an article leaves the feed


def morning(day):
    return START + timedelta(days=day, hours=-3)


@dataclass(frozen=True)
class Picture:
    """A file, and the photograph that it shows: its copies share `original` and `taken`."""

    data: bytes
    original: int
    taken: int  # the day

    @classmethod
    def new(cls, number, day):
        return cls(photo_bytes(number), number, day)

    @property
    def sha256(self):
        return hashlib.sha256(self.data).hexdigest()

    def altered(self, change, **options):
        buffer = io.BytesIO()
        change(Image.open(io.BytesIO(self.data))).save(buffer, "JPEG", quality=70, **options)
        return replace(self, data=buffer.getvalue())

    def with_capture_date(self):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{morning(self.taken):%Y:%m:%d %T}"
        return self.altered(Image.Image.copy, exif=exif)


# How a photo comes to be sent again.
COPIES = (
    lambda picture: picture,
    lambda picture: picture.altered(lambda image: image.resize((216, 144))),
    lambda picture: picture.altered(ImageOps.mirror),
)


def figure(url, text, published):
    return article((url, text), published=published)


def redesigned(url, text, published):
    page = figure(url, text, published)
    page = page.replace("<figure>", '<div class="media">').replace("</figure>", "</div>")
    return page.replace("<figcaption>", '<p class="media__caption">').replace("</figcaption>", "</p>")


@dataclass
class Story:
    """An article with one photo, as it stands today."""

    number: int
    url: str
    day: int
    changed: int  # the day of its last correction
    picture: Picture
    caption: str
    layout: object = figure
    is_dated: bool = True
    is_refused: bool = False  # by a header of its photo
    is_owed: bool = False  # a feed has listed it on a day when the crawler could read that feed
    earlier: list = field(default_factory=list)  # each picture and caption that a correction replaced

    @property
    def published(self):
        return morning(self.day).isoformat() if self.is_dated else None

    def page(self):
        page = self.layout(f"/photos/{self.number}.jpg", self.caption, self.published)
        return page if self.caption else page.replace(PROSE, f"<h2>More</h2>{PROSE}")

    def photo(self):
        return Reply(self.picture.data, headers={"X-Robots-Tag": "noimageai"} if self.is_refused else {})

    def correct(self, day, **changes):
        self.earlier.append((self.picture, self.caption))
        vars(self).update(changes, changed=day)


class Newsroom:
    def __init__(self, site, numbers, *, dates_in_feed=False):
        self.site, self.numbers, self.dates_in_feed = site, numbers, dates_in_feed
        self.stories = []

    def publish(self, day, picture=None, text=None, **facts):
        """Add a story. Unless they are given, its picture and its caption are new."""
        number = next(self.numbers)
        picture, text = picture or Picture.new(number, day), caption(number) if text is None else text
        story = Story(number, self.site.url(f"/news/{number}"), day, day, picture, text, **facts)
        self.stories.append(story)
        return story

    def of(self, day):
        return [story for story in self.stories if story.day == day]

    def serve(self, day, *, outage=None, wall=None, photos=None, rules=None):
        """Set today's answers: `outage` for all paths, `wall` for articles, `photos`, and an opt-out."""
        listed = [story for story in self.stories if story.changed > day - FEED_DAYS]
        routes = {f"/news/{story.number}": wall or story.page() for story in self.stories}
        routes |= {f"/photos/{story.number}.jpg": photos or story.photo() for story in self.stories}
        routes |= {"/feed": feed(*map(self._entry, listed)), "/lock.jpg": photo_bytes(10**6)} | (rules or {})
        self.site.routes = dict.fromkeys([*routes, "/robots.txt"], outage) if outage else routes
        for story in listed:
            story.is_owed |= not (outage or rules or story.is_refused) and bool(story.caption)

    def _entry(self, story):
        date = f"<pubDate>{format_datetime(morning(story.changed))}</pubDate>"
        return story.url, date * (self.dates_in_feed and story.is_dated)
