"""What `train` learns from: a release, or else the whole archive."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ....common.errors import CutlineError
from ....common.workspace import Workspace
from ....dataset.archive import Archive, photo_path
from ....dataset.captions import (
    Analysis,
    CaptionSettings,
    Vocabulary,
    analyze_cached,
    split_recurring_credits,
)
from ....dataset.metadata.keywords import without_bookkeeping
from ....dataset.releases import BuildSettings, Release, load, release_names
from ....dataset.releases.unsplit import unsplit
from ...tasks.annotation.categories import OF_WORDS, caption_settings
from ...tasks.annotation.experiment import VISUAL, open_experiment, stored_as
from ...tasks.photos import TRAIN_AND_DEV
from .vocabulary import joined, only, rare_words, usual, with_names
from .word_kinds import nouns, people_in_captions, people_in_list

log = logging.getLogger(__name__)


@dataclass
class TrainingSet:
    """Photos with their labels."""

    workspace: Workspace
    photos: pd.DataFrame  # a release's columns, and each file's `path`
    name: str  # of the vocabulary that gives the words
    vocabulary: Vocabulary
    stored_as: str  # the release's vocabulary that this one is part of
    settings: CaptionSettings
    release: str  # '' for the archive
    fingerprint: str

    @property
    def stemmed(self) -> bool:
        """Whether its words come from captions, so that their keys are stems."""
        return self.stored_as in OF_WORDS and self.stored_as != "keywords"

    def described(self) -> np.ndarray:
        """bool (photos,): whether each has keywords, or a caption, whichever the words come from."""
        if self.stored_as == "keywords":
            return np.array([bool(words) for words in without_bookkeeping(self.photos["keywords"])])
        return (self.photos["clean_caption"] != "").to_numpy()

    def people(self) -> np.ndarray:
        """bool (terms,): whether each is a person's name."""
        terms, labels = self.vocabulary.terms, self.vocabulary.counts
        if self.stored_as == "named-entity":
            return np.ones(len(terms), bool)
        is_person = people_in_captions(terms, labels, self._said)
        return (
            is_person | people_in_list(self.workspace, self._local_settings, terms)
            if self.stored_as == "keywords"
            else is_person
        )

    def nouns(self, words: Vocabulary | None = None) -> np.ndarray:
        """bool (terms,): whether each is a noun or a name."""
        words = words or self.vocabulary
        return nouns(self.workspace, self._local_settings, words.terms, words.counts, self._said)

    def add_rare_nouns(self) -> None:
        """For an encoder that reads text, which knows a word however few photos have it."""
        rare = rare_words(self._said, self.vocabulary)
        parts = [self.vocabulary, only(rare, np.flatnonzero(self.nouns(rare)))]
        self.vocabulary = joined(parts, parts)

    @cached_property
    def _local_settings(self) -> CaptionSettings:
        """A release does not say where a spaCy model's folder is."""
        if not str(self.settings.spacy_model).startswith("folder:"):
            return self.settings
        configured = self.workspace.settings("build", BuildSettings).spacy_model
        return self.settings.model_copy(update={"spacy_model": configured})

    @cached_property
    def _said(self) -> list[Analysis]:
        captions = self.photos["caption"].tolist()
        if not any(captions):
            return [Analysis("", [], [], [], [], [], (), (), 0, True)] * len(captions)
        if self.settings.clean:
            captions = split_recurring_credits(captions, self.photos["publisher"].tolist())[0]
        return analyze_cached(self.workspace, captions, self._local_settings)


def training_set(
    workspace: Workspace, vocabulary: str | None = None, release: str | None = None, all_photos: bool = False
) -> TrainingSet:
    """The release that is named, else the newest if the archive has not changed since, else the archive."""
    vocabulary = vocabulary and vocabulary.lower()
    newest = load(workspace) if not release and release_names(workspace) else None
    if release or vocabulary == VISUAL or (newest and _is_current(newest)):
        return _of_release(workspace, release, vocabulary, all_photos)
    language = caption_settings(newest).language if newest else None
    photos, vocabularies, settings, fingerprint = unsplit(workspace, language)
    photos = photos.assign(path=photos["sha256"].map(lambda sha256: photo_path(workspace, str(sha256))))
    name = vocabulary or usual(vocabularies)
    if name not in vocabularies:
        raise CutlineError(f"the archive gives no vocabulary '{name}'; it gives {', '.join(vocabularies)}")
    words = vocabularies[name] if vocabulary else with_names(name, vocabularies)
    return TrainingSet(workspace, photos, name, words, name, settings, "", fingerprint)


def _is_current(release: Release) -> bool:
    with Archive(release.workspace) as archive:
        return archive.cutoff() <= release.manifest.cutoff


def _of_release(workspace: Workspace, which: str | None, asked: str | None, all_photos: bool) -> TrainingSet:
    experiment = open_experiment(workspace, which)
    release, splits = experiment.release, (*TRAIN_AND_DEV, "gap", "test") if all_photos else TRAIN_AND_DEV
    photos = experiment.photos(splits)
    usable = ~photos["id"].isin(release.photos["id"][release.withheld() != ""]).to_numpy()

    def read(name: str) -> Vocabulary:
        counts = sparse.csr_matrix(experiment.labels(name, splits, counts=True))[usable]
        return Vocabulary(experiment.terms(name), experiment.keys(name), counts)

    if asked:
        name, words = asked, read(asked)
    else:
        vocabularies = {name: read(name) for name in release.vocabularies}
        words = with_names(name := usual(vocabularies), vocabularies)
    if not words.counts.nnz:
        raise CutlineError(f"the vocabulary {name} has no words in this release")
    if not all_photos:
        log.info("The release's gap and test photos are left out; --all-photos learns from them too.")
    photos, stored = photos.loc[usable].reset_index(drop=True), stored_as(release, name)
    settings = caption_settings(release)
    return TrainingSet(workspace, photos, name, words, stored, settings, release.name, release.fingerprint)
