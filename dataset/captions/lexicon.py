"""What is known about English words: the lists in `lexicon.toml`, and the spaCy model's dictionary."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language

LISTS_FILE = Path(__file__).with_name("lexicon.toml")
_LISTS = tomllib.loads(LISTS_FILE.read_text(encoding="utf-8"))


def _words(name: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in _LISTS[name].split())


GIVEN_NAMES = _words("given_names")
KNOWN_ALONE = _words("known_alone")
PARTICLES = _words("particles")
SHORT_TITLES = _words("short_titles")
TITLES = _words("titles") | (SHORT_TITLES - _words("not_titles"))
WEAK_TITLES = _words("weak_titles")
ROLES = _words("roles") | TITLES
PERSON_VERBS = _words("person_verbs")
THINGS = _words("things")
THINGS_OR_SURNAMES = _words("things_or_surnames")
PLACE_PREFIXES = _words("place_prefixes")
SHIP_PREFIXES = _words("ship_prefixes")
QUALIFIERS = _words("qualifiers")
SHORT_STATES = _words("short_states")
PLACES = _words("places") | _words("state_codes") | SHORT_STATES
ABBREVIATIONS = _words("abbreviations")
DESK_WORDS = _words("desk_words")
OPENERS = _words("openers")
FUNCTION_WORDS = _words("function_words") | OPENERS

_ENDINGS = {
    "noun": [("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    "verb": [("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")],
}


def is_role(word: str) -> bool:
    """Whether `word`, in lower case, is a title or another noun for people: "coach", "co-owners"."""
    last = word.removesuffix("-elect").rpartition("-")[2]
    return last in ROLES or last.removesuffix("s") in ROLES


class Dictionary:
    """WordNet's words, as spaCy's English models carry them. Its nouns include famous names."""

    def __init__(
        self, nouns: Iterable[str] = (), verbs: Iterable[str] = (), others: Iterable[str] = ()
    ) -> None:
        self._lemmas = {"noun": frozenset(nouns), "verb": frozenset(verbs)}
        self._others = frozenset(others)

    @classmethod
    def of(cls, nlp: "Language") -> "Dictionary":
        """The dictionary in the lemmatizer of `nlp`."""
        lookups = getattr(nlp.get_pipe("lemmatizer"), "lookups")  # noqa: B009
        index, irregular = lookups.get_table("lemma_index"), lookups.get_table("lemma_exc")
        nouns, verbs = ([*index[kind], *irregular[kind]] for kind in ("noun", "verb"))
        return cls(nouns, verbs, [*index["adj"], *index["adv"], *irregular["adj"]])

    def __contains__(self, word: str) -> bool:
        return (
            word in self._others
            or word in FUNCTION_WORDS
            or self.is_a("noun", word)
            or self.is_a("verb", word)
        )

    def is_a(self, kind: str, word: str) -> bool:
        """Whether `word`, in lower case, is a form of a "noun" or a "verb"."""
        lemmas = self._lemmas[kind]
        return word in lemmas or any(
            word.endswith(ending) and word[: -len(ending)] + base in lemmas for ending, base in _ENDINGS[kind]
        )

    def is_modifier(self, word: str) -> bool:
        """Whether `word` is an adjective, an adverb or a participle, as few first names are."""
        return word in self._others or (word.endswith(("ed", "ing")) and self.is_a("verb", word))
