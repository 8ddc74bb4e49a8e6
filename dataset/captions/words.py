"""From a sentence to the words and stems that vocabularies count."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

import Stemmer

from ...common.errors import CutlineError
from .lexicon import ABBREVIATIONS, DESK_WORDS, PARTICLES, PREFIXES, SHORT_TITLES
from .names.spellings import fold, name_key
from .settings import CaptionSettings
from .text.dates import CALENDAR, DAY, MONTH, SHORT_CALENDAR, WEEKDAY, WEEKDAYS

# Python's \w leaves out the combining marks that Indic, Arabic and Hebrew words are written with.
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"(?:[^\W\d_]\.){{2,}}|{_LETTER}+(?:['’´]{_LETTER}+)*")
_PREFIXED_WORD = re.compile(rf"(?i:(?:{'|'.join(sorted(PREFIXES))})-(?=[^\W\d]))?(?:{_WORD.pattern})")
_PARTY = re.compile(r"\b[DRI](?:-|\., )[A-Z][\w.]*")  # "R-N.J."
_FRAGMENTS = (ABBREVIATIONS | PARTICLES | PREFIXES | SHORT_TITLES) - {
    "ben",
    "bin",
    "counter",
    "den",
    "post",
    "pro",
    "van",
}
_CLITIC = re.compile(r".*n't$|'(?:s|d|m|re|ve|ll)$")
_NUMBER = re.compile(r"[\W\d]+(?:st|nd|rd|th|s|am|pm)?")

# These are dates only by their capital or their company: protesters march, and the sun sets.
_ALSO_WORDS = frozenset({"march", "mar", "sat", "sun", "wed"})
_DATE_OR_LABEL = re.compile(
    rf"\bMarch\b|{WEEKDAY}(?=,? (?:{MONTH}|{DAY}))|\b(?i:mar(?:ch)?\.?,? (?=\d)|(?<=\d )mar(?:ch)?\b"
    r"|(?:file|archive|handout|pool) (?:photo(?:graph)?|picture|image)s?\b)"
)


def stemmer_name(settings: CaptionSettings) -> str:
    """The Snowball algorithm that `settings` ask for."""
    return settings.stemmer or settings.language


@lru_cache
def _stemmer(name: str) -> Callable[[str], str]:
    if name == "none":
        return str
    try:
        return Stemmer.Stemmer(name).stemWord
    except (KeyError, UnicodeError):
        choices = ", ".join(Stemmer.algorithms())
        raise CutlineError(f"there is no stemmer '{name}'; set stemmer to none or one of {choices}") from None


class Words:
    """Finds a sentence's words, leaving out stop words, numbers and, when cleaning, dates.

    With `fragments`, "co-owner" is two words and "Sen." is one, as the paper's protocol and queries have it.
    """

    def __init__(
        self, settings: CaptionSettings, stop_words: Collection[str] = (), *, fragments: bool = False
    ) -> None:
        self._stem = _stemmer(stemmer_name(settings))
        self._drops_dates = settings.clean and settings.language == "en"
        self._mends = self._drops_dates and not fragments
        self._left_out = set(stop_words)
        if settings.clean:
            self._left_out.update(_calendar(settings.language), DESK_WORDS, _FRAGMENTS if self._mends else ())
        self._entry = lru_cache(maxsize=2**17)(self._look_up)

    def __call__(self, sentence: str, names: Iterable[tuple[str, str]] = ()) -> list[tuple[str, str]]:
        """The (word, key) pairs of `sentence`, in order. `names` are (as written, as counted)."""
        found, done = [], 0
        for written, name in names:
            if not (self._mends or " " in name):
                continue  # without the English rules, a lone capitalised word is too often no name
            start = sentence.find(written, done)
            while start >= 0 and not _stands_alone(sentence, start, start + len(written)):
                start = sentence.find(written, start + 1)
            if start >= 0 and (key := name_key(name)):  # else it went with a position mark
                found += [*self._plain(sentence[done:start]), (name, key)]
                done = start + len(written)
        return found + self._plain(sentence[done:])

    def _plain(self, text: str) -> list[tuple[str, str]]:
        if self._drops_dates:
            text = _DATE_OR_LABEL.sub(" ", text)
        tokens = _PREFIXED_WORD.findall(_PARTY.sub(" ", text)) if self._mends else _WORD.findall(text)
        return list(filter(None, map(self._entry, tokens)))

    def _look_up(self, token: str) -> tuple[str, str] | None:
        word = "u.s." if token == "US" else _CLITIC.sub("", token.lower().replace("’", "'").replace("´", "'"))
        too_short = len(word) < 2 and word < "\u2e80"  # one Chinese, Japanese or Korean sign can be a word
        if too_short or word in self._left_out or _NUMBER.fullmatch(word):
            return None
        if "-" in word and word.partition("-")[2] in self._left_out:
            return None  # "mid-March"
        stem = word.replace(".", "") if "." in word else self._stem(word)
        return word, fold(stem).replace(" ", "") or word


def _stands_alone(text: str, start: int, end: int) -> bool:
    return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())


def stems(query: str, settings: CaptionSettings | None = None) -> list[str]:
    """The keys that the words of a query have in a vocabulary of words. Needs no spaCy model.

    Parameters
    ----------
    query : str
        Any text.
    settings : CaptionSettings, default=None
        The settings that the vocabulary was made with.

    Returns
    -------
    keys : list of str
        One for each word, in order. Numbers have none; with cleaning, nor have dates. Stop words stay.

    Examples
    --------
    >>> stems("Running dogs, Monday")
    ['run', 'dog']
    """
    return [stem for _, stem in Words(settings or CaptionSettings(), fragments=True)(query)]


def _calendar(language: str) -> Collection[str]:
    """The names of months and weekdays, in lower case."""
    if language == "en":
        return (CALENDAR | SHORT_CALENDAR | {f"{day.lower()}s" for day in WEEKDAYS}) - _ALSO_WORDS
    from babel import Locale, localedata

    if not localedata.exists(language):
        return set()
    locale = Locale(language)
    tables = [
        names[use]["wide"] for names in (locale.months, locale.days) for use in ("format", "stand-alone")
    ]
    return {word for table in tables for name in table.values() for word in _WORD.findall(name.lower())[:1]}
