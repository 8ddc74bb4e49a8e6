"""Dividing the sources among machines, so that all the hosts of one publisher fall to the same machine."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

from ...common.errors import Rejected
from ...dataset.urls import host_of, web_url

if TYPE_CHECKING:
    from tldextract import TLDExtract

MAX_SHARDS = 1_000


@dataclass(frozen=True)
class Shard:
    """Share `number` of `count`, counted from 1."""

    number: int
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """The shard written as "2/8". Raises `ValueError`."""
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
            raise ValueError(
                f"{text[:40]!r} is not K/N, such as 2/8, with K from 1 to N and N at most {MAX_SHARDS:,}"
            )
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"

    def owns(self, url: str) -> bool:
        """Whether this machine is the one to crawl the publisher at `url`."""
        return self.count == 1 or self.owner(registered_name(url)) == self.number

    def owner(self, publisher: str) -> int:
        """The shard with the highest hash for this publisher. A further machine then moves only its share."""
        numbers = range(1, self.count + 1)
        return max(numbers, key=lambda number: hashlib.sha256(f"{number} {publisher}".encode()).digest())


def registered_name(url: str) -> str:
    """The name that was registered: "quay" for www.quay.com and feeds.quay.co.uk alike.

    An IP address, or a name with no dot, stands for itself together with its port.
    """
    try:
        host = host_of(web_url(url))
    except Rejected:
        return url  # one machine takes it, and reports what is wrong with it
    parts = _suffixes()(host)
    if parts.suffix:
        return parts.domain or parts.suffix
    return parts.subdomain.rpartition(".")[2] or host  # under a suffix that the list lacks


@cache
def _suffixes() -> "TLDExtract":
    """The library's own copy of the Public Suffix List: a fetched one could differ between machines."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None)
