"""What a site reserves by its tdmrep.json."""

from scrapy.http import Request

from ..optouts.sites import SiteFile, TdmRep
from .robots import SiteRulesMiddleware


class TdmRepMiddleware(SiteRulesMiddleware[TdmRep]):
    """Refuses an article or a photo at a location whose rights to text and data mining are reserved.

    The file is read even where robots.txt covers it, since it is written for robots.
    """

    path, unreachable = "/.well-known/tdmrep.json", "tdmrep-unreachable"

    async def process_request(self, request: Request) -> None:
        if request.meta.get("kind") not in ("rules", "listing") and not request.meta.get("may_use"):
            await self.check(request.url, request.meta.get("named_url", ""))

    def parse(self, file: SiteFile, url: str) -> TdmRep:
        return TdmRep(file)
