"""Whether a caption is in the release's language.

Captions are short and full of foreign names, on which any identifier guesses wildly. So names are taken out
first, and a caption is foreign only when another language is far likelier.
"""

import re

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from ....common.errors import CutlineError
from ..lexicon import PARTICLES, Dictionary

# By how much another language must lead, in log-likelihood: without the names, and with them.
WORDS_MARGIN = 5.0
TEXT_MARGIN = 12.0
KNOWN_SHARE = 0.75

# Nigerian Pidgin shares English's words, Latin attracts any learned word, and zxx is "not a language".
_NO_RIVALS = {"pcm", "la", "zxx"}
_ALIASES = {"nb": "no"}
_PARTICLE = f"(?:{'|'.join(sorted(PARTICLES))})"
_NAME_OR_NUMBER = re.compile(rf"(?<![^\s\"“‘(-])[A-ZÀ-Þ\d]\S* ?(?:(?:{_PARTICLE}[ -]){{1,2}}(?=[A-ZÀ-Þ]))?")
_WORD = re.compile(r"[^\W\d_]+")
_QUOTATION = re.compile(r"[“\"][^“”\"]{1,120}[”\"]")


class LanguageCheck:
    """Tells captions in `language` from the rest, with py3langid's model of 139 languages."""

    def __init__(self, language: str, dictionary: Dictionary) -> None:
        self._dictionary = dictionary
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
        self._language = _ALIASES.get(language, language)
        if self._language not in self._identifier.nb_classes:
            raise CutlineError(f"captions in the language '{language}' cannot be recognised")

    def __call__(self, text: str) -> bool:
        """False only on good evidence: a caption of names alone is in every language."""
        words = _NAME_OR_NUMBER.sub("", _QUOTATION.sub("", text))
        if not any(map(str.isalpha, words)):
            return True
        return self._is_known(words) or self._lead(words) < WORDS_MARGIN or self._lead(text) < TEXT_MARGIN

    def _is_known(self, text: str) -> bool:
        """Whether nearly all words are in the dictionary, as in a bare list: "pasta, salami, mozzarella"."""
        words = _WORD.findall(text.lower())
        known = sum(len(word) > 2 and word in self._dictionary for word in words)
        return self._language == "en" and known >= max(2, KNOWN_SHARE * len(words))

    def _lead(self, text: str) -> float:
        """How far the likeliest language is ahead of ours."""
        if self._identifier.classify(text)[0] == self._language:
            return 0.0
        scores = dict(self._identifier.rank(text))
        rival = max(score for language, score in scores.items() if language not in _NO_RIVALS)
        return max(0.0, rival - scores[self._language])
