"""Telling a photo's credit from its caption, in plain text.

A credit is known by a label ("Foto:"), by a picture agency's name, or by its shape: a few names and
slashes in brackets or after the last sentence. In doubt, the text stays in the caption.
"""

import re
from collections.abc import Iterator
from itertools import islice

# Words that introduce a credit when a colon follows them.
_LABEL_WORDS = """
    photo photos photograph photographs photography photographer photographe photographie pic pics picture
    pictures image images img illustration illustrations graphic graphics credit credits copyright courtesy
    source sources screenshot screengrab montage collage artwork photocredit crédit crédits crédito créditos
    credito crediti foto fotos foto's fotó fotot fotók fotografia fotografía fotografie fotograf fotógrafo
    fotoğraf fotografi fotografija fotka fot fonte fuente imagen imagem immagine ilustración ilustração
    illustrazione ilustrace ilustracija illustratie bild bilder bilde billede bildquelle bildrechte
    bildnachweis fotocredit quelle grafik grafika grafikk grafiikka rechte urheber archivbild archivfoto
    symbolbild symbolfoto themenbild fotomontage pressefoto pressfoto pressbild arkivfoto arkivbild
    privatfoto illustrasjon illustrasjonsfoto skjermdump beeld bron kuva kuvat kuvaaja lähde källa kilde
    mynd ljósmynd zdjęcie źródło zdroj snímek autor forrás kép sursa izvor vir nuotr nuotrauka attēls kaynak
    görsel sumber gambar ảnh nguồn picha isithombe hoto sawir larawan argazkia llun supplied
    фото фотография фотограф источник иллюстрация коллаж скриншот джерело світлина снимка снимки източник
    извор φωτογραφία φωτό φωτο πηγή
    צילום צילומים קרדיט איור تصوير الصورة المصدر عکس عكس منبع تصویر
    फोटो फ़ोटो तस्वीर साभार स्रोत ছবি படம் ภาพ
    写真 撮影 提供 画像 出典 图 圖 图片 圖片 摄影 攝影 图源 圖源 来源 來源 图片来源 圖片來源 사진 출처 그래픽
"""
# Words that may stand before a label, as in "Mandatory Credit:" and "Crédit photo :".
_QUALIFIER_WORDS = "mandatory file staff stock archive handout official featured lead header cover main press"
# Lower-case words that names and credits hold, and that are therefore no sign of a sentence.
_JOINER_WORDS = """
    for via the of and by to special de del della der den des di do da dos das du la le el al van von bin ter
    für pour para per voor för y e und et s pool contributor freelance staff archive archives archiv archivo
    arquivo file handout supplied submitted provided privat private com org net www inc co news agency cc sa
    divulgação reprodução
"""
_LABELS = frozenset(_LABEL_WORDS.split())
_LEADS = _LABELS | frozenset(_QUALIFIER_WORDS.split())
_KNOWN = _LEADS | frozenset(_JOINER_WORDS.split())

_AGENCIES = (
    "reuters|(?:the )?associated press|getty(?: ?images)?(?! (?:museum|center|villa))|afp",
    "agence france.presse|dpa|picture.alliance|imago(?: images)?|shutterstock|istock(?:photo)?|alamy",
    "unsplash|pixabay|pexels|freepik|dreamstime|depositphotos|fotolia|123rf|adobe ?stock|stock.adobe",
    "wiki[mp]edia(?: commons)?|creative commons|public domain|flickr|wireimage|filmmagic|nurphoto",
    "zuma(?: ?press| wire)|action images|action press|imagn|europa press|anadolu(?: agency| ajansı)?",
    "xinhua|kyodo|yonhap|scanpix|ritzau|lehtikuva|lapresse|folhapress|cuartoscuro|abaca(?:press)?",
    "bestimage|maxppp|backgrid|(?:the )?canadian press|gallo images|pa (?:wire|media|images|archive)",
    "epa.efe|риа новости|тасс|رويترز|أ ف ب|أسوشيتد برس|غيتي|רויטרס",
)
_ACRONYMS = "AP|EFE|ANSA|ANP|NTB|AAP|UPI|SIPA|TASS|PTI|IANS|SWNS|KEYSTONE|BELGA|ČTK"
_AGENCY = re.compile(rf"\b(?:(?i:{'|'.join(_AGENCIES)})|{_ACRONYMS})\b")
# Agencies whose names are also other things, and so count only alone or beside a slash.
_SHORT_AGENCY = re.compile(
    r"(?:^|/) ?(?:EPA|PA|APA|AA|TT|CP|PAP|MTI|ANI|DHA|İHA|DR"
    r"|Bloomberg|Keystone|Belga|Lusa|epd|Ansa|Efe|Supplied|Privat) ?(?:/|$)"
)
_SHORT_JOIN = re.compile(r"(?:[,(-]|\bfor) ?$")
_PRESS = re.compile(r"(?i)\b(?:times|post|news|journal|magazine|tribune|herald|globe|inquirer|press|daily)$")

_WORD = re.compile(r"[^\W_]+(?:-[a-z]{2,5}\b)?")
_BRACKETS = re.compile(
    r"[(（\[【]((?:[^()（）\[\]【】]|\([^()]{0,40}\)){1,200}(?=[)）\]】])|[^()（）\[\]【】]{1,200}$)[)）\]】]*"
)
_STOP = r"""[.!?…。](?: ?["”’»“]|&\w{4,5};)?"""
_ENDS_SENTENCE = re.compile(rf"(?:{_STOP}|[)\]])$")
_SENTENCE_BREAK = re.compile(r"""(?<=\w{3}|..[\d)”"’»]) ?[.!?]["”’»]? (?=[^\W\d])""")
# Where a credit with no label may begin: after a sentence, a date or a bar.
_OPENING = re.compile(
    rf"(?<! [A-Z])(?<! [A-Z] ){_STOP}(?: ?[/|–—] ?| - | |(?<=[a-z]\.)(?=[A-Z]{{2}}))"
    r"|(?<=\d\d) (?:- )?| [|•] |。"
)
_BAR = re.compile(r" [/|] ")
_NOTES = re.compile(r" (?:\d{4}|\d+[/.-]\d|\(|- |--|\*\*|ORG XMIT)")
_COLON = re.compile(r"[:：=]|(?<=[Ff]ot)\.|(?<=[圖图])[/／]| [-–|/] ")
_LAST_WORD = re.compile(r"([^\s.,;:|/()（【\[!?。、，“”\"»«—–-]+)[ -]?$")
_PHRASE = re.compile(
    r"[©Ⓒⓒ📷📸]|^\([Cc]\)(?=\w)|\bCopyright(?= [A-Z\d©])|\bCredit\.\.\.|(?:^|(?<=\())Dok\."
    r"|\b(?:(?:AP|AFP|File|Staff|Pool|Courtesy|Handout|Submitted|Contributed|Official(?: [A-Z]\w+){1,2}) )?"
    r"(?i:(?:photo )?(?:illustrations?|composite|collage)|photo(?:graph)?(?:s|y)?|pictures?|images?|graphic"
    r"|footage|foto|bild|screenshot) "
    r"(?i:by|courtesy(?: of)?|provided by|supplied by|credit(?: should read)?|via|von|aus|door|cortesía)\b"
    r"|(?:^|(?<=[.!?] ))(?:Photo|PHOTO|Foto|FOTO|Фото|Beeld)(?=(?: [A-ZÀ-ÞЀ-Я][\w/'’-]*){1,4}\.?$)"
    r"|\b(?i:courtesy(?: of)?|cortesía(?: de)?)\b"
)
# A wire service signs straight after the caption's last word.
_SIGNATURE = re.compile(
    r"(?:Action Images via (?i:Reuters)|ACTION IMAGES VIA REUTERS|REUTERS|Reuters|AFP PHOTO|AP Photo"
    r"|EPA(?:-EFE)?|EFE|ANSA) ?/ ?(?=[A-ZÀ-Þ])"
    r"|Pool via REUTERS|Handout via REUTERS|AFP PHOTO\b"
)
# Sites that run a photographer's name into one word in capitals: "INESVARGA/HarbourGazette".
_HANDLE = re.compile(r"(?<= )[A-ZÀ-Þ]{8,}/(?=\w*[a-z])[A-Z][\w.]{3,40}$")
# What names no maker, and is a credit only when it is the whole text or the whole of a last bracket.
_SOURCE = re.compile(
    r"(?i)(?:reprodução|divulgação|archiv[oe]?|arquivo|handout|supplied|privat|screenshot|instagram|twitter"
    r"|facebook|youtube|tiktok|(?:courtesy|submitted|contributed|provided|staff|supplied) (?:photo|image)"
    r"|(?:www\.)?[\w-]+\.(?:com|org|net))(?: ?/ ?@?[\w. ]{1,40})?"
)
_SOURCE_NOTE = re.compile(r"(?:Sources?|Quelle|Fonte|Fuente|Источник) ?: ")
_PROVIDED = re.compile(r"(?i)(?:provided|supplied|submitted|contributed)(?: by\b|:)|via ")
_FILE_NOTE = re.compile(r"(?i)^files?\b[^,/]{0,30}?(?:, ?| by |: )|, files?(?: photo)?$")
_PERSON = re.compile(r"(?:[A-ZÀ-Þ][\w'’.-]* (?:(?:de|del|van|von|der|al|bin|da|la) )*){1,3}[A-ZÀ-Þ][\w'’-]+")
# Words that make a capitalised bracket a place, a position or a remark.
_NO_PERSON = re.compile(
    r"\b(?:(?:North|South|East|West)(?:ern)? |(?:New|San|Los|Las|St\.|Far|Top|Not|The) "
    r"|(?:Left|Right|Cent(?:er|re)|Row|Party|City|County|States?|Republic|Kingdom|Photo|Time)$)"
)
_NAME_AND_SLASH = re.compile(r"(?<= )[A-ZÀ-Þ][\w'’-]+ [A-ZÀ-Þ][\w'’-]+ ?/[^()]{2,80}$")
_EAST_ASIAN = re.compile(
    r"(?:^|(?<=[\s、。，＝（(.]))(?:[^\s、。，＝（()]{1,16}(?:撮影|提供|供图|供圖|[摄攝])"
    r"|(?:\w{0,8}[记記]者 ?)?\w{2,4}[ /／][摄攝]影?"
    r"|(?:ロイター|共同|時事|AP|ＡＰ|AFP|ＡＦＰ|・)+|연합뉴스|뉴시스|뉴스1)$"
)
# Korean papers sign "place=name 기자", perhaps with an address and a date.
_KOREAN = re.compile(r"(?<![^\s(.])/?(?:\w{1,10}=)?(\w{2,4} 기자)(?: [\w.]+@[\w.]+)?(?: /?[\d.]{6,11}/?)?$")
_SEPARATORS = " |/•·–—-,:、，＝="

_MAX_TRIES = 8  # places tried for each kind of credit

Span = tuple[int, int]


def split_credit(text: str) -> tuple[str, str]:
    """Split a photo's text into its caption and its credit.

    Parameters
    ----------
    text : str
        Plain text in any language. Runs of white space become one space.

    Returns
    -------
    caption : str
        The text without its credit, and without picture-desk codes that follow the credit. Sentences that
        follow it stay. Empty if the text is only a credit.
    credit : str
        The credit without its brackets and its label. Empty if there is none.

    Examples
    --------
    >>> split_credit("A ferry leaves at dawn. (Photo by Ines Varga/Getty Images)")
    ('A ferry leaves at dawn.', 'Ines Varga/Getty Images')
    """
    caption, credit = " ".join(text.split()), ""
    if _SOURCE.fullmatch(caption) or _SOURCE_NOTE.match(caption):
        return "", bare_credit(caption) or caption
    for _ in range(4):  # wire captions are often signed twice
        span = caption and min(_credit_spans(caption), key=lambda span: (span[0], -span[1]), default=None)
        if not span:
            break
        before, after = caption[: span[0]].rstrip(_SEPARATORS + "(（["), caption[span[1] :]
        credit = credit or bare_credit(caption[span[0] : span[1]])
        if after.strip() == "." or after.lstrip().startswith(". "):
            before += "." if before and not _ENDS_SENTENCE.search(before[-3:]) else ""
        after = after.lstrip(_SEPARATORS + ";.)")
        kept = _is_prose(after) or not (before or _is_credit(after) or _BRACKETS.match(after))
        caption = f"{before} {after}".strip() if kept else before
    return caption, credit


def bare_credit(text: str) -> str:
    """Text that is known to be a credit, without its brackets, its label and its copyright sign."""
    text = " ".join(text.split()).strip(_SEPARATORS)
    if whole := _BRACKETS.fullmatch(text.rstrip(". ")):
        text = whole[1].strip()
    if text.count("(") != text.count(")"):
        text = text.strip("() ")
    if reporter := _KOREAN.fullmatch(text):
        return reporter[1]
    for _ in range(3):  # "File photo by" stays, since it tells that the photo is old
        starts = (end for start, end, _ in _labels(text[:60]) if start == 0 and text[:4].lower() != "file")
        text = text[max(starts, default=0) :].lstrip(_SEPARATORS)
    return "" if text.casefold() in _LABELS - {"supplied"} else text.rstrip(_SEPARATORS + ".")


def is_names(text: str) -> bool:
    """Whether `text` is only a few names, which is a credit if the markup sets it apart from a caption."""
    words, strays = count_words(text[:200])
    if re.search(r"[!?]|\d{4}|^\d", text) or not 0 < words <= 10:
        return False
    return strays == 0 or (strays <= 2 and "/" in text)


def _credit_spans(text: str) -> Iterator[Span]:
    brackets = list(_BRACKETS.finditer(text))
    yield from (match.span() for match in brackets[-_MAX_TRIES:] if _is_bracketed_credit(text, match))
    inside = {index for match in brackets for index in range(*match.span())}
    for spans in (_labelled(text), _signed(text), _unlabelled(text)):
        if span := next((span for span in spans if span[0] not in inside), None):
            yield span


def _labels(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each label's start and end, and whether it is one that a sentence would not hold."""
    for colon in _COLON.finditer(text):
        start, words = colon.start(), []
        while len(words) < 3 and (word := _LAST_WORD.search(text, max(start - 16, 0), start)):
            if word[1].casefold() not in _LEADS or (words and word[1].islower() and words[0].istitle()):
                break
            start = word.start()
            words.append(word[1])
        if words and words[0].casefold() in _LABELS:
            yield start, colon.end(), len(colon[0]) == 1 and not words[-1].islower()
    for phrase in _PHRASE.finditer(text):
        yield *phrase.span(), not phrase[0][0].isalpha()


def _starts_sentence(text: str, index: int) -> bool:
    before = text[max(index - 12, 0) : index].rstrip(" /")
    return index == 0 or bool(_ENDS_SENTENCE.search(before)) or before.endswith(("|", "—", "–", " -", "•"))


def _credit_end(text: str, start: int) -> int:
    """Where a credit that begins at `start` gives way to a sentence or to a desk's notes."""
    window = text[start : start + 300]
    for stop in islice(_SENTENCE_BREAK.finditer(window), 3):
        if _is_prose(window[stop.end() :]):
            return start + stop.start()
    notes = re.search(
        r" (?:\([^()]*(?:Tags:|should read)|\([A-Z ]{5,}\)|\*\*|--|ORG XMIT|- \d{5}|/ RESTRICTED)", window
    )
    return start + (notes.start() if notes else len(window))


def _labelled(text: str) -> Iterator[Span]:
    for start, end, certain in sorted(islice(_labels(text), _MAX_TRIES)):
        stop = _credit_end(text, end)
        credit = text[end:stop].strip()
        words, strays = count_words(credit)
        if start == 0 and text[end - 1] in ": ":
            # "Photo: Crews clear the road" is a caption, and "Source:" or "Credit:" never is.
            fits = strays <= (1 if words <= 3 else 0) or _is_credit(credit) or "redit" in text[:end]
        elif certain:
            fits = strays <= (
                6
                if _starts_sentence(text, start)
                or (text[start].isupper() and stop == len(text) and text[-1] != ".")
                else 2
            )
        elif _starts_sentence(text, start):
            fits = strays <= 2
        else:
            fits = strays == 0 and text[start].isupper() and stop == len(text) and words > 0
        if fits and words <= 30:
            yield start, stop


def _signed(text: str) -> Iterator[Span]:
    for match in islice(_SIGNATURE.finditer(text), _MAX_TRIES):
        stop = _credit_end(text, match.end())
        if count_words(text[match.end() : stop])[1] <= 2:
            yield match.start(), stop
    if max(text[-5:], default="") > "\u2fff" and (match := _EAST_ASIAN.search(text, max(len(text) - 30, 0))):
        yield match.span()
    for pattern, sign in ((_KOREAN, "기자"), (_HANDLE, "/")):
        if sign in text and (match := pattern.search(text, max(len(text) - 90, 0))):
            yield match.span()


def _unlabelled(text: str) -> Iterator[Span]:
    openings = [0, *(match.end() for match in _OPENING.finditer(text))]
    for start in openings[:2] + openings[2:][-_MAX_TRIES:]:
        window = text[start : start + 160]
        credit = _NOTES.split(window, maxsplit=1)[0]
        if (credit == window or "/" in credit or " for " in credit) and _is_credit(credit, alone=start == 0):
            yield start, start + len(window if ":" not in window and _is_credit(window) else credit)
    *_, (start, last) = [(0, ""), *((bar.start(), text[bar.end() :]) for bar in _BAR.finditer(text))]
    first, _, rest = last.partition(" ")
    if _AGENCY.fullmatch(last) or (first.casefold() in _LABELS and is_names(rest)):
        yield start, len(text)
    before, bar, last = text.rpartition(" | ")
    if bar and _ENDS_SENTENCE.search(before[-3:]) and is_names(last):
        yield len(before), len(text)
    named = "/" in text and _NAME_AND_SLASH.search(text, max(len(text) - 120, 0))
    # After a spaced slash, capitals may be a caption's German nouns as well as a photographer.
    is_spaced = named and _AGENCY.fullmatch(last := named[0].rpartition(" / ")[2]) and last.islower()
    if named and not is_spaced and _has_agency(named[0]) and _is_credit(named[0]):
        yield named.span()


def _is_bracketed_credit(text: str, match: re.Match[str]) -> bool:
    inner = match[1].strip()
    words, strays = count_words(inner)
    is_last = match.start() > 0 and not text[match.end() :].strip(". ")
    if is_last and (
        (_SOURCE.fullmatch(inner) and " " in inner) or _PROVIDED.match(inner) or _is_signature(text, match)
    ):
        return True
    if not words or all(
        word in _LEADS and word not in ("courtesy", "supplied") for word in inner.casefold().split()
    ):
        return False  # "(file photo)" names nobody
    if any(start == 0 and (certain or strays <= 3) for start, _, certain in _labels(inner)):
        return True
    after_sentence = match.start() > 0 and _starts_sentence(text, match.start())
    following = text[match.end() : match.end() + 200].strip()
    if following.strip(". ") and not (after_sentence or following.startswith(". ") or match.start() == 0):
        return False
    if _is_credit(inner, alone=not after_sentence) or (not inner.isascii() and _EAST_ASIAN.fullmatch(inner)):
        # "... the Environmental Protection Agency (EPA)." ends a sentence of its own.
        return after_sentence or words > 1 or not following or match.start() == 0
    if after_sentence and not following and text[: match.start()].rstrip()[-1] not in ")]":
        named = strays == 0 and inner[0].isupper() and words <= 10 and len(inner) > 2
        described = strays <= 2 and inner.casefold().endswith((" photo", " commons", ".com", ".org"))
        return (named or described) and not re.search(
            r"\d{4}|^[LRC]\b.?-|^[DR] ?-|\d$|(?i:^symbol|^archi)", inner
        )
    return False


def _is_signature(text: str, match: re.Match[str]) -> bool:
    """Whether the last bracket holds a photographer's name, though no sentence ends before it."""
    inner, before = match[1].strip(), text[: match.start()].rstrip()
    name = _FILE_NOTE.sub("", inner)
    maker, slash, outlet = (part.strip() for part in name.partition("/"))
    if slash:
        return (
            is_names(maker)
            and is_names(outlet)
            and (maker.isupper() or bool(_PERSON.fullmatch(maker)))
            and len(outlet) > 2
        )
    if not _PERSON.fullmatch(name) or _NO_PERSON.search(name):
        return False
    previous = before.rpartition(" ")[2]
    spells_out = previous.isupper() and previous == "".join(word[0] for word in name.split())
    # "Hamlet (Ola Berg) greets Ophelia (Ines Varga)." names a cast.
    is_cast = any(_PERSON.fullmatch(other[1]) for other in _BRACKETS.finditer(before))
    is_aside = previous.istitle() and text.endswith(".") and not previous.endswith("day")
    return name != inner or not (spells_out or is_cast or is_aside)


def count_words(text: str) -> tuple[int, int]:
    """How many words `text` has, and how many of them would be out of place in a credit."""
    words = _WORD.findall(_AGENCY.sub("A", text))
    return len(words), sum((word.islower() and word not in _KNOWN) or _is_uncased(word) for word in words)


def _is_uncased(word: str) -> bool:
    return word.isalpha() and word.lower() == word.upper()


def _has_agency(text: str) -> bool:
    return bool(_AGENCY.search(text) or _SHORT_AGENCY.search(text))


def _is_credit(text: str, *, alone: bool = False) -> bool:
    """Whether the whole of `text` has a credit's shape. With no sentence before it, more is asked."""
    tokens = text.split()
    strays = sum(token.islower() and token.isalpha() and token not in _KNOWN for token in tokens[:20])
    if (
        not 0 < len(tokens) <= 20
        or strays > 4
        or (strays > 1 and "/" not in text)
        or _SENTENCE_BREAK.search(text)
        or _HANDLE.search(text)
    ):
        return False
    words, strays = count_words(text)
    parts = [part.split() for part in re.split(r"[/|]| via ", text)]
    if strays > 2 or not words:
        return False
    if _has_agency(text.rstrip(". ")):
        if len(parts) > 1:
            # In "Ana Silva REUTERS/Tom Reed" the first name ends the caption.
            first = _AGENCY.search(" ".join(parts[0]))
            if first and first.start() and not _SHORT_JOIN.search(first.string[: first.start()]):
                return False
            return len(parts[0]) <= 4 and strays <= sum(len(part) == 1 for part in parts)
        others = [word for word in _WORD.findall(_AGENCY.sub("", text)) if word.casefold() not in _KNOWN]
        if not others or _SHORT_AGENCY.fullmatch(text.rstrip(". ")):
            return True
        last = max(match.end() for match in _AGENCY.finditer(text))
        signed = text[last:].strip(" ).") in ("", "com") and (not alone or re.search(r"[,(-]| for ", text))
        return bool(signed) and len(others) <= 4 and strays <= (" - " in text)
    if (
        strays
        or (text.endswith(".") and (alone or not 2 <= len(parts[0]) <= 3 or len(parts) == 1))
        or any(character.isdigit() for character in text[:12])
    ):
        return False
    if len(parts) > 1:
        short = all(0 < len(part) <= 6 for part in parts)
        return short and (2 <= len(parts[0]) <= 4 or not alone or 2 <= len(parts[-1]) <= 3)
    person, _, outlet = text.partition(" for ")
    return 2 <= len(person.split()) <= 4 and bool(outlet) and (not alone or bool(_PRESS.search(outlet)))


def _is_prose(text: str) -> bool:
    """Whether `text` reads as a sentence, and not as a desk's codes or a further credit."""
    text = text[:300]
    words, strays = count_words(text)
    if _BRACKETS.match(text) or re.match(r"[A-Z ]{7,30}:|\d{5}|Ran on:|(?i:to go with)", text):
        return False
    return (strays >= 3 and strays * 4 >= words) or (strays >= 1 and words >= 3 and text.endswith("."))
