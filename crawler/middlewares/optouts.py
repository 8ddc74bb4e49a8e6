"""A publisher's wish, in a response's headers or inside a photo, that it is not collected."""

from scrapy.http import Request, Response

from ...common.errors import Rejected
from ..headers import header_pairs
from ..optouts.directives import header_directives, opt_out
from ..optouts.embedded import mining_refusal
from ..optouts.names import NOT_INDEXED

_CLOSED = (401, 402, 403, 451)  # their headers still speak of the content; a server's error does not


class OptOutMiddleware:
    """Refuses an article or a photo that opts out. A request whose headers do so gains `opt_out`, the reason.

    A listing is not refused, since each of its articles speaks for itself.
    """

    def process_response(self, request: Request, response: Response) -> Response:
        meta, directives = request.meta, header_directives(header_pairs(response))
        if "directives" in meta:  # the caller wants them even of a response that becomes an error
            meta["directives"].update(directives)
        if meta.get("may_use") or "stored_sha256" in meta:
            return response
        refusal: Rejected | None = None
        if response.status < 400 or response.status in _CLOSED:
            refusal = opt_out(directives)
        if response.status < 300 and meta.get("kind") == "photo":
            refusal = refusal or opt_out(directives, NOT_INDEXED) or mining_refusal(response.body)
        if refusal:
            meta["opt_out"] = refusal.reason
            if meta.get("kind") in ("article", "photo"):
                raise refusal
        return response
