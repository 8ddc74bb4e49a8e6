"""Telling a wall in unknown words from an article, by comparing it with the other pages of its host."""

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
        alike = repeats.note_look(self._archive, job, page_url(item.url), look)
        if page.may_stand_in:
            shown = [photo.image_url for photo in page.photos if photo not in listed.photos]
            if repeats.is_repeated(self._archive, job, look, shown, run=self._run):
                return True
        if alike:  # one article may have several addresses, so only a later look can tell
            repeats.doubt(self._archive, [*alike, job.id])
            self._doubtful[job.host].get(look, []).clear()
        elif page.is_doubtful and len(looks := self._doubtful[job.host]) < USUAL:
            looks[look] = [job.id]
            if len(looks) < USUAL:
                repeats.doubt(self._archive, [job.id])
            else:
                repeats.trust(self._archive, [row for rows in looks.values() for row in rows])
        return False
