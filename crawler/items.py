"""What the spider yields. A pipeline may change an item, or raise `DropItem` so that it is not stored."""

from dataclasses import dataclass, field

from ..common.errors import Rejected
from ..dataset.archive.crawling.jobs import Job
from .extraction import Page
from .pipelines.pages import Reading


@dataclass
class PageItem:
    """An article that was fetched and read.

    Attributes
    ----------
    url : str
        Where it was found, after redirects.
    page : Page
        What `extract` found, with what its listing added. The photos in `page.photos` will be fetched.
    body : bytes
        The response, decompressed.
    headers : list of (str, str)
        The response's headers.
    job : Job
        Its row in the queue, with the `source`.
    reading : Reading
        How it came to be read, and the response as it will be kept.
    failure : Rejected or None
        Why the site did not give the article. `page` then holds only its listing's photos.

    Examples
    --------
    >>> class NoOpinion:
    ...     def process_item(self, item):
    ...         if isinstance(item, PageItem) and "/opinion/" in item.url:
    ...             item.page.photos.clear()
    ...         return item
    """

    url: str
    page: Page
    body: bytes = field(repr=False)
    headers: list[tuple[str, str]] = field(repr=False)
    job: Job = field(repr=False)
    reading: Reading = field(default_factory=Reading, repr=False)
    failure: Rejected | None = None


@dataclass
class PhotoItem:
    """A photo that was fetched, and is not yet checked or stored.

    Attributes
    ----------
    image_url, page_url : str
        Where it and its article are.
    caption, credit : str
        As they will be stored.
    body : bytes
        The response, which may prove not to be a photo.
    headers : list of (str, str)
        The response's headers.
    job : Job
        Its row in the queue, with the `source`.
    sha256 : str
        Its name in the archive, or '' while it has none.

    Examples
    --------
    >>> class Trim:
    ...     def process_item(self, item):
    ...         if isinstance(item, PhotoItem):
    ...             item.caption = item.caption.removeprefix("FILE - ")
    ...         return item
    """

    image_url: str
    page_url: str
    caption: str
    credit: str
    body: bytes = field(repr=False)
    headers: list[tuple[str, str]] = field(repr=False)
    job: Job = field(repr=False)
    sha256: str = ""
