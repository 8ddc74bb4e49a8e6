"""The record that caption analysis gives for each caption."""

import json
from dataclasses import dataclass, fields

from pydantic_core import from_json


@dataclass(frozen=True, slots=True)
class Analysis:
    """What one caption says, as `analyze` returns it.

    Attributes
    ----------
    text : str
        The cleaned caption: its sentences, joined by spaces. Empty if it was only a credit.
    sentences : list of str
        The cleaned sentences.
    people : list of str
        Each person once, by the fullest name that the caption gives.
    first_sentence_people : list of str
        Those of `people` whom the first sentence names.
    places, organisations : list of str
        Each once, as the caption spells it. Short forms such as "U.S." and "Calif." are written out.
    words : tuple of str, of length n_words
        The words that vocabularies count: in lower case, and without stop words. With cleaning, a name
        is one word, and keeps its capitals: "Phnom Penh".
    stems : tuple of str, of length n_words
        The key of each of `words`.
    first_sentence_words : int
        How many of `words` are in the first sentence.
    in_language : bool
        False if the caption is clearly in another language than that of the settings.

    Examples
    --------
    >>> from cutline.dataset import analyze
    >>> [caption] = analyze(["Goats are grazing. Ann Lee owns them."])
    >>> caption.stems[: caption.first_sentence_words]
    ('goat', 'graze')
    >>> caption.people, caption.first_sentence_people
    (['Ann Lee'], [])
    """

    text: str
    sentences: list[str]
    people: list[str]
    first_sentence_people: list[str]
    places: list[str]
    organisations: list[str]
    words: tuple[str, ...]
    stems: tuple[str, ...]
    first_sentence_words: int
    in_language: bool

    def to_bytes(self) -> bytes:
        """One line of JSON: the form that is cached, and sent between processes."""
        return json.dumps({name: getattr(self, name) for name in _STORED}, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Analysis":
        """The inverse of `to_bytes`. Equal words share their memory across captions."""
        said = from_json(data, cache_strings="all")
        said["words"], said["stems"] = tuple(said["words"]), tuple(said["stems"])
        return cls(" ".join(said["sentences"]), **said)


_STORED = [field.name for field in fields(Analysis) if field.name != "text"]
