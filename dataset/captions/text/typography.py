"""From a caption as it arrived to one line of plain text, spaced as people write."""

import re
import warnings

import ftfy
from bs4 import BeautifulSoup, UnusualUsageWarning
from ftfy.fixes import unescape_html

_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*)?/?>|<!--")
_BLOCKS = ["br", "p", "div", "li", "td", "figcaption", "cite", "small", "h1", "h2", "h3", "h4", "h5", "h6"]
_REPAIRS = ftfy.TextFixerConfig(
    unescape_html=False, uncurl_quotes=False, fix_character_width=False, explain=False
)
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff\x80-\x9f]")

# Corpora often hold captions that a tokeniser has been through: "U . S . Sen . Ann O ' Hara , D - Ohio ."
_SPACED_MARK = re.compile(r" [,.](?![.\d])| ['’] [sS]\b")
_TIGHT_MARK = re.compile(r"\w[,.'’-]")
_UNTOKENISE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=[\w.]) (['’´]) (?=(?i:s|t|d|m|re|ve|ll)\b)", r"\1"),
        (r"\b([ODNdl]) (['’]) (?=\w)", r"\1\2"),
        (r"(?<=[sS]) (['’])(?= )", r"\1"),
        (r"\b([A-Za-z]) \. (?=[A-Za-z] \.)", r"\1."),
        (r"(?<=\d) , (?=\d{3}\b)", ","),
        (r"(?<=\d) ([:/]) (?=\d)", r"\1"),
        (r"(?<![\d,] )\b(\d{1,3}) \. (?=\d{1,2} [a-z%])", r"\1."),
        (r"(?<!FILE)(?<!File)(?<=[\w.]) - (?=\w)", "-"),
        (r'" ([^"]*?) ?"', r'"\1"'),
        (r"(?<=[“‘$#]) | (?=[”’%:])", ""),
    ]
]
_LOOSE_SPACE = re.compile(r" (?=[,;!?)\]]|\.(?![.\w]| \.))|(?<=[(\[]) ")
_MISSING_SPACE = re.compile(r"(?<=[a-z\d]{3}\.)(?=[A-Z][a-z]+ |\()|(?<=[a-z]{2},)(?=[A-Za-z]{2})")


def without_markup(caption: str) -> str:
    """`caption` without tags and entities, also where those were escaped a second time."""
    for _ in range(2):
        if _TAG.search(caption):
            with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
                soup = BeautifulSoup(caption, "lxml")
            for block in soup.find_all(_BLOCKS):
                block.insert_before(" ")
                block.insert_after(" ")
            caption = soup.get_text()
        elif "&" in caption:
            caption = unescape_html(caption)
    return caption


def one_line(caption: str) -> str:
    """`caption` on one line, in NFC, with wrongly decoded text mended and control characters dropped."""
    caption = " ".join(caption.split("\n"))
    if not (caption.isascii() and caption.isprintable()):
        caption = _INVISIBLE.sub("", ftfy.fix_text(caption, _REPAIRS))
    return " ".join(caption.split())


def respace(text: str) -> str:
    """`text` with the usual spaces around its punctuation."""
    if _SPACED_MARK.search(text) and len(_SPACED_MARK.findall(text)) > 3 * len(_TIGHT_MARK.findall(text)):
        for pattern, replacement in _UNTOKENISE:
            text = pattern.sub(replacement, text)
    return _MISSING_SPACE.sub(" ", _LOOSE_SPACE.sub("", text))
