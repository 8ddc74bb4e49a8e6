"""Whether a capitalised phrase is a name, and whether of a place or an organisation."""

import re
from dataclasses import dataclass
from typing import Literal

from ..lexicon import (
    ABBREVIATIONS,
    COMMON_ACRONYMS,
    COUNTRIES,
    KNOWN_ALONE,
    ORGANISATION_NOUNS,
    ORGANISATIONS,
    PLACE_NOUNS,
    PLACE_PREFIXES,
    PLACES,
    PLACES_OR_SURNAMES,
    QUALIFIERS,
    SHORT_FORMS,
    SHORT_TITLES,
    STATE_FORMS,
    THINGS,
    Dictionary,
)
from ..text.dates import CALENDAR, SHORT_CALENDAR
from .runs import Word
from .spellings import fold

Kind = Literal["person", "place", "organisation", "other", "unknown"]

# The labels of spaCy's models, which differ by language.
KINDS: dict[str, Kind] = {
    **dict.fromkeys(("PERSON", "PER", "persName", "PRS", "PS"), "person"),
    **dict.fromkeys(("GPE", "LOC", "FAC", "GPE_LOC", "placeName", "geogName", "LC"), "place"),
    **dict.fromkeys(("ORG", "ORGANIZATION", "GPE_ORG", "orgName", "OG"), "organisation"),
}

_LISTED = (PLACES - STATE_FORMS.keys()) | ORGANISATIONS | SHORT_FORMS.keys()
_BODIES = ORGANISATION_NOUNS | {"board", "centers", "court", "high", "management", "post", "state"}
_SITES = PLACE_NOUNS | PLACES_OR_SURNAMES | {"hall", "hill", "lane", "park", "st"}
_SITE_FIRST = {"camp", "cape", "fort", "ft", "lake", "mount", "mt", "plaza", "port", "rue", "stade"}
_EVENTS = (THINGS - {"international"}) | {"day", "eve"}
_NO_NAMES = COMMON_ACRONYMS | ABBREVIATIONS | SHORT_TITLES | CALENDAR | SHORT_CALENDAR

_COMPASS = r"(?:(?:north|south|east|west)\w*|central|downtown|rural|suburban)"
_REGION = "town|city|village|district|neighbou?rhood|island|province|state|suburb|port|region|capital|county"
_WHERE = re.compile(
    rf"(?:\b(?:[Ii]n|[Nn]ear|outside|across)|(?:{_REGION}|outskirts|area)(?: of|,)|{_COMPASS}(?: of)?) $"
)
_IS_REGION = re.compile(rf" (?:{_REGION}|area|township|camp|river|valley|airport|square|border)\b")
_NEXT_NAME = re.compile(r", ([A-Z][\w.]*(?: [A-Z][\w.]*){0,2})")
_HAS_MEMBER = re.compile(
    r"['’]s? [A-ZÀ-Þ]\S+ (?:[a-z]{2,3} )?[A-ZÀ-Þ]| (?:[a-z]+ )?(?:players?|coach|manager|fans|guard|forward"
    r"|quarterback|receiver|pitcher|striker|midfielder|defender|goalkeeper)\b"
)
_SPORT = re.compile(
    r"\b(?:match|game|goal|scor(?:es|ed|ing)|in action|half|inning|quarter|ball|celebrates?|reacts?|training"
    r"|warm.up|teammates?|coach|soccer|football|basketball|baseball|hockey|touchdown|league)\b"
)
_FIRM_BEFORE = re.compile(r"\b(?:group|band|company|firm|charity|nonprofit|party|maker|(?:CEO|founder) of) $")
_FIRM_AFTER = re.compile(
    r" (?i:CEO|chairman|chief executive|(?:co-)?founder|employees?)\b|['’]s headquarters"
)
_LEADER = re.compile(r" (?:administration|campaign|family)\b")
_IN_QUOTES = re.compile(r"[“\"‘][^“\"‘”]{0,60}$")
_LINK = re.compile(r" (?:of|for|on) ")


@dataclass(frozen=True, slots=True)
class Name:
    """A name in a sentence. Its kind is "other" if it is known to be an event, a work or the like."""

    start: int
    written: str
    spelling: str  # without a nickname, and in full if it is written in a short form
    kind: Kind

    @property
    def end(self) -> int:
        return self.start + len(self.written)


def key_of(words: list[Word]) -> str:
    return " ".join(word.key for word in words)


def is_listed(words: list[Word]) -> bool:
    """Whether the lexicon has this place or organisation."""
    return key_of(words) in _LISTED


def is_doubtful(name: Name, sentence: str) -> bool:
    """Whether the rules could not tell the kind of a name, and it is not the title of a work."""
    return name.kind == "unknown" and not _IN_QUOTES.search(sentence, max(name.start - 60, 0), name.start)


def name_of(sentence: str, words: list[Word], dictionary: Dictionary) -> Name | None:
    """The name that a phrase is. None if it is ordinary words with capitals: "Police", "Syrians"."""
    start, end = words[0].start, words[-1].end
    written = sentence[start:end]
    key = fold(written)
    if (
        key in STATE_FORMS
        and sentence.endswith((", ", " in "), 0, start)
        and (written.isupper() or sentence[start - 2] == ",")
    ):
        return Name(start, written, STATE_FORMS[key], "place")
    spelling = SHORT_FORMS.get(key, written)
    if (key := fold(spelling)) in ORGANISATIONS:
        return Name(start, written, spelling, "organisation")
    if key not in COUNTRIES and (
        _is_team(sentence, words[-1]) or (key not in PLACES and _is_firm(sentence, words, dictionary))
    ):
        return Name(start, written, spelling, "organisation")
    if key in PLACES and key not in STATE_FORMS:
        return Name(start, written, spelling, "place")
    kind = (_of_word if len(words) == 1 else _of_phrase)(sentence, words, dictionary)
    return kind and Name(start, written, spelling, kind)


def _is_team(sentence: str, last: Word) -> bool:
    """In "Liverpool's Ann Lee scores", a city is a club."""
    is_plain = _is_qualifier(last.key) or last.key in ("women", "men")
    return not is_plain and bool(_HAS_MEMBER.match(sentence, last.end) and _SPORT.search(sentence))


def _is_firm(sentence: str, words: list[Word], dictionary: Dictionary) -> bool:
    """As in "the group Tarn Watch" and "Tarnco Chairman Ann Lee"."""
    start, last = words[0].start, words[-1]
    if _is_qualifier(last.key) or (len(words) == 1 and dictionary.is_common(last.key)):
        return False
    return bool(
        _FIRM_BEFORE.search(sentence, max(start - 16, 0), start) or _FIRM_AFTER.match(sentence, last.end)
    )


def _is_qualifier(key: str) -> bool:
    return key in QUALIFIERS or key.removesuffix("s") in QUALIFIERS


def _of_word(sentence: str, words: list[Word], dictionary: Dictionary) -> Kind | None:
    [word] = words
    key, written = word.key, sentence[word.start : word.end]
    if key in KNOWN_ALONE:
        return "other"
    if len(key.replace(" ", "")) < 3 - word.acronym or _is_qualifier(key) or key in _NO_NAMES:
        return None
    if word.acronym:
        is_place = _IS_REGION.match(sentence, word.end)
        return "other" if not key.isalpha() else "place" if is_place else "organisation"
    if key in THINGS:
        return "organisation" if word.start and key in ("army", "navy", "treasury") else None
    last = written.rpartition("-")[2]
    if last.islower() and dictionary.is_common(last):
        return None  # "Tehran-funded"
    if all(map(dictionary.is_common, key.split())):
        is_place = word.start and _is_place(sentence, word, word) and not _IS_REGION.match(sentence, word.end)
        is_team = key.endswith("s") and sentence.endswith(" the ", 0, word.start)
        return "place" if is_place else "organisation" if is_team else None
    if _LEADER.match(sentence, word.end):
        return "other"
    if _is_place(sentence, word, word):
        return "place"
    return None if not word.start and key in dictionary else "unknown"


def _of_phrase(sentence: str, words: list[Word], dictionary: Dictionary) -> Kind | None:
    keys = [word.key for word in words]
    if all(map(_is_qualifier, keys)):
        return None
    link = _LINK.search(sentence, words[0].start, words[-1].end)
    head = next(word.key for word in reversed(words) if not link or word.end <= link.start())
    if head in _BODIES or (link and head in ("center", "centre", "church", "house")):
        return "organisation"
    if head == "house" and is_listed(words[:-1]):
        return "organisation"  # a state's parliament
    if head in _SITES or keys[0] in _SITE_FIRST:
        return "place"
    if "&" in sentence[words[0].start : words[-1].end]:
        return "organisation"
    if head in _EVENTS or _is_qualifier(head):
        return "other"
    if head.endswith("s") and not words[0].acronym and any(is_listed(words[:end]) for end in (1, 2)):
        return "organisation"  # the Seattle Seahawks
    is_common = dictionary.is_common(head)
    if _is_place(sentence, words[0], words[-1]) or (keys[0] in PLACE_PREFIXES and not is_common):
        return "place"
    if len(sentence) <= words[-1].end - words[0].start + 1 and all(map(dictionary.is_common, keys)):
        return None  # a heading
    # spaCy calls nearly any run of common words an organisation.
    return "other" if is_common and all(map(dictionary.is_common, keys[:-1])) else "unknown"


def _is_place(sentence: str, first: Word, last: Word) -> bool:
    """Whether the words around a name make it a place: "in Reno", "Reno, Nevada", "Reno county"."""
    if _IS_REGION.match(sentence, last.end) or _WHERE.search(sentence, max(first.start - 30, 0), first.start):
        return True
    following = _NEXT_NAME.match(sentence, last.end)
    return bool(following) and (fold(following[1]) in PLACES or fold(following[1]) in STATE_FORMS)
