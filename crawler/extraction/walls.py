"""Telling a page that stands in for an article from the article itself."""

import re
from itertools import islice
from typing import Literal

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from .parsing import Element

Wall = Literal["", "consent", "maintenance", "challenge", "login"]

_BRIEF = 1500  # characters of text on a page that has no story
_PHRASES: dict[Wall, str] = {
    "challenge": r"just a moment|one moment|attention required|checking (?:your browser|if the site)|captcha"
    r"|(?:are you|you are|you're|not) (?:a )?(?:human|robot|bot)\b|access (?:to this page has been )?denied"
    r"|security check|pardon our interruption|unusual (?:traffic|activity)|request (?:unsuccessful|rejected)"
    r"|ddos|enable (?:js|javascript) and|too many requests|verifying|einen moment|un instant|un momento"
    r"|waiting room|you are (?:now )?in (?:line|the queue)|you have been blocked|client challenge"
    r"|(?:not |un)available in your (?:region|country|location)",
    "maintenance": r"maintenance|back (?:soon|shortly)|be right back|(?:temporarily|service) unavailable"
    r"|technical (?:difficulties|problems)|try again later|database connection|wartung|gleich wieder"
    r"|mantenimiento|manutenção|manutenzione|onderhoud|underhåll|przerwa techniczna|bakım çalışması"
    r"|downtime|(?:site|service) is (?:\w+ )?(?:down|offline|unavailable)|we(?: are|.re) (?:upgrad|updat)ing"
    r"|something went wrong|server error|bad gateway|gateway time-?out|torniamo subito|volvemos pronto"
    r"|indisponible|nicht erreichbar|технически[ех] работ|メンテナンス|维护|維護|점검",
    "consent": r"cookie|consent|privacy|before you continue|datenschutz|privatsphäre|zustimm|einwillig"
    r"|bevor sie|vie privée|confidentialité|avant de continuer|privacidad|toestemming|samtycke|prywatno"
    r"|your (?:choices|data)|(?:confirm|verify) your age",
    "login": r"\b(?:log|sign) ?in\b|subscribe to (?:continue|read)|anmeld|connectez|inicia\w* sesión",
}
_SIGNS: dict[Wall, re.Pattern[str]] = {wall: re.compile(each, re.I) for wall, each in _PHRASES.items()}
_CHALLENGE_SCRIPT = re.compile(r"_cf_chl_opt|captcha-delivery\.com|px-captcha|awswaf\.com/.*challenge")
_AGREE = re.compile(
    r"(?i)accept|agree|allow|consent|akzeptier|einverstanden|zustimm|acept|accett|aceit|akkoord|godkänn|zgadz"
)
_TRACKING = re.compile(r"(?i)cookie|tracking|traceur|personali[sz]|\bpartners\b")
_UNSEEN = ("script", "style", "noscript", "title")
_AROUND = (*_UNSEEN, "a", "nav", "footer")  # what a notice in the site's usual frame shares with every page


def find_wall(
    root: Element, heading: Element | None, headings: str, scripts: list[Element], *, has_photos: bool
) -> Wall:
    """The kind of wall that a page is, by its wording.

    Most real pages mention cookies and signing in, so that counts only in the `headings`, or where there is
    next to nothing else. To lose its photos, a page must also be very brief, or its `heading` must lead
    a request for consent.
    """
    if heading is not None and _asks_for_consent(heading):
        return "consent"
    text, own = visible_text(root, _BRIEF), visible_text(root, _BRIEF, _AROUND)
    is_brief = len(own) < _BRIEF
    has_button = next(root.iter("button", "form"), None) is not None
    if has_photos and len(own) > _BRIEF / (2 if has_button else 5):
        return ""
    code = " ".join(f"{each.get('src', '')} {each.text}"[:2000] for each in scripts[:20])
    if len(text) < _BRIEF and _CHALLENGE_SCRIPT.search(code):
        return "challenge"
    evidence = headings if has_photos or len(text) > _BRIEF / 2 else f"{headings} {text}"
    for wall, sign in _SIGNS.items():
        if sign.search(evidence) and (is_brief or (wall == "consent" and has_button)):
            return wall
    return ""


def _asks_for_consent(heading: Element) -> bool:
    """Whether the text above a button that agrees is the heading's own. A banner has a box to itself."""
    for button in islice(heading.getroottree().iter("button", "input"), 30):
        if _AGREE.search(f"{visible_text(button, 60)} {button.get('value', '')}"[:60]):
            for box in islice(button.iterancestors(), 6):
                text = visible_text(box, _BRIEF, (*_AROUND, "button"))
                if len(text) > 60:
                    if box in heading.iterancestors() and _TRACKING.search(text[:600]):
                        return True
                    break
    return False


def visible_text(root: Element, length: int, without: tuple[str, ...] = _UNSEEN) -> str:
    """The text outside scripts and styles, or the tags `without`, as far as it takes to reach `length`."""
    text, walk = "", etree.iterwalk(root, ("start", "end", "comment"))
    for event, element in islice(walk, 40_000):
        if event == "start" and element.tag in without:
            walk.skip_subtree()
        elif event == "start" or element is not root:
            piece = element.text if event == "start" else element.tail
            text += f"{piece.strip()} " if piece and not piece.isspace() else ""
        if len(text) >= length:
            break
    return text
