"""What a site says of all its URLs: its robots.txt (RFC 9309) and its tdmrep.json (W3C TDMRep)."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from protego import Protego

from ...dataset.archive.signals import Signal
from .directives import opt_out
from .names import DISALLOWED, EVERY_ROBOT, US, robot_named
from .usage import FIELDS, forbids_input, forbids_training

# Robots that gather for datasets or for training, and the names by which search engines let a site refuse it.
AI_ROBOTS = (
    "AI2Bot",
    "Amazonbot",
    "anthropic-ai",
    "Applebot-Extended",
    "Bytespider",
    "CCBot",
    "ClaudeBot",
    "cohere-ai",
    "Diffbot",
    "FacebookBot",
    "Google-Extended",
    "GPTBot",
    "img2dataset",
    "Meta-ExternalAgent",
    "omgili",
)
MAX_LICENCES = 5

_KNOWN = {US, EVERY_ROBOT, *map(str.lower, AI_ROBOTS)}
_LINE = re.compile(r"(user[- ]?agent|crawl delay|request rate|[\w-]+)\s*:?\s*(.*)", re.IGNORECASE)
_USER_AGENT = ("user-agent", "useragent", "user agent")
_SITEMAP = ("sitemap", "sitemaps", "site-map")

Rule = tuple[str, str]  # a field in lower case, and its value


@dataclass(frozen=True)
class SiteFile:
    """A file of rules as the site sent it."""

    text: str = ""
    directives: frozenset[str] = frozenset()  # of its headers, which a server sets for the whole site
    is_clear: bool = True  # the site sent the file or said that it has none, and did not just turn us away


class SiteRules:
    """The rules in a `SiteFile`."""

    def __init__(self, file: SiteFile) -> None:
        self.file = file
        self._everywhere = refusal.reason if (refusal := opt_out(file.directives)) else ""

    def reservation(self, url: str) -> str:
        """The name of the signal that forbids using the content at `url`, or ''."""
        return self._everywhere

    def refusal(self, url: str) -> str:
        """The name of the signal that forbids fetching `url` or using its content, or ''."""
        return self.reservation(url)

    def notes(self) -> list[Signal]:
        """What the file says that does not bind Cutline."""
        return []


class RobotsTxt(SiteRules):
    """A robots.txt. Protego matches the paths; it knows neither versions of robots nor rules of use.

    Examples
    --------
    >>> robots = RobotsTxt(SiteFile("User-agent: *\\nContent-Usage: /paid/ train-ai=n"))
    >>> robots.refusal("https://news.example/paid/1"), robots.refusal("https://news.example/free/1")
    ('content-usage', '')
    """

    def __init__(self, file: SiteFile) -> None:
        super().__init__(file)
        self._groups, self._loose = _grouped(file.text)
        self._ours = self._groups.get(US, self._groups.get(EVERY_ROBOT, []))
        self._access = _matcher(self._ours)
        self._usage = {field: rules for field in FIELDS if (rules := self._usage_rules(field))}
        self._may_train = {field: _usage_matcher(rules) for field, rules in self._usage.items()}

    def _usage_rules(self, field: str) -> list[str]:
        """A group for Cutline that is silent on use does not waive what the site tells every robot."""
        for rules in (self._ours, self._groups.get(EVERY_ROBOT, []), self._loose):
            if values := [value for name, value in rules if name == field]:
                return values
        return []

    def allows(self, url: str) -> bool:
        """Whether `url` may be fetched."""
        return self._access.can_fetch(url, US)

    def reservation(self, url: str) -> str:
        fields = (field for field, matcher in self._may_train.items() if not matcher.can_fetch(url, US))
        return self._everywhere or next(fields, "")

    def refusal(self, url: str) -> str:
        return self.reservation(url) if self.allows(url) else DISALLOWED

    @property
    def delay(self) -> float:
        """The seconds that it asks for between requests."""
        rate = self._access.request_rate(US)
        return max(self._access.crawl_delay(US) or 0, rate.seconds / rate.requests if rate else 0)

    @cached_property
    def sitemaps(self) -> list[str]:
        return [value for name, value in self._loose if name in _SITEMAP and value]

    def notes(self) -> list[Signal]:
        licences = [value[:500] for name, value in self._loose if name == "license" and value]
        notes = [Signal("rsl", url) for url in licences[:MAX_LICENCES]]
        if any(forbids_input(rule) for rules in self._usage.values() for rule in rules):
            notes.append(Signal("ai-input"))
        for robot in AI_ROBOTS:
            only_theirs = set(self._groups.get(robot.lower(), ())) - set(self._ours)
            if any(map(_restricts, only_theirs)):
                notes.append(Signal(f"robots:{robot}"))
        return notes


def _grouped(text: str) -> tuple[dict[str, list[Rule]], list[Rule]]:
    """The rules for each robot that matters here, and those that belong to no group."""
    groups: dict[str, list[Rule]] = {}
    loose: list[Rule] = []
    robots: set[str] | None = None
    has_rules = False
    for line in text.splitlines():
        if not (parts := _LINE.match(line.partition("#")[0].strip())):
            continue
        name, value = parts[1].lower(), parts[2]
        if name in _USER_AGENT:
            robots = (robots if robots and not has_rules else set()) | {robot_named(value)} & _KNOWN
            groups |= {robot: [] for robot in robots - groups.keys()}
            has_rules = False
        elif robots is None or name in (*_SITEMAP, "license", "host"):
            loose.append((name, value))
        else:
            has_rules = True
            for robot in robots:
                groups[robot].append((name, value))
    return groups, loose


def _restricts(rule: Rule) -> bool:
    name, value = rule
    return forbids_training(value) if name in FIELDS else name == "disallow" and bool(value)


def _matcher(rules: Iterable[Rule]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *(f"{name}: {value}" for name, value in rules)]))


def _usage_matcher(rules: list[str]) -> Protego:
    """The longest path decides, as for Allow and Disallow; but of two rules for one path, the stricter."""
    forbidden: defaultdict[str, bool] = defaultdict(bool)
    for rule in rules:
        path, *statement = rule.split(None, 1) if rule.startswith("/") else ("/", rule)
        forbidden[path] |= forbids_training("".join(statement))
    return _matcher(("disallow" if forbids else "allow", path) for path, forbids in forbidden.items())


class TdmRep(SiteRules):
    """A tdmrep.json, in which the first location that matches decides.

    Examples
    --------
    >>> TdmRep(SiteFile('[{"location": "/", "tdm-reservation": 1}]')).refusal("https://news.example/1")
    'tdm-reserved'
    """

    def __init__(self, file: SiteFile) -> None:
        super().__init__(file)
        try:
            entries = json.loads(file.text)
        except (ValueError, RecursionError):
            entries = []
        self._rules = [
            (_covers(entry["location"]), str(entry.get("tdm-reservation")).lower() in ("1", "true"))
            for entry in (entries if isinstance(entries, list) else [entries])
            if isinstance(entry, dict) and isinstance(entry.get("location"), str)
        ]

    def reservation(self, url: str) -> str:
        is_reserved = next((reserved for covers, reserved in self._rules if covers(url)), False)
        return "tdm-reserved" if is_reserved else self._everywhere


def _covers(location: str) -> Callable[[str], bool]:
    """Locations are written as robots.txt writes paths."""
    pattern = _matcher([("disallow", " ".join(location.split()))])
    return lambda url: not pattern.can_fetch(url, US)
