"""Answering a request for a photo from the archive, where a fetch would give the same file."""

from scrapy.http import Request, Response

from ..session import SessionComponent


class StoredPhotoMiddleware(SessionComponent):
    """Gives a photo whose hash is known, and refuses one that was taken down.

    A URL is trusted to give the same bytes only within one run: sites reuse names such as lead.jpg.
    """

    def process_request(self, request: Request) -> Response | None:
        if not (pending := request.meta.get("pending")) or "redirect_urls" in request.meta:
            return None
        archive, jobs = self.session.archive, self.session.jobs
        sha256, is_trusted = (
            (pending.sha256, True) if pending.sha256 else jobs.last_fetch(request.meta["job"])
        )
        archive.check_not_removed(pending.sighting, sha256)
        if not (is_trusted and archive.stored(sha256)):
            return None
        request.meta["stored_sha256"] = sha256
        return Response(request.url, body=archive.path(sha256).read_bytes(), flags=["cached"])
