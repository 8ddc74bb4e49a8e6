"""Telling a page that stands in for an article from the article itself."""

import re
from itertools import islice
from typing import Literal

from .parsing import Element

Wall = Literal["", "consent", "maintenance", "challenge", "login"]

_BRIEF = 1500  # characters of text on a page that has no story
_PHRASES: dict[Wall, str] = {
    "challenge": r"just a moment|one moment|attention required|checking (?:your browser|if the site)|captcha"
    r"|(?:are you|you are|you're|not) (?:a )?(?:human|robot|bot)\b|access (?:to this page has been )?denied"
    r"|security check|pardon our interruption|unusual (?:traffic|activity)|request (?:unsuccessful|rejected)"
    r"|ddos|enable (?:js|javascript) and|too many requests|verifying|einen moment|un instant|un momento",
    "maintenance": r"maintenance|back (?:soon|shortly)|be right back|(?:temporarily|service) unavailable"
    r"|technical (?:difficulties|problems)|try again later|database connection|wartung|gleich wieder"
    r"|mantenimiento|manutenção|manutenzione|onderhoud|underhåll|przerwa techniczna|bakım çalışması"
    r"|технически[ех] работ|メンテナンス|维护|維護|점검",
    "consent": r"cookie|consent|privacy|before you continue|datenschutz|privatsphäre|zustimm|einwillig"
    r"|bevor sie|vie privée|confidentialité|avant de continuer|privacidad|toestemming|samtycke|prywatno",
    "login": r"\b(?:log|sign) ?in\b|subscribe to (?:continue|read)|anmeld|connectez|inicia\w* sesión",
}
_SIGNS: dict[Wall, re.Pattern[str]] = {wall: re.compile(each, re.I) for wall, each in _PHRASES.items()}
_CHALLENGE_SCRIPT = re.compile(r"_cf_chl_opt|captcha-delivery\.com|px-captcha|awswaf\.com/.*challenge")
_UNSEEN = ("script", "style", "noscript", "title")


def find_wall(root: Element, headings: str, scripts: list[Element], *, has_photos: bool) -> Wall:
    """The kind of wall that a page is, if it states no time of publication or has no story.

    Most real pages mention cookies and signing in, so that counts only in the `headings`, or where there is
    next to nothing else. To lose its photos, a page must also be very brief.
    """
    text = visible_text(root, _BRIEF)
    is_brief = len(text) < _BRIEF
    has_button = next(root.iter("button", "form"), None) is not None
    if has_photos and len(text) > _BRIEF / (2 if has_button else 5):
        return ""
    code = " ".join(f"{each.get('src', '')} {each.text}"[:2000] for each in scripts[:20] if is_brief)
    if _CHALLENGE_SCRIPT.search(code):
        return "challenge"
    evidence = headings if has_photos or len(text) > _BRIEF / 2 else f"{headings} {text}"
    for wall, sign in _SIGNS.items():
        if sign.search(evidence) and (is_brief or (wall == "consent" and has_button)):
            return wall
    return ""


def visible_text(root: Element, length: int) -> str:
    """The text outside scripts and styles, as far as it takes to reach `length`."""
    text = ""
    for element in islice(root.iter(), 20_000):
        is_shown = element.tag not in _UNSEEN and isinstance(element.tag, str)
        for piece in (is_shown and element.text, element.tail):
            text += f"{piece.strip()} " if piece and not piece.isspace() else ""
        if len(text) >= length:
            break
    return text
