"""From a sentence to the words and stems that vocabularies count."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache

import Stemmer

from ...common.errors import CutlineError
from .lexicon import DESK_WORDS
from .names.spellings import fold
from .settings import CaptionSettings
from .text.dates import CALENDAR, DAY, MONTH, SHORT_CALENDAR, WEEKDAY, WEEKDAYS

# Python's \w leaves out the combining marks that Indic, Arabic and Hebrew words are written with.
_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
_WORD = re.compile(rf"(?:[^\W\d_]\.){{2,}}|{_LETTER}+(?:['’´]{_LETTER}+)*")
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
    """Finds a sentence's words, leaving out stop words, numbers and, when cleaning, dates."""

    def __init__(self, settings: CaptionSettings, stop_words: Collection[str] = ()) -> None:
        self._stem = _stemmer(stemmer_name(settings))
        self._english = settings.language == "en"
        self._clean = settings.clean
        self._left_out = set(stop_words)
        if settings.clean:
            self._left_out.update(_calendar(settings.language), DESK_WORDS)
        self._entry = lru_cache(maxsize=2**17)(self._look_up)

    def __call__(self, sentence: str) -> list[tuple[str, str]]:
        """The (word in lower case, stem) pairs of `sentence`, in order."""
        if self._clean and self._english:
            sentence = _DATE_OR_LABEL.sub(" ", sentence)
        return list(filter(None, map(self._entry, _WORD.findall(sentence))))

    def _look_up(self, token: str) -> tuple[str, str] | None:
        word = "u.s." if token == "US" else _CLITIC.sub("", token.lower().replace("’", "'").replace("´", "'"))
        too_short = len(word) < 2 and word < "\u2e80"  # one Chinese, Japanese or Korean sign can be a word
        if too_short or word in self._left_out or _NUMBER.fullmatch(word):
            return None
        stem = word.replace(".", "") if "." in word else self._stem(word)
        return word, fold(stem).replace(" ", "") or word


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
    return [stem for _, stem in Words(settings or CaptionSettings())(query)]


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
