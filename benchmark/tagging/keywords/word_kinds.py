"""Which terms are people's names, and which are nouns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ....common.errors import CutlineError
from ....common.progress import task
from ....common.workspace import Workspace
from ....dataset.captions import Analysis, CaptionSettings, analyze_cached, fold
from ....dataset.captions.lexicon import GIVEN_NAMES, KNOWN_ALONE, WORD_NAMES, is_role
from ....dataset.captions.model import find_model

PERSON_SHARE = 1 / 3  # low, since to take a person for a word does more harm than the reverse
TAGGED_CAPTIONS = 5  # for each term

# Crime, means, health, origin and belief. An encoder guesses these from how people look, and wrongs them.
_SENSITIVE = re.compile(
    r"(suspect|criminal|inmate|prisoner|defendant|convict|offender|felon|killer|murder(er)?|shooter|gunm[ae]n"
    r"|robber|robbery|thief|thieves|gang|terrorist|terrorism|militant|extremist|crime|fraud|abuse|rape|drug"
    r"|addict(ion)?|prostitute|victim|survivor|orphan|poverty|poor|homeless(ness)?|slum|income|welfare|cancer"
    r"|disease|illness|disability|obesity|refugee|(im)?migrant|immigration|asylum|minority|minorities|race"
    r"|muslim|jew|gay|lesbian|transgender)s?"
)
# Of the nouns for people, those that looks do show. Any portrait would otherwise get a job or a relation.
_AGES = re.compile(r"(baby|toddler|child|boy|girl|teen|teenager)s?")


def people_in_captions(
    terms: Sequence[str], labels: sparse.csr_matrix, said: Sequence[Analysis]
) -> np.ndarray:
    """bool (terms,): whether the captions of a term's photos name someone with all its words."""
    people = [[set(fold(name).split()) for name in analysis.people] for analysis in said]
    shares = []
    for term, rows in zip(terms, _photos_of_terms(labels), strict=True):
        words = set(fold(term).split())
        # A caption may give only the surname of a full name.
        named = [any(words <= name or name <= words for name in people[row]) for row in rows]
        shares.append(sum(named) / max(len(named), 1))
    return np.array(shares) >= PERSON_SHARE


def people_in_list(workspace: Workspace, settings: CaptionSettings, terms: Sequence[str]) -> np.ndarray:
    """bool (terms,): whether each keyword or subject, with no caption to go by, reads as a person's name."""
    is_person = np.array([fold(term) in KNOWN_ALONE - WORD_NAMES for term in terms])
    names = {column: name for column, term in enumerate(terms) if (name := _as_full_name(term))}
    is_person[list(names)] = True
    with suppress(CutlineError):  # without a spaCy model, whatever might be a name counts as one
        for column, name in list(names.items()):
            if (
                name.islower()
                and _tagger(find_model(settings, workspace.root).folder)(name)[-1].pos_ != "PROPN"
            ):
                is_person[column] = False  # as in 'bill signing'
                del names[column]
        captions = [f"A photo of {name.title()}." for name in names.values()]
        is_person[list(names)] = [bool(one.people) for one in analyze_cached(workspace, captions, settings)]
    return is_person


def _as_full_name(term: str) -> str:
    """'Ruiz, Ana' as 'Ana Ruiz'; or '' if it has neither capitals nor a first name."""
    words = " ".join(reversed(term.split(","))).split()
    is_name = words[1:] and (fold(words[0]) in GIVEN_NAMES or (words[0][0] + words[-1][0]).isupper())
    return " ".join(words) if is_name else ""


def is_for_encoder(noun: str) -> bool:
    """Whether a photo may get this noun because the encoder sees it: it is no name, and labels nobody."""
    is_label = _SENSITIVE.fullmatch(noun) or (is_role(noun) and not _AGES.fullmatch(noun))
    return noun.islower() and not is_label


def nouns(
    workspace: Workspace,
    settings: CaptionSettings,
    terms: Sequence[str],
    labels: sparse.csr_matrix,
    said: Sequence[Analysis],
) -> np.ndarray:
    """bool (terms,): false for a word that its captions mostly use as a verb, an adjective or the like."""
    words = {term: rows for term, rows in zip(terms, _photos_of_terms(labels), strict=True) if term.islower()}
    texts = sorted({said[row].text for rows in words.values() for row in _spread(rows)})
    votes = defaultdict[str, int](int)
    with task("Finding nouns", len(texts)) as advance:
        for caption in _tagger(find_model(settings, workspace.root).folder).pipe(texts):
            for token in caption:
                votes[token.lower_] += 1 if token.pos_ in ("NOUN", "PROPN", "") else -1
            advance(1)
    return np.array([term not in words or votes[term] >= 0 for term in terms])


@lru_cache(maxsize=1)
def _tagger(folder: Path) -> Any:
    import spacy

    return spacy.load(folder, exclude=["parser", "senter", "ner", "lemmatizer", "trainable_lemmatizer"])


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // TAGGED_CAPTIONS) or 1]


def _photos_of_terms(labels: sparse.csr_matrix) -> list[np.ndarray]:
    by_term = sparse.csc_array(labels)
    return np.split(by_term.indices, by_term.indptr[1:])[:-1]
