"""Reading a caption and a credit out of the elements around a photo."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

from ftfy import fix_encoding

from ....dataset.credits import bare_credit, is_names, split_credit
from ..dates.lines import dates_in, is_date_line
from ..parsing import Element, attributes, parse_html
from ..structure import roles

MAX_CAPTION_LENGTH = 3000
_MAX_ELEMENTS = 200
_MAX_DEPTH = 12

INLINE = frozenset(("a", "b", "i", "u", "em", "strong", "sub", "sup", "abbr", "mark", "font", "q", "wbr"))
_CAPTION_ATTRIBUTES = ("data-caption", "data-image-caption", "data-img-caption", "data-sub-html", "caption")
_CREDIT_ATTRIBUTES = (
    "data-credit",
    "data-image-credit",
    "data-copyright",
    "data-photographer",
    "credit",
    "creditText",
    "copyrightHolder",
)
_UNPRINTED = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ud800-\udfff]")
_COUNTER = r"(?:(?:image|photo|picture|slide|bild|foto) )?\d{1,3} ?(?:/|of|von|de|sur|di|van|av|из) ?\d{1,3}"
_CONTROL_PHRASES = (
    _COUNTER,
    r"\d{1,3}|untitled|null|undefined|loading|(?:img|dsc)[_ -]?\d+|\S+\.(?:jpe?g|png)",
    r"(?:image |photo |media |video |hide |show |toggle )?caption|photo|image|foto|bild",
    r"(?:file|stock|archiv[eo]?|arkiv|symbol|themen|library|representati\w+|illustrati\w+) ?"
    r"(?:photo|image|picture|foto|bild)|(?:image[nm]?|photo|foto) (?:de |d.)?(?:ar[cq]\w+|il+ustra\w+)",
    r"(?:[\w&'.-]+ ){0,3}(?:[$£€] ?\d[\d.,]*|\d[\d.,]* ?€)(?: (?:at|from|on|bei) [\w ]{2,20})?",
    r"(?:read|show|see|view) (?:more|less|all|gallery|photos)|more|less|close|next|prev(?:ious)?|share",
    r"(?:click|tap) (?:here |image |photo )?(?:to|for) [\w ]{4,24}|buy (?:this )?photo|buy now",
    r"(?:open|view) (?:this )?(?:image|photo) in \w+|(?:view )?full ?screen|enlarge(?: this)?(?: image)?",
    r"zoom|expand|(?:bild )?vergrößern|großansicht|ampliar|agrandir|(?:story|article) continues [\w ]{4,30}",
    r"advertisement|advert|ad|sponsored|anzeige|werbung|publicidade?|publicité|pubblicità|reklama?",
)
_CONTROL_TEXT = re.compile(rf"(?i)\W*(?:(?:{'|'.join(_CONTROL_PHRASES)})\W*)?")
_LEADING_CONTROL = re.compile(rf"(?i)^(?:(?:(?:image|photo) )?caption ?[:,]|enlarge /|{_COUNTER} ?[:|–—-]) +")
_BYLINE = re.compile(r"(?:(?:Written|Story|Words|Posted|Text) by|By|BY|Von|Par|Por|Door|Av|Af):? (\S+ .+)")
_MISREAD = re.compile("[ÃÂÐÑâ][^\x00-\x7f]")  # UTF-8 that was taken for Latin-1
_MORE = re.compile(r"\s*(?:…|\.\.\.)\s*(?:\[\+\]|more)\s*")
_SENTENCE_END = re.compile(r"""[.!?。)]["”’»“]?$""")

Role: TypeAlias = Callable[[Element], int]
Block: TypeAlias = Element | str  # an element, or the loose text between two


class Wording(NamedTuple):
    caption: str = ""
    credit: str = ""


class _Piece(NamedTuple):
    text: str
    role: int  # CAPTION, CREDIT, both, BYLINE or 0, from the nearest element that has one
    wrapped: bool  # it is the whole text of an element


def clean(text: str) -> str:
    """Text on one line, without invisible characters or entities that were escaped twice."""
    if _MISREAD.search(text):
        text = fix_encoding(text)
    if "&" in text:
        text = html.unescape(re.sub(r"&(?!#?\w{1,8};)", "&amp;", text))
    return " ".join(_UNPRINTED.sub("", text).split())


def is_control_text(text: str) -> bool:
    """Whether `text` is empty, or only a counter, a file's name, a price, a stock label or a button's."""
    text = text.strip()
    return len(text) < 60 and bool(_CONTROL_TEXT.fullmatch(text))


def read_text(caption: str, credit: str = "") -> Wording:
    """The wording of an attribute or of a value in script data, which may hold markup."""
    caption, credit = caption[: 4 * MAX_CAPTION_LENGTH], credit[:MAX_CAPTION_LENGTH]
    wording = read_blocks([parse_html(caption) if "<" in caption else caption], roles.role_of)
    credit = "".join(parse_html(credit).itertext()) if "<" in credit else credit
    return Wording(wording.caption, bare_credit(clean(credit)[:300]) or wording.credit)


def read_attributes(element: Element) -> Wording:
    """The wording that an image or its wrapper states for a lightbox, or as schema.org microdata."""
    stated = dict(attributes(element))
    if stated.get("itemtype", "").endswith("ImageObject"):
        metas = islice(element.iterchildren("meta"), 20)
        stated |= {meta.get("itemprop"): meta.get("content", "") for meta in metas}
    caption = next((stated[name] for name in _CAPTION_ATTRIBUTES if " " in stated.get(name, "")), "")
    credit = next((stated[name] for name in _CREDIT_ATTRIBUTES if stated.get(name)), "")
    return read_text(caption, credit) if caption or credit else Wording()


def read_blocks(blocks: Iterable[Block], role: Role) -> Wording:
    """The wording of the elements and the loose text that stand beside one photo."""
    pieces: list[_Piece] = []
    for block in blocks:
        if isinstance(block, str):
            pieces.append(_Piece(block, 0, False))
        elif next(islice(block.iter(), _MAX_ELEMENTS, None), None) is None:
            pieces += _pieces(block, role, 0, 0)
    pieces = [piece._replace(text=text) for piece in pieces if (text := clean(piece.text[:50_000]))]
    if len(pieces) > _MAX_ELEMENTS or sum(len(piece.text) for piece in pieces) > 2 * MAX_CAPTION_LENGTH:
        return Wording()
    if all(piece.role & (roles.CREDIT | roles.BYLINE) for piece in pieces):
        # A "caption-credit" is the credit beside a caption, and the caption where there is no other.
        pieces = [piece._replace(role=0) if _is_caption_too(piece) else piece for piece in pieces]
    credits = [piece.text for piece in pieces if piece.role & (roles.CREDIT | roles.BYLINE)]
    pieces = [piece for piece in pieces if not piece.role & (roles.CREDIT | roles.BYLINE)]
    pieces = _without_echoes([piece for piece in pieces if not _is_label(piece, pieces)])
    if not credits and len(pieces) > 1:
        if _is_credit_piece(pieces[-1], pieces[-2]):
            credits.append(pieces.pop().text)
        elif _is_only_credit(pieces[0].text) and bare_credit(pieces[0].text):
            credits.append(pieces.pop(0).text)
    text = _LEADING_CONTROL.sub("", _joined(piece.text for piece in pieces))
    caption, credit = split_credit(text)
    marked = _joined(credits)
    if not caption and marked.count(" ") > 6:
        sentence, signature = split_credit(marked)
        if sentence.count(" ") > 3 and (signature or _closes(sentence)) and not is_names(sentence):
            # It is a caption, in an element that is named for its credit.
            caption, credit, credits = sentence, signature, []
    is_stamp = _is_byline(caption) or is_date_line(caption, strict=True)
    if is_stamp or is_control_text(caption) or len(caption) > MAX_CAPTION_LENGTH:
        caption = ""
    names = dict.fromkeys(bare_credit(text[:300]) for text in credits[:8])
    marked = " / ".join(name for name in names if any(map(str.isalpha, name)))
    return Wording(caption.strip(" |/–—-•"), marked or credit)


def _pieces(element: Element, role_of: Role, inherited: int, depth: int) -> Iterator[_Piece]:
    """Runs of text. Emphasis and links stay inside their run, so that words are not broken."""
    role = role_of(element)
    if depth > _MAX_DEPTH or element.tag in ("script", "style", "svg", "noscript", "rt"):
        return
    is_control = role & (roles.CONTROL | roles.CREDIT) == roles.CONTROL
    if is_control and not (role & roles.CAPTION and len("".join(element.itertext())) > 25):
        return
    if role & roles.CREDIT:
        inherited = role & (roles.CAPTION | roles.CREDIT)
    elif role & roles.BYLINE and len("".join(element.itertext())) < 90 and not role & roles.DESCRIPTION:
        inherited = roles.BYLINE
    elif role & (roles.CAPTION | roles.DESCRIPTION):
        inherited = roles.CAPTION
    run, alone = element.text or "", True
    for child in element:
        inner = list(_pieces(child, role_of, inherited, depth + 1))
        is_last = child.getnext() is None and not (child.tail or "").strip(" .\n\t")
        in_sentence = (run.strip() or (child.tail or "").strip()) and not (is_last and _closes(run))
        if child.tag == "span" and len(inner) == 1 and _is_aside(inner[0].text, opens=not run.strip()):
            in_sentence = False
        plain = all(piece.role == inherited for piece in inner)
        if plain and in_sentence and (child.tag in INLINE or (child.tag == "span" and not is_last)):
            run += " ".join(piece.text for piece in inner)
        elif inner or child.tag == "br":
            yield _Piece(run, inherited, False)
            yield from inner
            run, alone = "", False
        run += child.tail or ""
    if run:
        yield _Piece(run, inherited, alone and element.tag != "a")


def _is_byline(text: str) -> bool:
    """Whether it is "By" and names, with at most a date after them."""
    end = dates[0].start() if len(text) < 150 and (dates := dates_in(text)) else len(text)
    byline = _BYLINE.fullmatch(text[:end].removesuffix(" on ").rstrip(" |,-•·"))
    return bool(byline and is_names(byline[1]))


def _is_caption_too(piece: _Piece) -> bool:
    return bool(piece.role & roles.CAPTION) and not is_names(bare_credit(piece.text))


def _is_aside(text: str, *, opens: bool) -> bool:
    """Whether a span is no part of the sentence around it: an opening counter or credit, or a "more" sign."""
    if opens:
        return bool(re.fullmatch(_COUNTER, text.strip())) or (":" in text[:15] and _is_only_credit(text))
    return bool(_MORE.fullmatch(text))


def _closes(text: str) -> bool:
    return bool(_SENTENCE_END.search(text.rstrip()[-2:]))


def _joined(texts: Iterable[str]) -> str:
    return re.sub(r" (?=[,.)](?: |$))|(?<=\() ", "", " ".join(texts))


def _is_label(piece: _Piece, pieces: list[_Piece]) -> bool:
    """A button's text in an element of its own. "Photo:" stays, to introduce the credit after it."""
    is_word = piece.wrapped and (any(map(str.isalnum, piece.text)) or "[+]" in piece.text) and len(pieces) > 1
    return (
        is_word
        and is_control_text(piece.text)
        and not re.match(r"(?i)(photo|foto|image|bild) ?:", piece.text)
    )


def _without_echoes(pieces: list[_Piece]) -> list[_Piece]:
    """Drop the second copy of a caption that is there once for each screen size, or once cut short."""
    kept: list[_Piece] = []
    for piece in pieces:
        for index, earlier in enumerate(kept):
            short, long = sorted((earlier, piece), key=lambda each: len(each.text))
            stem = short.text.rstrip(".… ")
            if long.text.startswith(stem) and (len(stem) > 25 or (short.text == long.text and len(stem) > 3)):
                kept[index] = long
                break
        else:
            kept.append(piece)
    return kept


def _is_credit_piece(last: _Piece, previous: _Piece) -> bool:
    """Whether the last piece of a caption, which no class explains, is the photographer's name."""
    if previous.text.endswith((":", "©", "(", " by", ",")) or not any(map(str.isalpha, last.text)):
        return False
    set_apart = _closes(previous.text) or (last.wrapped and len(previous.text) > len(last.text))
    return (set_apart and is_names(last.text)) or _is_only_credit(last.text)


def _is_only_credit(text: str) -> bool:
    return len(text) < 150 and not split_credit(text)[0]
