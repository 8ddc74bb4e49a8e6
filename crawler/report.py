"""What a crawl did, source by source."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class SourceReport:
    source: str
    kind: str = ""  # feed, sitemap, index, section or article; '' if it was never read
    failure: str = ""  # why the source could not be read, as "reason: detail"
    articles: int = 0  # read in this run
    photos: int = 0  # new sightings
    waiting: int = 0  # URLs left for a later run
    left_out: int = 0  # old sitemaps and articles that only `since` would take
    drops: Counter[str] = field(default_factory=Counter)  # failures and exclusions, by reason
    gap: str = ""  # why articles were probably missed between this crawl and the one before
    strays: list[str] = field(default_factory=list)  # its articles' hosts that another shard crawls too


@dataclass(frozen=True)
class CrawlReport:
    """What a crawl or a fetch did.

    Attributes
    ----------
    sources : list of SourceReport
        Each has the `source`, its `articles`, `photos`, `waiting` and `drops`, and its `failure` or ''.
    elsewhere : list of str
        The sources that other shards crawl.
    stats : dict
        Scrapy's stats, with each drop under ``dropped/REASON``.

    Examples
    --------
    >>> CrawlReport([SourceReport("https://news.example/feed", photos=3)]).photos
    3
    """

    sources: list[SourceReport]
    elsewhere: list[str] = field(default_factory=list)
    stats: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def failed(self) -> bool:
        """Whether every source failed."""
        return bool(self.sources) and all(source.failure for source in self.sources)

    @property
    def photos(self) -> int:
        return sum(source.photos for source in self.sources)

    @property
    def waiting(self) -> int:
        return sum(source.waiting for source in self.sources)

    @property
    def drops(self) -> Counter[str]:
        return sum((source.drops for source in self.sources), Counter())
