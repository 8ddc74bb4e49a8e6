"""What an element is for, as told by its tag and by the words in its class and like attributes."""

import re
from functools import lru_cache
from itertools import islice

from ..parsing import Element

CAPTION = 1
CREDIT = 2
DESCRIPTION = 4  # a caption only where it stands right beside a photo
FRAME = 8  # holds a photo and its text
CONTROL = 16  # buttons, counters and text for screen readers
FURNITURE = 32  # adverts, authors, comments and menus
MARGIN = 64  # asides and widgets, which inside an article may hold its photos
PLAYER = 128
HEADING = 256
BYLINE = 512  # inside a caption, its photographer
TEASER = 1024  # only if it leads to another page: some sites call an article's own lead photo a teaser
DOUBTFUL = 2048  # a longer name mentions adverts, video or a margin, as "keep-ads-off" does
NOT_A_PHOTO = FURNITURE | TEASER | PLAYER

_WORDS = {
    CAPTION: "cutline legend legende legenda leyenda epigrafe didascalia dida bildtext bildunterschrift "
    "bildunterzeile bildlegende bildetekst billedtekst bildtekst kuvateksti bijschrift onderschrift podpis "
    "popisek piefoto piedefoto cap capt cptn imgdesc keterangan",
    CREDIT: "copyright copyrights photographer fotograf fotografo attribution courtesy rights bildquelle "
    "bildrechte bildnachweis urheber cred",
    DESCRIPTION: "description desc descr descripcion descricao subtitle infotext pie opis",
    FRAME: "pic figure fig media immagine slide gallery galerie galeria visual hero",
    CONTROL: "button btn icon icons toggle counter pagination share sharing social zoom enlarge expand "
    "fullscreen close sronly visuallyhidden offscreen tooltip count arrow controls reactions",
    TEASER: "related teaser teasers recommended recommendation recommendations recirc recirculation promo "
    "promos trending popular mostread mostpopular readmore readalso readnext morestories relacionadas "
    "relacionados correlati seealso",
    FURNITURE: "outbrain taboola sponsored advert advertisement advertising ad ads adslot werbung anzeige "
    "publicidad newsletter signup comments avatar author authors autor byline bio contributor logo navbar "
    "menu",
    MARGIN: "sidebar rail footer",
    PLAYER: "video videos player audio podcast youtube jwplayer brightcove",
    BYLINE: "source author autor byline quelle fuente fonte owner agency",
}
_BY_WORD = {
    word: sum(role for role, words in _WORDS.items() if word in words.split())
    for word in " ".join(_WORDS.values()).split()
}
_AMBIGUOUS = frozenset(("ad", "ads", "advertising", "video", "videos", "audio", "sidebar", "rail"))
# Words that say where a thing stands or what wraps it, and so leave the meaning of a name as it is.
_PLAIN_WORDS = """
    slot wrapper wrap container box block unit inline embed mod module banner js widget item poster thumbnail
    top bottom left right
"""
_UNDOUBTED = _AMBIGUOUS | frozenset(_PLAIN_WORDS.split())
_TAGS = {
    "figcaption": CAPTION,
    **dict.fromkeys(("figure", "dl"), FRAME),
    "aside": MARGIN,
    "footer": MARGIN,
    "nav": FURNITURE,
    "cite": BYLINE,
    **dict.fromkeys(("video", "audio", "iframe"), PLAYER),
    **dict.fromkeys(("h1", "h2", "h3", "h4"), HEADING),
    **dict.fromkeys(("button", "svg", "script", "style", "select", "input", "label", "title"), CONTROL),
}
_PART = re.compile(r"[^-_.]+")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Names that tell of a state, a topic or a style, as in "has-caption", "tag-video" and "[&_img]:w-full".
_NO_ROLE = re.compile(r"^(?:tag|category|hide|show|aspect)-|[\[:]")
# A generated name, which may spell "ad" by chance.
_HASH = re.compile(r"(?!.*[A-Za-z][a-z]{3})(?=.*[A-Z])\w{5,9}|(?=.*\d[a-z])(?!.*[a-z]{5}).*")
_HIDDEN = re.compile(r"screen-reader|show-for-sr|hide-caption")
_PHOTO = re.compile(r"image|img|photo|foto|picture|bild")  # also inside a longer word
_PHOTO_TEXT = re.compile(
    rf"(?:{_PHOTO.pattern}|\bpic|figure) ?(?:info )?(?:description|desc|text|txt|title)$"
)
_NAMING = frozenset(
    (
        "class",
        "id",
        "itemprop",
        "slot",
        "data-testid",
        "data-test-id",
        "data-test",
        "data-component",
        "data-qa",
    )
)
_QUALIFIER = re.compile(r"--|(?:^|[-_])(?:has|with|without|no|not)[-_A-Z]|(?<=[a-z])(?:Has|With|No)[A-Z]")


def role_of(element: Element) -> int:
    """The flags of this module that apply to `element`."""
    tag = element.tag
    if not isinstance(tag, str):
        return CONTROL  # a comment
    role = _TAGS.get(tag) or (_role_of_names(tag) if "-" in tag else 0)
    if (tag == "a" or element.get("role") == "button") and _is_button(element):
        role |= CONTROL
    for attribute in element.keys():  # noqa: SIM118 - iterating an element gives its children
        if attribute in _NAMING:
            role |= _role_of_names(element.get(attribute)[:500])
    return role


def _is_button(link: Element) -> bool:
    """A short link that leads nowhere, and ends its line, works a script: "more", "Click to enlarge"."""
    href = link.get("href", "#")
    is_inert = href == "#" or href.startswith("javascript:")
    if not is_inert or (link.tail or "").strip() or link.find(".//img") is not None:
        return False
    return len("".join(islice(link.itertext(), 9)).strip()) < 30


@lru_cache(maxsize=16384)
def _role_of_names(names: str) -> int:
    role = CONTROL if _HIDDEN.search(names) else 0
    for name in names.split():
        role |= _role_of_name(name)
    return role


@lru_cache(maxsize=16384)
def _role_of_name(name: str) -> int:
    if _NO_ROLE.search(name):
        return 0
    parts = _PART.findall(_QUALIFIER.split(name)[0])
    words = [word for part in parts for word in _words_in(part)]
    text = " ".join(words)
    role = CAPTION if "caption" in text or _PHOTO_TEXT.search(text) else 0
    role |= FRAME if _PHOTO.search(text) else 0
    role |= CREDIT if "credit" in text or "copyright" in text else 0
    is_compound = any(len(word) > 1 and word not in _UNDOUBTED for word in words)
    for word in _BY_WORD.keys() & (*words, *map(str.__add__, words, words[1:])):
        role |= DOUBTFUL if is_compound and word in _AMBIGUOUS else _BY_WORD[word]
    return role


def _words_in(part: str) -> list[str]:
    return [] if _HASH.fullmatch(part) else [word.lower() for word in _WORD.findall(part)]
