"""Which of the words and names in captions are one term, and how that term is spelled."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from .lexicon import GIVEN_NAMES, KNOWN_ALONE, LEGAL_FORMS, ORGANISATIONS, PLACES, SHORT_FORMS
from .names.spellings import FullNames, fold, name_key, surname
from .words import Words

MAJORITY = 2 / 3  # of the mentions of all who have a surname, for it to stand for one of them

_NO_PEOPLE = PLACES | ORGANISATIONS
_LEGAL_FORM = re.compile(rf"(?i)(?: &| and)?(?: (?:{'|'.join(sorted(LEGAL_FORMS))})){{1,2}}$")


def commonest(counts: Mapping[tuple[str, str], int]) -> dict[str, str]:
    """For each key among the (key, spelling) pairs, its commonest spelling; of equals, the plainest."""

    def preference(pair: tuple[str, str]) -> tuple[int, bool, int, str]:
        spelling = pair[1]
        return counts[pair], not spelling.isupper(), -len(spelling), spelling

    return dict(sorted(counts, key=preference))


class People:
    """The people of the training captions, from how often each name occurs there."""

    def __init__(self, names: Mapping[str, int], *, by_majority: bool) -> None:
        self.mentions = Counter[str]()  # by folded name
        for name, count in names.items():
            self.mentions[fold(name)] += count
        self._resolve = cache(FullNames(self.mentions).resolve)
        self._best_known = self._majorities() if by_majority else {}
        # A surname that joined a full name has no say in how that is spelled.
        pairs = {(self.person(fold(name)), name): count for name, count in names.items()}
        self.shown = commonest(
            {pair: n for pair, n in pairs.items() if " " in fold(pair[1]) or " " not in pair[0]}
        )

    def person(self, key: str) -> str:
        """The fullest folded name that the folded name `key` stands for."""
        return self._best_known.get(key) or self._resolve(key)

    def spelling(self, name: str) -> str:
        """How the person with this name is shown."""
        return self.shown.get(self.person(fold(name)), name)

    def _majorities(self) -> dict[str, str]:
        """Whom each surname stands for: "Trump" is Donald Trump, although captions name his family too."""
        holders: dict[str, Counter[str]] = defaultdict(Counter)
        for key, count in self.mentions.items():
            if len(words := key.split()) > 1:
                for word in {surname(words), *KNOWN_ALONE.intersection(words[:1])}:  # Xi Jinping
                    holders[word][self._resolve(key)] += count
        leaders = {word: people.most_common(1)[0] for word, people in holders.items()}
        return {
            word: person
            for word, (person, count) in leaders.items()
            if count >= MAJORITY * holders[word].total() and (word in KNOWN_ALONE or word not in GIVEN_NAMES)
        }


def word_joins(
    pairs: Mapping[tuple[str, str], int], people: People, others: Mapping[str, int]
) -> dict[str, str]:
    """The keys of a vocabulary of words that give way to another, and that other.

    `pairs` counts each (key, spelling) in training, and `others` each place and organisation.
    """
    totals, not_people = Counter[str](), Counter[str]()
    for (key, _), count in pairs.items():
        totals[key] += count
    for name, count in others.items():
        not_people[fold(name)] += count
    names = {key: fold(key) for key in totals if key != key.lower()}
    surnames = {word.title(): word for key in people.shown for word in key.split()}
    joined = {}
    for key, name in (surnames | {one.title(): one for one in people.mentions} | names).items():
        is_person = name not in _NO_PEOPLE and not_people[name] <= people.mentions[name]
        if is_person and (shown := people.shown.get(people.person(name))) and name_key(shown) != key:
            joined[key] = name_key(shown)

    # At the start of a sentence a rare name may pass for a word, and elsewhere a word with a capital for a
    # name. Unless the lexicon knows better, the rarer reading of one spelling gives way.
    plain = {word: key for key, word in sorted(pairs) if key not in names}
    spelled = commonest({pair: count for pair, count in pairs.items() if pair[0] in names})
    for key, name in sorted(spelled.items()):
        stem = plain.get(name.lower())
        if stem and names[key] not in _NO_PEOPLE and names[key] not in KNOWN_ALONE:
            if totals[stem] < totals[key] and pairs[stem, name.lower()] == totals[stem]:
                joined[stem] = joined.get(key, key)
            elif key not in joined and not people.mentions[names[key]]:
                joined[key] = stem
    return joined


def firm_joins(keys: Iterable[str], totals: Mapping[str, int]) -> dict[str, str]:
    """The `keys` that differ only by a legal form from one that is commoner in training, and that one.

    So "Boeing Co." and "Boeing" are one term. `totals` counts each key in training.
    """
    firms = {key: _LEGAL_FORM.sub("", key) for key in keys}
    leaders = commonest({(firm, key): totals[key] for key, firm in firms.items() if totals.get(key)})
    return {key: leaders[firm] for key, firm in firms.items() if leaders.get(firm, key) != key}


def possible_firms(
    keys: Iterable[str], people: People, places: Mapping[str, int], organisations: Mapping[str, int]
) -> list[str]:
    """The names among the `keys` of words that training has no more often for a person or a place."""
    against = people.mentions.copy()
    for names, sign in ((places, 1), (organisations, -1)):
        for name, count in names.items():
            against[fold(name)] += sign * count
    names = {key: fold(key) for key in keys if key != key.lower()}
    return [key for key, name in names.items() if against[name] <= 0 and name not in PLACES]


class TermMatcher:
    """Finds the terms of a fixed list that a word's key, or a name, counts for.

    `words` is given for a vocabulary of words. With `has_people`, a name also counts in another form.
    """

    def __init__(
        self, terms: Sequence[str], keys: Sequence[str] | None, words: Words | None, *, has_people: bool
    ) -> None:
        self._words, self._has_people = words, has_people
        self.keys = list(keys or map(self._key, terms))
        self._columns = {key: column for column, key in enumerate(self.keys)}
        # Names come last, since "Turkey" and "turkey" may both be terms.
        in_order = sorted(enumerate(terms), key=lambda entry: entry[1] != entry[1].lower())
        self._spelled = {_written_out(term): column for column, term in in_order}
        named = (_written_out(term) for term in terms if not has_people or (words and term != term.lower()))
        self._firms = {_LEGAL_FORM.sub("", name): name for name in named if name not in PLACES}
        self._full_names = FullNames(self._spelled.keys() - _NO_PEOPLE)
        # A user may list people by surname. In a release, a lone name is one that joined nobody.
        self._surnames = set() if keys else {fold(term) for term in terms if term.istitle()} - _NO_PEOPLE
        # A word with a capital may be a name or not, unless the lexicon has it: "Goats", "Lund".
        lone = {
            name: column
            for name, column in self._spelled.items()
            if name not in _NO_PEOPLE and " " not in name
        }
        guessed = (
            {key: column for name, column in lone.items() for _, key in words(name)}
            if words and not keys
            else {}
        )
        self._by_stem = lone | guessed | self._columns
        # Among plain words, such as those of the paper's protocol, a name counts for each of its words.
        self._is_plain = all(key == key.lower() for key in self.keys)

    def columns(self, token: str) -> list[int]:
        """The numbers of the terms."""
        if self._words and token == token.lower():
            return [self._by_stem[token]] if token in self._by_stem else []
        name = fold(token)
        forms = [name]
        if self._has_people and name and name not in _NO_PEOPLE:
            first, *rest = name.split()
            without_initials = " ".join([first, *(word for word in rest if len(word) > 1)])
            forms += [
                self._full_names.resolve(name),
                without_initials,
                *self._surnames.intersection(rest[-1:]),
            ]
        if name not in PLACES:
            forms.append(self._firms.get(_LEGAL_FORM.sub("", name), name))
        if found := [self._spelled[form] for form in forms if form in self._spelled]:
            return found[:1]
        parts = self._words(name) if self._words and self._is_plain else ()
        return [self._columns[key] for _, key in parts if key in self._columns]

    def _key(self, term: str) -> str:
        if not self._words:
            return _written_out(term)
        found = self._words(term)
        is_word = len(found) == 1 and term == term.lower() and " " not in term
        return found[0][1] if is_word else name_key(_written_out(term))


def _written_out(term: str) -> str:
    return fold(SHORT_FORMS.get(fold(term), term))
