"""What the archive knows of a request: that its site was taken down, or that its photo is stored."""

from scrapy.http import Request, Response

from ...dataset.archive.bans import is_banned_url
from ...dataset.archive.store import Removed
from ..session import SessionComponent


class TakeDownMiddleware(SessionComponent):
    """Refuses a photo that was taken down, and every request to a publisher that was."""

    def process_request(self, request: Request) -> None:
        if pending := request.meta.get("pending"):
            self.session.archive.check_not_removed(pending.sighting, pending.sha256)
        is_checked = pending and "redirect_urls" not in request.meta
        if not is_checked and is_banned_url(self.session.archive, request.url):
            raise Removed


class StoredPhotoMiddleware(SessionComponent):
    """Gives a photo whose hash is known.

    A URL is trusted to give the same bytes only within one run: sites reuse names such as lead.jpg.
    """

    def process_request(self, request: Request) -> Response | None:
        if not (pending := request.meta.get("pending")):
            return None
        archive = self.session.archive
        sha256 = pending.sha256 or self.session.jobs.fetched_hash(request.meta["job"])
        if not (sha256 and archive.stored(sha256)):
            return None
        request.meta["stored_sha256"] = sha256
        return Response(request.url, body=archive.path(sha256).read_bytes(), flags=["cached"])
