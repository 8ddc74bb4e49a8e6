"""A publisher's wish, in a response's headers or a page's meta tags, that its photos are not collected."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...common.errors import Rejected
from ..headers import HeaderPairs, header_pairs
from ..settings import ROBOT_NAME

if TYPE_CHECKING:
    from scrapy.http import Request, Response

OPT_OUTS = ("noai", "noimageai", "noimageindex", "tdm-reserved")

_TAKES_A_VALUE = re.compile(r"max-[\w-]+|unavailable_after|.*\d")  # the last is a time of day in a date


class OptOutMiddleware:
    """Refuses an article or a photo whose headers opt out. On a listing, it notes the reason as `opt_out`."""

    def process_response(self, request: "Request", response: "Response") -> "Response":
        if response.status < 300 and (refusal := opt_out(header_directives(header_pairs(response)))):
            if request.meta.get("kind") in ("article", "photo"):
                raise refusal
            request.meta["opt_out"] = refusal.reason
        return response


def header_directives(headers: HeaderPairs) -> frozenset[str]:
    """What X-Robots-Tag says to all robots or to this one, and 'tdm-reserved' for a TDMRep reservation."""
    found: set[str] = set()
    for name, value in headers:
        if name.lower() == "tdm-reservation" and value.strip() == "1":
            found.add("tdm-reserved")
        elif name.lower() == "x-robots-tag":
            found.update(_addressed_to_us(value.lower()))
    return frozenset(found)


def _addressed_to_us(value: str) -> Iterable[str]:
    robot = "*"
    for part in re.split(r"[,;]", value):
        before, colon, after = part.partition(":")
        if colon and not _TAKES_A_VALUE.fullmatch(before.strip()):
            robot, part = before.strip(), after
        if robot in ("*", "robots", ROBOT_NAME.lower()):
            yield from part.split()


def opt_out(directives: frozenset[str]) -> Rejected | None:
    """The reason to take no photo, if the directives give one."""
    return next((Rejected(word, "the publisher opts out") for word in OPT_OUTS if word in directives), None)
