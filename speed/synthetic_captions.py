"""Any number of distinct synthetic captions, whose vocabularies are about as large as the paper's.

Each is one of the user's, with nouns from the spaCy model's dictionary and invented names added: as many as
it takes to fill the vocabularies. Since the additions are known, so is the analysis of each caption.
"""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.common.workspace import WorkspaceLike
from cutline.dataset.captions import Analysis, CaptionSettings, analyze_cached, caption_vocabularies, name_key
from cutline.dataset.captions.model import find_model
from cutline.dataset.captions.words import Words
from cutline.dataset.releases.settings import PAPER_PROPORTIONS, BuildSettings

PAPER_TERMS = {"first-sentence": 2_563, "entire-caption": 4_073, "named-entity": 1_200}
MOST_ADDED = {"first-sentence": 8, "entire-caption": 5, "named-entity": 1}  # to one caption
MAX_BASES = 10_000
FIRST_NAMES = ("Anna", "David", "Elena", "James", "Laura", "Maria", "Peter", "Sarah")

Word = tuple[str, str]  # and its stem


@dataclass(frozen=True)
class Base:
    """One of the user's captions, cut at the full stop of its first sentence."""

    before: str
    after: str
    analysis: Analysis


class SyntheticCaptions:
    """Captions for an archive of `photos`. Those of the user are analysed in `workspace`'s cache."""

    def __init__(self, workspace: WorkspaceLike, captions: Sequence[str], photos: int) -> None:
        chosen = random.Random(0).sample(captions, min(len(captions), photos, MAX_BASES))
        pairs = zip(chosen, analyze_cached(workspace, chosen), strict=True)
        self._bases = [_base(caption, one) for caption, one in pairs if one.text and one.in_language]
        if not self._bases:
            raise ValueError("synthetic captions need some English captions to start from")
        analyses = [base.analysis for base in self._bases]
        train = max(1, round(photos * PAPER_PROPORTIONS[0] / sum(PAPER_PROPORTIONS)))
        needed = BuildSettings().min_counts(train)
        in_bases = {name: math.ceil(count * len(analyses) / train) for name, count in needed.items()}
        present = caption_vocabularies(analyses, np.ones(len(analyses), bool), in_bases)

        nouns = _nouns({stem for one in analyses for stem in one.stems})
        self._added: dict[str, tuple[list[Word], float]] = {}  # what to choose from, and how many a caption
        for name, terms in PAPER_TERMS.items():
            missing = terms - len(present[name].terms)
            if name == "entire-caption":
                missing -= len(self._added["first-sentence"][0])
            rate = (needed[name] + 3 * math.sqrt(needed[name])) / train  # so that nearly all reach it
            count = max(0, min(missing, int(MOST_ADDED[name] / rate)))
            self._added[name], nouns = (nouns[:count], count * rate), nouns[count:]

    def __getitem__(self, number: int) -> tuple[str, Analysis]:
        """The caption with this number, and what `analyze` should find in it."""
        chance = random.Random(number)
        base = chance.choice(self._bases)
        early, late, surnames = (
            chance.choices(words, k=int(mean + chance.random())) for words, mean in self._added.values()
        )
        people = [f"{FIRST_NAMES[len(noun) % len(FIRST_NAMES)]} {noun.title()}sen" for noun, _ in surnames]
        listed = [*people, *(noun for noun, _ in early)]
        clause = f", with {' and '.join(listed)}." if listed else "."
        sentence = f"There are also {' '.join([str(number), *(noun for noun, _ in late)])}."

        old, cut = base.analysis, base.analysis.first_sentence_words
        sentences = [old.sentences[0].removesuffix(".") + clause, sentence, *old.sentences[1:]]
        early = [(name, name_key(name)) for name in people] + early
        return f"{base.before}{clause} {sentence}{base.after}", replace(
            old,
            text=" ".join(sentences),
            sentences=sentences,
            people=old.people + people,
            first_sentence_people=old.first_sentence_people + people,
            words=(*old.words[:cut], *(word for word, _ in early + late), *old.words[cut:]),
            stems=(*old.stems[:cut], *(stem for _, stem in early + late), *old.stems[cut:]),
            first_sentence_words=cut + len(early),
        )


def _base(caption: str, analysis: Analysis) -> Base:
    first = analysis.sentences[0].removesuffix(".")
    if end := re.search(re.escape(first[-20:]) + r"(?=\.( |$))", caption):
        return Base(caption[: end.end()], caption[end.end() + 1 :], analysis)
    return Base(first, "".join(f" {sentence}" for sentence in analysis.sentences[1:]), analysis)


def _nouns(taken: set[str]) -> list[Word]:
    """Nouns in a random order, whose stems differ from each other and from those `taken`."""
    from spacy.lookups import Lookups

    settings = CaptionSettings()
    lookups = Lookups().from_disk(find_model(settings).folder / "lemmatizer" / "lookups")
    plain = (noun for noun in lookups.get_table("lemma_index")["noun"] if re.fullmatch("[a-z]{5,9}", noun))
    by_stem = {stem: noun for noun, stem in Words(settings)(" ".join(sorted(plain))) if stem not in taken}
    return random.Random(0).sample([(noun, stem) for stem, noun in by_stem.items()], len(by_stem))
