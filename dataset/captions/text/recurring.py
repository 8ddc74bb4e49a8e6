"""Credits that have no label or known shape, and show only by ending many captions of one publisher."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...credits import bare_credit, count_words, split_credit
from ..lexicon import (
    ABBREVIATIONS,
    FUNCTION_WORDS,
    PLACE_NOUNS,
    PLACES,
    SHORT_STATES,
    SHORT_TITLES,
    is_role,
)
from ..names.spellings import fold
from .dates import CALENDAR, SHORT_CALENDAR
from .positions import MARK

MIN_CAPTIONS = 3  # that a tail must end, if a full stop, a bar or a bracket sets it off
MIN_LOOSE_CAPTIONS = 6  # if a dash or nothing does
MAX_INSIDE = 0.25  # a subject is also named within captions, and a credit hardly ever
MAX_CHARACTERS = 80
MAX_TRIES = 12  # captions on which to see whether `split_credit` already knows a tail

_BREAK = re.compile(r"""(?:[.!?…)]["”’]?| [|•/]) (?=\S)| (?=[(\[])|( [-–—]+ ?|—)""")
_LAST_NAME = re.compile(r"(?:^| )[^\sA-ZÀ-Þ][\w'’-]*(?= (?:[A-ZÀ-Þ]\S*(?: |$)){2,5}$)")
_CREDIT_WORD = re.compile(r"(?i)\b(?:photo\w*|pictures?|images?|staff|desk|archives?|supplied|provided)\W*$")
# Dates, parties, markup and slugs.
_NO_CREDIT = re.compile(r"\d{4}|^\W*[DRI][-.,)]|[<>]|&\w+;|^\W*(?i:files?)\b")
_SHORT = ABBREVIATIONS | SHORT_CALENDAR | SHORT_STATES | SHORT_TITLES
_DATES = CALENDAR | SHORT_CALENDAR


def split_recurring_credits(
    captions: Sequence[str], publishers: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Split off the tails that recur across one publisher's captions and read like a credit.

    Parameters
    ----------
    captions : sequence of str, of length n_photos
    publishers : sequence of str, of length n_photos

    Returns
    -------
    captions : list of str, of length n_photos
        Without those tails. Credits that `split_credit` knows are left for it.
    credits : list of str, of length n_photos
        The tails, or "". Neither list depends on the order of the photos.

    Examples
    --------
    >>> said = [f"{animal} graze. Tarn Valley Echo" for animal in ("Goats", "Sheep", "Cows")]
    >>> captions, credits = split_recurring_credits(said, ["echo.example"] * 3)
    >>> captions[0], credits[0]
    ('Goats graze.', 'Tarn Valley Echo')
    """
    by_publisher: dict[str, set[str]] = defaultdict(set)
    for caption, publisher in zip(captions, publishers, strict=True):
        by_publisher[publisher].add(caption)
    cuts = {publisher: _cuts(texts) for publisher, texts in by_publisher.items()}
    pairs = [
        cuts[publisher].get(text, (text, "")) for text, publisher in zip(captions, publishers, strict=True)
    ]
    return [caption for caption, _ in pairs], [credit for _, credit in pairs]


def _cuts(captions: set[str]) -> dict[str, tuple[str, str]]:
    """Caption and credit, for those of one publisher's captions that end in a recurring credit."""
    endings: dict[str, list[str]] = defaultdict(list)  # by last word, which rules out most captions at once
    for caption in captions:
        endings[caption.rstrip().rpartition(" ")[2]].append(caption)
    found: dict[str, tuple[str, str]] = {}
    everything = "\n".join(captions)
    for word, alike in endings.items():
        if len(alike) < MIN_CAPTIONS or not _may_end_credit(word):
            continue
        tails: dict[str, dict[str, bool]] = defaultdict(dict)  # the captions that each ends
        for caption in alike:
            for tail, is_set_off in _tails(caption.rstrip()):
                tails[tail].setdefault(caption, is_set_off)
        credits = {tail for tail, uses in tails.items() if _is_credit(tail, uses, everything)}
        lengths = sorted(set(map(len, credits)), reverse=True)
        for caption in alike:
            text = caption.rstrip()
            for body, tail in ((text[:-length], text[-length:]) for length in lengths):
                if tail in credits and _may_precede_credit(body) and _is_left(tail, caption):
                    found[caption] = body.rstrip(" |•/–—-"), bare_credit(tail)
                    break
    return found


def _is_left(tail: str, caption: str) -> bool:
    """Whether `split_credit` leaves the tail in the caption."""
    return split_credit(caption)[0].endswith(" ".join(tail.split()))


def _may_end_credit(word: str) -> bool:
    key = fold(word)
    is_prose = word.islower() and word.endswith(".") and not _CREDIT_WORD.search(word)
    return bool(key) and not (
        is_prose or key.isdigit() or key in _DATES or (key in PLACES and word.endswith("."))
    )


def _tails(caption: str) -> Iterator[tuple[str, bool]]:
    """The ends of `caption` that could be a credit, and whether each is clearly set off."""
    start = max(len(caption) - MAX_CHARACTERS, 0)
    for found in _BREAK.finditer(caption, start):
        body = caption[: found.end()]
        if _may_precede_credit(body):
            yield caption[found.end() :], not found[1]
    found = not caption.endswith(".") and _LAST_NAME.search(caption, start)
    if found and _may_precede_credit(caption[: found.end() + 1]):
        yield caption[found.end() + 1 :], False


def _may_precede_credit(body: str) -> bool:
    """Not a title, a preposition or a comma, which lead on to a name, nor a quotation before its speaker."""
    last = body.rstrip().rpartition(" ")[2]
    key = last.lower().removesuffix(".")
    if last.endswith("."):
        return not (key in _SHORT or len(key) == 1 or "." in key.strip("."))
    is_quoted = body.rstrip(" –—-").endswith(('"', "”")) and body.rstrip()[-1] in "–—-"
    return bool(last) and not (is_quoted or key in FUNCTION_WORDS or is_role(key) or last[-1] in ",:")


def _is_credit(tail: str, uses: dict[str, bool], everything: str) -> bool:
    """`uses` says for each caption that ends in `tail` whether that is set off."""
    if sum(uses.values()) < MIN_CAPTIONS and len(uses) < MIN_LOOSE_CAPTIONS:
        return False
    words, strays = count_words(tail)
    keys = fold(tail).split()
    # A few words in lower case may be a credit's, but not as a sentence: "Nobody was hurt."
    most_strays = 3 if _CREDIT_WORD.search(tail) else 0 if tail.endswith(".") else 1
    if not keys or strays > most_strays or words > 10 or MARK.fullmatch(tail) or _NO_CREDIT.search(tail):
        return False
    if fold(tail.rpartition(",")[2]) in PLACES or keys[-1] in PLACE_NOUNS or keys[-1] in _DATES:
        return False
    if not any(_is_left(tail, caption) for caption in sorted(uses)[:: len(uses) // MAX_TRIES + 1]):
        return False
    name = tail.removesuffix(".")
    return everything.count(f" {name} ") + everything.count(f" {name},") <= MAX_INSIDE * len(uses)
