"""When two spellings are one name, and when a short name stands for a longer one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

NUMERALS = frozenset({"ii", "iii", "iv", "vi", "vii", "viii", "xiv", "xvi"})
SUFFIXES = NUMERALS | {"jr", "sr"}

# Letters that Unicode does not decompose, and apostrophes, which come and go in names.
_PLAIN = str.maketrans("øłđıðħ", "oldidh", "'’‘´`ʻʼ") | str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})
_ACCENTS = re.compile("[\u0300-\u036f]")
_GAPS = re.compile(r"[\s.,:;\"“”()‐–—-]+")


@lru_cache(maxsize=2**17)
def fold(text: str) -> str:
    """The key under which the spellings of a name meet.

    Parameters
    ----------
    text : str
        A name.

    Returns
    -------
    key : str
        Its words without case, accents and punctuation, joined by single spaces.

    Examples
    --------
    >>> fold("José O’Hara-Núñez")
    'jose ohara nunez'
    """
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold().translate(_PLAIN)))
    return unicodedata.normalize("NFC", _GAPS.sub(" ", plain.translate(_PLAIN))).strip()


def name_key(name: str) -> str:
    """A name's key in a vocabulary of words. Its capitals keep it apart from stems: Turkey is no bird."""
    return fold(name).title()


class FullNames:
    """Joins folded names to the fullest form among `names`: "merkel" and "angela merkel", for instance."""

    def __init__(self, names: Iterable[str]) -> None:
        self._holders: dict[tuple[str, str], list[list[str]]] = defaultdict(list)  # by surname and any word
        self._first_names = set()
        for words in map(str.split, set(names)):
            if len(words) > 1:
                self._first_names.add(words[0])
                for word in set(words):
                    self._holders[surname(words), word].append(words)

    def resolve(self, name: str) -> str:
        """The one longest name that `name` is short for; `name` itself if there is none, or more than one."""
        words = name.split()
        if not words or name in self._first_names:
            return name
        holders = self._holders.get((surname(words), words[0]), ())
        longer = [other for other in holders if _is_short(words, other)]
        longest = max(longer, key=len, default=words)
        if all(other is longest or _is_short(other, longest) for other in longer):
            return " ".join(longest)
        # A stray longer name does not keep "ann lee" from "ann b lee".
        initialled = [other for other in longer if [word for word in other if len(word) > 1] == words]
        return " ".join(initialled[0]) if len(initialled) == 1 and len(words) > 1 else name


def surname(words: list[str]) -> str:
    """The last of a folded name's words, but for "jr" and the like."""
    return words[-2] if len(words) > 1 and words[-1] in SUFFIXES else words[-1]


def _is_short(short: list[str], long: list[str]) -> bool:
    """Initials and "Jr." are there to tell people apart: George W. Bush is not George H. W. Bush."""
    if len(short) >= len(long) or any(len(word) == 1 for word in short):
        return False
    remaining = iter(long)
    return all(word in remaining for word in short) and (len(short) == 1 or short[-1] == long[-1])


def full_names(names: list[str]) -> dict[str, str]:
    """For the names of the people in one caption, the fullest that it gives each."""
    spelled: dict[str, str] = {}
    for name in names:
        spelled.setdefault(fold(name), name)
    longer = FullNames(spelled)
    person = {}
    for key in spelled:
        # One word of a longer name is that person. If several people share it, it adds nobody new.
        holders = {longer.resolve(other) for other in spelled if other != key and key in other.split()}
        if len(holders) < 2:
            person[key] = spelled[holders.pop() if holders else longer.resolve(key)]
    return {name: person[fold(name)] for name in names if fold(name) in person}
