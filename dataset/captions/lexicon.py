"""What is known about English words: the lists in `lexicon.toml`, and the spaCy model's dictionary."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.language import Language

LISTS_FILE = Path(__file__).with_name("lexicon.toml")
_LISTS = tomllib.loads(LISTS_FILE.read_text(encoding="utf-8"))


def _words(name: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in _LISTS[name].split())


def _full_names(table: str) -> dict[str, str]:
    return {form.replace("_", " "): name for name, forms in _LISTS[table].items() for form in forms.split()}


GIVEN_NAMES = _words("given_names")
WORD_NAMES = _words("word_names")
KNOWN_ALONE = _words("known_alone")
PARTICLES = _words("particles")
SHORT_TITLES = _words("short_titles")
TITLES = _words("titles") | (SHORT_TITLES - _words("not_titles"))
WEAK_TITLES = _words("weak_titles")
ROLES = _words("roles") | TITLES
SPEAKER_VERBS = _words("speaker_verbs")
PERSON_VERBS = _words("person_verbs") | SPEAKER_VERBS
PLACE_NOUNS = _words("place_nouns")
ORGANISATION_NOUNS = _words("organisation_nouns")
THINGS = _words("things") | PLACE_NOUNS | ORGANISATION_NOUNS
PLACES_OR_SURNAMES = _words("places_or_surnames")
THINGS_OR_SURNAMES = _words("things_or_surnames") | PLACES_OR_SURNAMES
PLACE_PREFIXES = _words("place_prefixes")
SHIP_PREFIXES = _words("ship_prefixes")
QUALIFIERS = _words("qualifiers")
SHORT_STATES = _words("short_states")
COUNTRIES = _words("countries")
PLACES = COUNTRIES | _words("places") | _words("state_codes") | SHORT_STATES
ORGANISATIONS = _words("organisations")
LEGAL_FORMS = _words("legal_forms")
SHORT_FORMS = _full_names("short_forms")
STATE_FORMS = _full_names("state_forms")
COMMON_ACRONYMS = _words("common_acronyms")
TITLE_MODIFIERS = _words("title_modifiers")
PREFIXES = _words("prefixes")
DESK_STOP_WORDS = _words("desk_stop_words")
ABBREVIATIONS = _words("abbreviations")
DESK_WORDS = _words("desk_words")
OPENERS = _words("openers")
FUNCTION_WORDS = _words("function_words") | OPENERS

_LEARNED_WORD = re.compile(r"\w{4,}(?:ment|tion|sion|ship|ence|ity|ist|ian|ics|ure|ogy|omy)")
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
        self,
        nouns: Iterable[str] = (),
        verbs: Iterable[str] = (),
        others: Iterable[str] = (),
        seen: Iterable[str] = (),
    ) -> None:
        self._lemmas = {"noun": frozenset(nouns), "verb": frozenset(verbs)}
        self._others = frozenset(others)
        self._seen = frozenset(seen)  # the forms in the text that the model was trained on
        self.is_common = lru_cache(maxsize=2**16)(self._is_common)

    @classmethod
    def of(cls, nlp: "Language") -> "Dictionary":
        """The dictionary in the lemmatizer of `nlp`, which must not have read any text yet."""
        lookups = getattr(nlp.get_pipe("lemmatizer"), "lookups")  # noqa: B009
        index, irregular = lookups.get_table("lemma_index"), lookups.get_table("lemma_exc")
        nouns, verbs = ([*index[kind], *irregular[kind]] for kind in ("noun", "verb"))
        return cls(nouns, verbs, [*index["adj"], *index["adv"], *irregular["adj"]], nlp.vocab.strings)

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

    def _is_common(self, word: str) -> bool:
        """Whether `word` is an ordinary word, and not only a name that the dictionary has, such as "lund"."""
        if word in self._others or word in FUNCTION_WORDS or word in THINGS or self.is_a("verb", word):
            return True
        if not self.is_a("noun", word):
            return False
        nouns = self._lemmas["noun"]
        has_plural = (
            word not in nouns
            or (word.endswith("s") and word[:-1] in nouns)
            or not self._seen.isdisjoint((f"{word}s", f"{word[:-1]}ies"))
        )
        return has_plural or self.is_learned(word) or (word in self._seen and word.title() not in self._seen)

    def is_learned(self, word: str) -> bool:
        """Whether `word` is a noun such as "environment" or "physicist", which hardly anyone is called."""
        return bool(_LEARNED_WORD.fullmatch(word)) and word in self

    def is_modifier(self, word: str) -> bool:
        """Whether `word` is an adjective, an adverb or a participle, as few first names are."""
        return word in self._others or (word.endswith(("ed", "ing")) and self.is_a("verb", word))
