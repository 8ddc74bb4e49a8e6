"""Whether written captions name the right people, as counts for each photo that can be added up."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from ...dataset.captions.names.spellings import SUFFIXES, fold, surname
from .queries import ratio

LONGEST_NAME = 8  # in words
COUNTS = (
    "true_names",
    "written_names",
    "right_names",
    "unseen_names",
    "right_unseen_names",
    "invents_a_name",
)
# Each figure's part and whole.
NAME_FIGURES = {
    "name_precision": ("right_names", "written_names"),
    "name_recall": ("right_names", "true_names"),
    "unseen_name_recall": ("right_unseen_names", "unseen_names"),
    "invented_name_rate": ("invents_a_name", "photos"),
}

_POSSESSIVE = re.compile(r"['’]s\b", re.IGNORECASE)
_WORD = re.compile(r"[^\s!?/|\[\]{}<>*_#…«»„]+")  # `fold` takes the other punctuation for a space

Name = tuple[str, ...]  # its folded words


class NameScorer:
    """Counts how many people each written caption names, and how many of them rightly.

    Parameters
    ----------
    true_people : sequence of list of str, of length n_photos
        Who was recognised in each photo's reference.
    sources : sequence of str, of length n_photos
        Each photo's reference and article. A name that is not in them is invented.
    training_captions : iterable of str
        A true name that is in none of them is unseen.

    Examples
    --------
    >>> scorer = NameScorer([["Ann Lee"]], ["Ann Lee waves."], [])
    >>> counts = scorer.counts(["Lee and Bo Ray"], [["Lee", "Bo Ray"]])
    >>> counts[["written_names", "right_names", "right_unseen_names", "invents_a_name"]].values.tolist()
    [[2, 1, 1, 1]]
    """

    def __init__(
        self, true_people: Sequence[Sequence[str]], sources: Sequence[str], training_captions: Iterable[str]
    ) -> None:
        self._truths, self._sources = list(map(_names, true_people)), sources
        self._seen = _mentioned({name for names in self._truths for name in names}, training_captions)

    def counts(self, captions: Sequence[str], people: Sequence[Sequence[str]]) -> pd.DataFrame:
        """A row of COUNTS for each photo, from its written caption and who was recognised in that."""
        photos = zip(captions, map(_names, people), self._truths, self._sources, strict=True)
        return pd.DataFrame([self._row(*photo) for photo in photos], columns=COUNTS)

    def _row(self, caption: str, named: list[Name], true: list[Name], source: str) -> tuple[int, ...]:
        # A true name that is written out counts even where it was not recognised, as in lower case.
        named = [*named, *_mentioned(_unmatched(true, named), [caption])]
        right, unseen, strangers = _found(named, true), set(true) - self._seen, _unmatched(named, true)
        invents = len(_mentioned(strangers, [source])) < len(strangers)
        return len(true), len(named), len(right), len(unseen), len(right & unseen), int(invents)


def name_figures(totals: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """NAME_FIGURES from sums of the rows of `NameScorer.counts`, with their number as `photos`."""
    return {name: ratio(totals[part], totals[whole]) for name, (part, whole) in NAME_FIGURES.items()}


def _words(text: str) -> list[str]:
    return [word for run in _WORD.findall(_POSSESSIVE.sub("", text)) for word in fold(run).split()]


def _names(people: Iterable[str]) -> list[Name]:
    return list(dict.fromkeys(filter(None, (tuple(_words(person)) for person in people))))


def _same(one: Name, other: Name) -> bool:
    """Whether one is the other with words left out or cut to initials: Lee, A. Lee, Ann Lee, Ann B. Lee."""
    short, long = sorted((one, other), key=len)
    if surname(list(short)) != surname(list(long)):
        return False
    if len(short) > 1 and (short[-1] in SUFFIXES) != (long[-1] in SUFFIXES):
        return False  # "Jr." is there to tell a son from his father
    remaining = iter(long)
    return all(any(word in (each, each[0]) or each == word[0] for each in remaining) for word in short)


def _unmatched(names: Iterable[Name], others: Sequence[Name]) -> list[Name]:
    return [name for name in names if not any(_same(name, other) for other in others)]


def _found(named: Sequence[Name], true: Sequence[Name]) -> set[Name]:
    """The true names that are named. A written name finds one at most, and the fullest chooses first."""
    right = set(named) & set(true)
    for name in sorted(set(named) - right, key=lambda name: (-len(name), name)):
        right.update([one for one in true if one not in right and _same(name, one)][:1])
    return right


def _mentioned(names: Collection[Name], texts: Iterable[str]) -> set[Name]:
    """The names that stand in one of `texts`: a first name and then the surname, or a lone name's capital."""
    by_ends: dict[tuple[str, str], list[Name]] = {}
    for name in names:
        by_ends.setdefault((name[0], surname(list(name))), []).append(name)
    surnames, found = {last for _, last in by_ends}, set()
    for text in texts if names else ():
        words = _words(text)
        for place in (place for place, word in enumerate(words) if word in surnames):
            end = place + 1 + (place + 1 < len(words) and words[place + 1] in SUFFIXES)
            for start in range(max(end - LONGEST_NAME, 0), place + 1):
                there = tuple(words[start:end])
                for name in by_ends.get((words[start], words[place]), ()):
                    if name not in found and _stands(name, there, text):
                        found.add(name)
    return found


def _stands(name: Name, there: Name, text: str) -> bool:
    """Whether the words `there`, which are in `text` and start and end as `name` does, are that name."""
    if len(name) > 1:
        middle_names = sum(len(word) > 1 and word not in name for word in there)
        return len(there) > 1 and middle_names <= 1 and _same(name, there)
    return set(name) <= set(_words(" ".join(word for word in text.split() if not word.islower())))
