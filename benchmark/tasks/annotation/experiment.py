"""The labels and words of one release that a benchmark can use."""

import logging
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ....common.errors import CutlineError
from ....common.files import write_atomically
from ....common.workspace import WorkspaceLike
from ....dataset.releases import Release, load
from ...fitting.inputs import term_embeddings
from ...fitting.spec import ModelSpec
from ...fitting.tuning import LabelledInputs
from ...results.records import results_folder
from ...settings import BenchSettings
from ..photos import TEST, TRAIN_AND_DEV, ReleasePhotos
from .categories import OF_WORDS, assign_categories, overridden, read_categories

VISUAL = "visual"

log = logging.getLogger(__name__)


def stored_as(release: Release, vocabulary: str) -> str:
    """The release's vocabulary that this one is, or is part of."""
    if vocabulary != VISUAL:
        return vocabulary
    if stored := [name for name in ("keywords", "first-sentence") if name in release.vocabularies]:
        return stored[0]
    raise CutlineError(f"the release {release.name} has no words to choose visual ones from")


class Experiment(ReleasePhotos):
    """A release's photos at hand, with their labels.

    It adds the vocabulary 'visual': the visual words of 'keywords' or else of 'first-sentence'.
    `categories` is the user's own table of words' categories.
    """

    def __init__(self, release: Release, categories: Path | None = None) -> None:
        super().__init__(release)
        self._overrides = categories
        self.inputs = cache(self._inputs)
        self._split_labels = cache(release.labels)

    @classmethod
    def configured(cls, release: Release, settings: BenchSettings) -> "Experiment":
        """With the words' categories from the file that the settings name."""
        return cls(release, release.workspace.root / settings.categories if settings.categories else None)

    def labels(self, vocabulary: str, splits: Sequence[str], *, counts: bool = False) -> sparse.csr_array:
        """(photos, terms), in the order of `photos(splits)`."""
        stored, columns = self._columns(vocabulary)
        parts = [self._split_labels(stored, split, counts)[self._rows[split]][:, columns] for split in splits]
        return sparse.csr_array(sparse.vstack(parts))

    def terms(self, vocabulary: str) -> list[str]:
        stored, columns = self._columns(vocabulary)
        return np.array(self.release.vocabulary(stored), object)[columns].tolist()

    def keys(self, vocabulary: str) -> list[str]:
        stored, columns = self._columns(vocabulary)
        return np.array(self.release.keys(stored), object)[columns].tolist()

    def categories(self, vocabulary: str) -> pd.DataFrame:
        """Each term's visualness and category. It has no rows for names, which need neither."""
        if stored_as(self.release, vocabulary) not in OF_WORDS:
            return pd.DataFrame()
        words = self._words[self._words["vocabulary"] == stored_as(self.release, vocabulary)]
        words = words[words["category"] == VISUAL] if vocabulary == VISUAL else words
        return words[["term", "visualness", "category"]].reset_index(drop=True)

    def known(
        self, spec: ModelSpec, vocabularies: Sequence[str], splits: tuple[str, ...] = TRAIN_AND_DEV
    ) -> LabelledInputs:
        """All that this model may learn from."""
        labels = {name: self.labels(name, splits, counts=spec.word_counts) for name in vocabularies}
        arguments = {name: self._fit_arguments(spec, self.terms(name)) for name in vocabularies}
        inputs = self.inputs(splits, spec.input_kind if spec.learns_from_photos else "photos")
        return LabelledInputs(inputs, labels, arguments, self.workspace.cache)

    def test(self, spec: ModelSpec, vocabularies: Sequence[str]) -> LabelledInputs:
        labels = {name: self.labels(name, TEST) for name in vocabularies}
        return LabelledInputs(self.inputs(TEST, spec.input_kind), labels, scratch=self.workspace.cache)

    @cached_property
    def _words(self) -> pd.DataFrame:
        """Our categories are kept with the results, so that every model is scored on the same words."""
        release, theirs = self.release, read_categories(self._overrides) if self._overrides else {}
        folder = results_folder(self.workspace, release.name, self.coverage)
        if not (path := folder / f"{release.fingerprint[:12]}.visualness-1.parquet").exists():
            train = self.photos(["train"])
            labels = {name: self.labels(name, ["train"]) for name in release.vocabularies if name in OF_WORDS}
            # Train comes first, and most models need the features of both.
            ours = assign_categories(
                release, train, labels, lambda: self.inputs(TRAIN_AND_DEV, "grid")[: len(train)]
            )
            write_atomically(path, ours.to_parquet(index=False))
        return overridden(pd.read_parquet(path), release, theirs)

    def _columns(self, vocabulary: str) -> tuple[str, Any]:
        stored = stored_as(self.release, vocabulary)
        if vocabulary != VISUAL:
            return stored, slice(None)
        return stored, np.flatnonzero(self.categories(stored)["category"] == VISUAL)

    def _fit_arguments(self, spec: ModelSpec, terms: list[str]) -> dict[str, Any]:
        """What `fit` asks for by the names of its parameters, beyond inputs and labels."""
        arguments: dict[str, Any] = {"terms": terms} if spec.wants_terms else {}
        if spec.text_prior:
            arguments["term_embeddings"] = term_embeddings(
                spec.input_kind, self.workspace, terms, spec.prompts
            )
        return arguments

    def _inputs(self, splits: tuple[str, ...], kind: str) -> Any:
        return self.inputs_of(self.photos(splits), kind)


def open_experiment(workspace: WorkspaceLike, release: str | None) -> Experiment:
    chosen = load(workspace, release)
    return Experiment.configured(chosen, chosen.workspace.settings("bench", BenchSettings))


def scorable(experiment: Experiment, asked: Sequence[str]) -> list[str]:
    """The vocabularies asked for, or else the release's, without any that has no word in the test split."""
    names = list(dict.fromkeys(name.lower() for name in asked)) or experiment.release.vocabularies
    empty = [
        v for v in names if not (experiment.labels(v, TEST).nnz and experiment.labels(v, TRAIN_AND_DEV).nnz)
    ]
    problem = f"cannot score {', '.join(empty)}: no word is in both a training photo and a test photo"
    if VISUAL in empty and not experiment.terms(VISUAL):
        problem += "; no word of this release counts as visual, but --categories can name some"
    if empty == names:
        raise CutlineError(problem)
    if empty:
        log.warning("%s", problem)
    return [name for name in names if name not in empty]


def usual_vocabulary(release: Release) -> str:
    """The first of words that labels at least half as many training photos as the fullest does."""
    labelled = {name: one.labelled["train"] for name, one in release.manifest.vocabularies.items()}
    return next(
        name for name in (*OF_WORDS, *labelled) if 2 * labelled.get(name, 0) >= max(labelled.values())
    )
