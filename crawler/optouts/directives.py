"""What one response says, in its headers or its meta tags, as a set of words such as 'noai'."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ...common.errors import Rejected
from ..headers import HeaderPairs
from .names import EVERY_ROBOT, RESERVATIONS, US, robot_named
from .usage import FIELDS, forbids_training

if TYPE_CHECKING:
    from ..extraction import Page

_TAKES_A_VALUE = re.compile(r"max-[\w-]+|unavailable_after|\d.*")  # the last is a date, up to its hour
_RSL = "application/rsl+xml"
_RSL_TAG = re.compile(rb"""<(?:link|script)\s[^<>]{0,2000}?type=["']?application/rsl\+xml""")


def header_directives(headers: HeaderPairs) -> frozenset[str]:
    """What the headers say to every robot or to Cutline. A proxy may have joined repeated ones by commas.

    Examples
    --------
    >>> sorted(header_directives([("TDM-Reservation", "1, 1"), ("X-Robots-Tag", "otherbot: noai")]))
    ['tdm-reserved']
    """
    found: set[str] = set()
    for spelled, value in headers:
        name = spelled.lower()
        if name == "tdm-reservation" and "1" in re.split(r'[\s,;"]+', value):
            found.add("tdm-reserved")
        elif name == "x-robots-tag":
            found.update(_addressed_to_us(value.lower()))
        elif name in FIELDS and forbids_training(value):
            found.add(name)
        elif name == "link" and _RSL in value:
            found.add("rsl")
    return frozenset(found)


def _addressed_to_us(value: str) -> Iterator[str]:
    """A robot's name holds for the directives after it, up to the next name."""
    robot = EVERY_ROBOT
    for part in re.split(r"[,;]", value):
        before, colon, after = part.partition(":")
        if colon and not _TAKES_A_VALUE.fullmatch(before.strip()):
            robot, part = robot_named(before), after
        if robot in (EVERY_ROBOT, "robots", US):
            yield from re.sub(r"\s*:\s*", ":", part).split()  # "max-image-preview: none" is not "none"


def page_directives(page: "Page", headers: HeaderPairs, body: bytes) -> frozenset[str]:
    """All that a page says, in its tags and in its headers."""
    tags = {"tdm-reserved": page.tdm_reserved, "rsl": _RSL.encode() in body and _RSL_TAG.search(body)}
    return page.directives | header_directives(headers) | {word for word, said in tags.items() if said}


def opt_out(directives: frozenset[str], words: Iterable[str] = RESERVATIONS) -> Rejected | None:
    """The reason to take no photo, if one of `words` is among the directives."""
    return next((Rejected(word, "the publisher opts out") for word in words if word in directives), None)
