"""What picture desks put around a caption: slugs, datelines, sports headers, notes, tags and credits."""

import re

from ...credits import split_credit
from ..lexicon import GIVEN_NAMES, OPENERS, PLACES, Dictionary
from ..names.spellings import fold
from .casing import is_shouted
from .dates import DATE, NUMERIC_DATE, WEEKDAY

_MAX_LAYERS = 12

_DASH = r"(?: ?(?:--+|[–—]) ?| - ?|- )"
_STOP = rf"(?:{_DASH}| ?[:;] )"
_NAME = r"[A-ZÀ-Þ][\w.'’-]*(?: (?:[A-ZÀ-Þ][\w.'’-]*|de|del|la|of|al|am|es|on|upon)){0,4}"
_PLACE = rf"{_NAME}(?:, {_NAME}){{0,3}}"
_CAPITALS = r"(?:[A-ZÀ-Þ\d_]|[^\w\"“]|vs?\b)"
_STARTS = r"(?=[\"“'‘(\[*]|[A-ZÀ-Þ\d])"

_OPENINGS = [
    re.compile(pattern)
    for pattern in [
        r"\W{0,4}FILES?(?: PHOTOS?| PICTURE)?(?: ?[*)\]–—:,.-] ?)+",
        rf"{_CAPITALS}{{1,60}}?\bFILES?(?: PHOTOS?)?{_DASH}",
        r"FILES?(?: PHOTOS?| PICTURE)? (?=\S*[a-z\d]|A )",
        rf"(?i:files?(?: photo| picture| image)?|archive(?: photo)?|handout|topshots?|update|caption){_STOP}",
        r"(?i:(?:original|image) caption)[:,]? |epa(?:select)? ?(?:epa)?\d{6,} |-+ |[,:;.] (?!\.)",
        r"\([^()]{1,300}\)[:,]? (?![a-z])|\[[^\[\]]{1,300}\] (?![a-z])|\*{2,}[^*]{1,300}\*{2,} ?",
        r"(?i:mandatory credit: )?Photo by [^()]{1,80}\(\d{5,}[a-z]{0,3}\) ",  # Shutterstock signs first
        rf"{DATE}; [^;]{{2,60}}; ",  # Mar 2, 2018; Reno, NV, USA;
        rf"{DATE}(?:{_DASH}|, ){_PLACE}{_STOP}",  # 2 March 2018, Berlin:
        rf"{_PLACE}\.?(?:,? |{_DASH}){DATE}(?: \(\w+\))?,?{_STOP}",  # OSLO, NORWAY - MARCH 2:
        rf"{_NAME}, [A-Z][a-z]{{1,4}}\.,? {DATE}\. (?=[A-Z])",  # Reno, Nev. March 2, 2018.
        rf"{_CAPITALS}{{3,60}}?,? (?=[A-Z]{{3}}){DATE} (?=[A-Z][a-z]|A )",  # RENO, NEV., MARCH 2
        r"\d{6}-[A-Z]-\w{5,6}-\d{3,4} ",  # the US military's photo numbers
        rf"(?=[A-Z]{{3}})(?:{_CAPITALS}{{3,60}}|{_PLACE}) \({DATE}\)(?:{_DASH}| ){_STARTS}",
        rf"{_PLACE} \((?:AP|AFP|UPI|CNN|Reuters|Xinhua)\){_STOP}",
        rf"{DATE}(?: photo)?(?:{_STOP}|\. ){_STARTS}",
        rf"(?:{NUMERIC_DATE}|\d{{6,}})(?:{_STOP}| (?=[A-Z\d]))(?:[a-z]{{2,3}}{_DASH})?",
    ]
]
_LABEL = re.compile(rf"({_PLACE}){_STOP}{_STARTS}")
_SLUG = re.compile(rf"({_CAPITALS}{{3,90}}?)(?:{_DASH}|: | \d{{6}} ){_STARTS}")
_KICKER = re.compile(r"(?:(?:[A-Z\d][A-Z\d'’&,?!-]+|vs?\.?) ){1,20}(?=([A-Z][a-z]+|A\b|“))")
_FIELD = re.compile(r"(.{1,110}?)(?: [-–] ?|[-–] )")
_FIELD_END = re.compile(rf"({_PLACE}, )?{DATE}(?:\.|,|{_STOP})? ?")
_VENUE = re.compile(rf"{_PLACE}, [A-Z][a-z]+\. (?=[A-Z])")
_JOINER = r"(?:vs?|of|and|the|de|del|la|da|do|di|du|des|al|el)\b"
_PROSE_WORD = re.compile(rf"(?<![\w'’-])(?!{_JOINER})[^\W\dA-ZÀ-Þ]+")

_NOTE = (
    r"ORG XMIT|Previous UID|TPX IMAGES|ATTENTION EDITORS|EDITOR'?’?S'? NOTE|EDS?\.? NOTE|EDS:"
    r"|NOTE TO (?:USER|EDITORS)|(?:IMAGE )?RESTRICTED TO EDITORIAL|(?:FOR )?EDITORIAL USE ONLY"
    r"|MANDATORY CREDIT|TO GO WITH (?:AFP|STORY)|TO MATCH (?:FEATURE|STORY)|NO (?:RE)?SALES|NO ARCHIV"
    r"|THIS (?:IMAGE|PICTURE) (?:WAS|HAS BEEN) (?:PROVIDED|SUPPLIED)|SEARCH [\"“]"
)
_ASIDES = re.compile(
    rf" ?(?:\((?:(?i:{_NOTE}|eds?[.:]|editors?:)|[^()]{{0,40}}Tags:)[^()]*\)|\*{{2,}}[^*]{{1,300}}\*{{2,}}"
    r"|[(\[](?i:cq|sic|files?(?: photo)?(?:, [\w. ]{1,9}\d)?)[)\]]|(?<=[a-z] )CQ\b)"
)
_ENDINGS = re.compile(
    rf"\b(?:{_NOTE}).*|<[^<>a-z]*>$| [-–] (?=[A-Z]*\d|RT|PB)[A-Z\d]{{7,}}$|(?<=[.)] )[a-z]*\d{{3}}[\w.#]*$"
    r"|(?<=[.)] )(?i:ran(?: on)?):? \d\d?[/-].*"
)
_DESK_SENTENCE = re.compile(
    r"\W*(?:(?i:(?:picture |photo |image |issue )?(?:taken|shot|made|published|date:),?(?: on)? )?"
    rf"(?:{DATE}|{WEEKDAY})\W*$"
    r"|(?i:please (?:shoot|credit|note)|ref(?:er)? to (?:photo|galler|video)|use this|this is for the"
    r"|see PA story|(?:PA|press association) photo\W*$"
    r"|editorial use only|no use with|no archive|no sales|click (?:here|to)"
    r"|th(?:is|e) (?:[\w ]{1,30} )?(?:photo|photograph|image) (?:is being made available|may not be)))"
)
_LOWER_CASE_WORD = re.compile(r"(?<![\w'’])[a-z]{3,}\b")
_CODE = re.compile(r"\d{6}|\d{3}[a-z]{3}")


def without_furniture(text: str, dictionary: Dictionary) -> str:
    """`text` without what stands before and after the caption itself, which comes off layer by layer."""
    for _ in range(_MAX_LAYERS):
        if not (end := _opening(text, dictionary)) or end >= len(text):
            break
        text = text[end:].lstrip()
    for _ in range(_MAX_LAYERS):
        bare = split_credit(_ENDINGS.sub("", _ASIDES.sub("", text)))[0].strip(" /|–—-")
        if bare == text:
            break
        text = bare
    return text


def is_desk_note(sentence: str, caption: str) -> bool:
    """Whether a sentence is a bare date, an instruction, or capitals and codes in an ordinary caption."""
    if _DESK_SENTENCE.match(sentence) or not any(map(str.isalpha, sentence)):
        return True
    if sentence[0] in "\"“'‘" or caption.startswith(sentence) or is_shouted(caption):
        return False
    return not _LOWER_CASE_WORD.search(sentence) and (sentence.isupper() or bool(_CODE.search(sentence)))


def _opening(text: str, dictionary: Dictionary) -> int:
    """The length of the first slug or dateline of `text`; 0 if it opens with the caption itself."""
    if end := _header(text):
        return end
    for pattern in _OPENINGS:
        if found := pattern.match(text):
            return found.end()
    # A capitalised label may as well be the subject ("Ann Lee: at home"), so it must name a place.
    if (found := _LABEL.match(text)) and fold(found[1].rpartition(", ")[2]) in PLACES:
        return found.end()
    if (found := _SLUG.match(text)) and _is_slug(found[1], text):
        return found.end()
    if (found := _KICKER.match(text)) and _is_kicker(found, dictionary):
        return found.end()
    return 0


def _is_slug(capitals: str, text: str) -> bool:
    """Capitals are no slug when they are a name, an acronym or the start of a caption all in capitals."""
    words = fold(capitals).split()
    if not words or (words[0] in GIVEN_NAMES and len(words) <= 3 and fold(capitals) not in PLACES):
        return False
    if is_shouted(text[len(capitals) :]):
        return len(words) <= 4 and words[0] not in OPENERS
    return len(words) > 1 or len(words[0]) > 4 or not text.startswith(":", len(capitals))


def _is_kicker(found: re.Match[str], dictionary: Dictionary) -> bool:
    """Capitals that run straight into the caption ("BIG DAY Ann Lee at home") and are not its subject."""
    words = fold(found[0]).split()
    if is_shouted(found.string[found.end() :]) or (words[0] in GIVEN_NAMES and len(words) <= 3):
        return False
    if found[1].lower() in OPENERS or len(words) > 3:
        return len(found[0]) > 5
    longest = max(map(len, words))
    is_plain = all(word in dictionary for word in words) and (longest > 4 or len(words) > 2)
    return longest > 8 or (is_plain and len(found[0]) > 7)


def _header(text: str) -> int:
    """The length of a header such as Reuters' "Sport - League - Teams - Venue - Date"."""
    fields = dated = titled = position = 0
    while field := _FIELD.match(text, position):
        prose = len(_PROSE_WORD.findall(field[1]))
        if prose > (6 if fields else 2):
            break
        fields += 1
        if not prose and titled == position:
            titled = field.end()
        position = field.end()
        date = _FIELD_END.match(text, position)
        if date and (fields > 1 or not (prose or date[1] or "FILE" in field[1])):
            dated = date.end()
    if dated:
        return dated if not text[dated : dated + 1].islower() else 0
    if fields < 3 or titled < position or is_shouted(text):
        return 0
    venue = _VENUE.match(text, position)
    return venue.end() if venue else position
