"""The only way to the network: every hop of every request meets the site's rules and the address guard."""

from typing import Self

from ..settings import CrawlSettings
from .addresses import Addresses
from .download import GuardedDownloads
from .errand import Errand
from .hosts import Hosts
from .permissions import Permissions
from .replies import Reply, next_hop


class Client:
    """One run's connections, and what it has learned about each host."""

    def __init__(self, settings: CrawlSettings, hosts: Hosts, addresses: Addresses) -> None:
        self.settings = settings
        self.addresses = addresses
        self.permissions = Permissions(self.fetch, hosts, addresses)
        self._downloads = GuardedDownloads(settings, hosts, addresses)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.permissions.close()
        await self._downloads.close()

    async def fetch(self, url: str, errand: Errand) -> Reply:
        """The content at a `web_url`, after redirects. Raises `Rejected` or `Passing`."""
        while True:
            if errand.purpose != "rules":
                await self.permissions.check(url, errand)
            reply = await self._downloads.get(url, errand)
            if not (hop := next_hop(reply, errand)):
                return reply
            url, errand = hop
