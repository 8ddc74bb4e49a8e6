"""Telling an "image unavailable" picture, served for many URLs, from a photo that is used again and again."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from PIL import Image

from ...common.errors import Rejected
from ..images import opened
from ..urls.photos import identity
from .store import Archive

MIN_URLS_IF_PLAIN = 4
MIN_URLS_IF_UNRELATED = 8
PLAIN_SHARE = 0.7  # of its pixels in one narrow band of brightness
MAX_GREY_SATURATION = 32  # of 255
NIGHT = 32  # the brightness, of 255, below which grey is black


def withhold_if_placeholder(archive: Archive, sha256: str) -> None:
    """Leave the file out of later views if one host gave it for many URLs, each with its own caption.

    It must also look like a notice, or have captions with no subject in common. Its sightings are kept.
    """
    if archive.db.execute("SELECT 1 FROM withheld WHERE sha256 = ?", (sha256,)).fetchone():
        return
    by_host: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for url, caption in archive.db.execute(
        "SELECT image_url, caption FROM sightings WHERE sha256 = ? AND image_url != ''"
        " ORDER BY row DESC LIMIT 50",
        (sha256,),
    ):
        address = identity(url)
        by_host[address.partition("/")[0]][address] = caption
    captions = max((set(said.values()) for said in by_host.values()), key=len, default=set())
    if len(captions) < MIN_URLS_IF_PLAIN:
        return
    unrelated = _are_unrelated(captions)
    is_many = unrelated and len(captions) >= MIN_URLS_IF_UNRELATED
    if is_many or _is_plain(archive.path(sha256), any_shade=unrelated):
        archive.db.execute("INSERT INTO withheld VALUES (?, 'placeholder', ?)", (sha256, archive.cutoff()))


def _are_unrelated(captions: set[str]) -> bool:
    """Captions of one photo share a name or a subject: some longer word is in most of them."""
    words = Counter(word for caption in captions for word in set(re.findall(r"\w{5,}", caption.casefold())))
    return max(words.values(), default=0) < 0.6 * len(captions)


def _is_plain(path: Path, *, any_shade: bool) -> bool:
    """Whether it is mostly one grey or white. With `any_shade` also a colour or black, as a sky may be."""
    try:
        with opened(path) as image:
            # Sampled, because averaging would turn a crowd or a field into one shade.
            sample = image.resize((128, 128), Image.Resampling.NEAREST).convert("RGB")
    except Rejected:
        return False
    shades = sample.convert("L")
    greys = (
        sample.convert("HSV").getchannel("S").point([255 * (s <= MAX_GREY_SATURATION) for s in range(256)])
    )
    counts = shades.histogram() if any_shade else shades.histogram(greys)[NIGHT:]
    return max(sum(counts[level : level + 8]) for level in range(256)) >= PLAIN_SHARE * 128 * 128
