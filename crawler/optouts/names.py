"""The names under which a publisher's refusals are counted and recorded."""

import re

from ..settings import ROBOT_NAME

DISALLOWED = "robots-disallowed"
# What a page, or a site, can say of all that it shows.
RESERVATIONS = ("noai", "noimageai", "noimageindex", "tdm-reserved", "content-signal", "content-usage")
# Of a page, these only keep it out of search engines.
NOT_INDEXED = ("noindex", "none")
DATA_MINING = "data-mining-prohibited"
OPT_OUTS = (DISALLOWED, *RESERVATIONS, *NOT_INDEXED, DATA_MINING)

US, EVERY_ROBOT = ROBOT_NAME.lower(), "*"

_OUR_NAME = re.compile(rf"(?<![\w./-]){US}(?![\w-])")
_PRODUCT = re.compile(r"[\w-]*")


def robot_named(agent: str) -> str:
    """The robot that a publisher addresses, in lower case and without a version that came from a log.

    Examples
    --------
    >>> robot_named("Cutline/0.1.0 (news photo research crawler)"), robot_named("GPTBot/1.2")
    ('cutline', 'gptbot')
    """
    agent = agent.strip().lower()
    if _OUR_NAME.search(agent):
        return US
    return EVERY_ROBOT if agent.split()[:1] == ["*"] else _PRODUCT.findall(agent.lstrip("*"))[0]
