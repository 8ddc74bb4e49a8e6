"""Telling a wall in unknown words from an article, by comparing it with the other pages of its host."""

import re
from collections import defaultdict

from ...dataset.archive import Archive
from ...dataset.archive.crawling import repeats
from ...dataset.urls import page_url
from ..items import PageItem

USUAL = 3  # a host that gives this many different doubtful pages in one run writes its articles so


class StandIns:
    """Judges the pages of one run. One that only may be a wall is stored, and read again on later runs."""

    def __init__(self, archive: Archive, run: int) -> None:
        self._archive, self._run = archive, run
        self._doubtful: defaultdict[str, dict[str, list[int]]] = defaultdict(dict)  # by host and look

    def is_one(self, item: PageItem) -> bool:
        """Whether the page is certainly a wall. If so, what it gave for earlier articles is taken back."""
        page, job, listed = item.page, item.job, item.reading.listed
        if item.failure or not job.id or job.kind != "article" or page.next_url or listed.part:
            return False
        look = f"{page.appearance} {job.host}"
        url, canonical = page_url(item.url), _name(page.canonical_url or item.url)
        others = repeats.note_look(self._archive, job, url, look, canonical)
        alike = [row for row, *other in others if not _is_alias(job.url, canonical, *other)]
        if page.may_stand_in:
            shown = [photo.image_url for photo in page.photos if photo not in listed.photos]
            if repeats.is_repeated(self._archive, job, look, shown, run=self._run):
                return True
        if alike:  # they may still be one article, so only a later look can tell
            repeats.doubt(self._archive, [*alike, job.id])
            self._doubtful[job.host].get(look, []).clear()
        elif page.is_doubtful and len(looks := self._doubtful[job.host]) < USUAL:
            looks[look] = [job.id]
            if len(looks) < USUAL:
                repeats.doubt(self._archive, [job.id])
            else:
                repeats.trust(self._archive, [row for rows in looks.values() for row in rows])
        return False


def _is_alias(url: str, canonical: str, other_url: str, other_canonical: str) -> bool:
    """Whether two listed addresses plainly name one article. A wall is not listed under its own address."""
    names = {_name(url), _name(other_url)}
    return len(names) == 1 or (canonical == other_canonical and canonical in names)


def _name(url: str) -> str:
    """What names a story in its address, whichever section it is filed under."""
    address, _, query = url.partition("?")
    return re.sub(r"(?:/index\.\w+|/amp)?/?$", "", address).rpartition("/")[2] + query
