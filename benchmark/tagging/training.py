"""`train`: tune, fit and calibrate one model, and save it."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ...common.errors import CutlineError
from ...common.workspace import Workspace, WorkspaceLike
from ...dataset.captions.analyser import stop_words
from ...models.features.encoder import SIGLIP
from ..fitting.external_models import as_scores, copy_if_external, one_line_errors
from ..fitting.inputs import encoder_names, encoders_of, load_inputs, term_embeddings
from ..fitting.registry import choose
from ..fitting.spec import ModelSpec
from ..fitting.tuning import LabelledInputs, Trial, fit, tune
from ..results.records import slug
from .keywords.calibration import NEVER, Calibration
from .keywords.held_out import Folds, calibrate
from .keywords.subjects import INPUTS, text_vectors
from .keywords.training_set import TrainingSet, training_set
from .keywords.word_kinds import is_for_encoder
from .saved import SavedModel, model_path

log = logging.getLogger(__name__)


def train(
    workspace: WorkspaceLike,
    name: str | os.PathLike[str] | None = None,
    *,
    model: str | None = None,
    vocabulary: str | None = None,
    release: str | None = None,
    encoder: str | None = None,
    all_photos: bool = False,
) -> SavedModel:
    """Learn a desk's words and names, find out on held-out stories how far to trust them, and save the model.

    Parameters
    ----------
    workspace : str, Path or Workspace
    name : str or Path, optional
        A name in `trained/`, or a path that ends in `.cutline`. The default is MODEL.VOCABULARY.
    model : str, optional
        Any model that `bench` takes. The default is `neural` on SigLIP 2, or without PyTorch `crm`.
    vocabulary : str, optional
        Learn only this one. The default is the names together with `keywords`, if enough photos have them,
        or else with `first-sentence`.
    release : str, optional
        The release to learn from. The default is the newest, or the whole archive if that has changed since.
    encoder : str, optional
        A hub model or a folder, in place of the model's own encoder.
    all_photos : bool, default=False
        Learn from a release's gap and test splits too, besides train and dev.

    Returns
    -------
    SavedModel
        With its `path`, `terms` and fitted `estimator`.

    Examples
    --------
    >>> from cutline.benchmark import train
    >>> train("workspace", model="crm").path.name  # doctest: +SKIP
    'crm.first-sentence.cutline'
    """
    space = Workspace(workspace)
    named = _named(model or "neural", encoder) if model or encoder else None
    given = training_set(space, vocabulary, release, all_photos)
    spec, title = named or _best_installed()
    is_prose = given.stemmed and not vocabulary  # then not every word is meant as a keyword
    sees_words = is_prose and spec.text_prior and encoder_names(spec.input_kind)[-1:] == [SIGLIP]
    if sees_words:
        given.add_rare_nouns()
    folds, words = Folds.of(given.photos, given.described()), given.vocabulary
    is_dev = (given.photos["split"] == "dev").to_numpy()
    with one_line_errors(f"{spec.name} failed: ", ours=spec.is_built_in):
        known = _labelled(spec, given)
        tuned_on = is_dev if is_dev.any() else (folds.folds == folds.folds.max()) & (np.ptp(folds.folds) > 0)
        trial = Trial(given.name, tune(spec, known, tuned_on)[given.name])
        estimator = fit(spec, trial, known, seed=0)

    is_person = given.people()
    if (calibration := _calibration(spec, trial, known, folds, is_person)) and is_prose:
        is_noun = given.nouns()
        calibration = replace(calibration, bars=np.where(is_noun, calibration.bars, NEVER))
        if sees_words:
            is_plain = is_noun & ~is_person & np.array(list(map(is_for_encoder, words.terms)))
            calibration = calibration.with_nouns(
                text_vectors(space, words.terms) * is_plain[:, None], known.inputs
            )
    saved = SavedModel(
        path=model_path(workspace, name or f"{slug(title)}.{given.name}"),
        name=spec.name,
        get_estimator=lambda: estimator,
        inputs=spec.input_kind,
        vocabulary=given.name,
        terms=words.terms,
        keys=words.keys,
        stemmed=given.stemmed,
        caption_settings=given.settings.model_dump(),
        stop_words=sorted(stop_words(given.settings.language)),
        release=given.release,
        fingerprint=given.fingerprint,
        parameters=trial.parameters,
        training_photos=given.photos["sha256"].tolist(),
        calibration=calibration,
    )
    saved.save()
    if calibration and is_person.any():
        earned = np.count_nonzero(calibration.bars[is_person] < NEVER)
        log.info("People whom it knows well enough to name: %d of %d.", earned, is_person.sum())
    return saved


def _named(model: str, encoder: str | None = None) -> tuple[ModelSpec, str]:
    """The model, and what its file is called."""
    models = choose([model], 0, encoder)
    if len(models) != 1:
        raise CutlineError("name one model to train")
    return models[0].load(), models[0].name


def _best_installed() -> tuple[ModelSpec, str]:
    """With one encoder, that of `search`, so that no photo is embedded twice."""
    try:
        encoders_of(INPUTS)
    except CutlineError as error:
        log.warning("Training crm in place of neural, which is far better: %s", error)
        return _named("crm")
    return _named("neural", SIGLIP)[0], "neural"


def _labelled(spec: ModelSpec, given: TrainingSet) -> LabelledInputs:
    space, words = given.workspace, given.vocabulary
    inputs = load_inputs(
        spec.input_kind, space, given.photos["sha256"].tolist(), given.photos["path"].tolist()
    )
    labels = sparse.csr_array(words.counts if spec.word_counts else words.counts.minimum(1))
    arguments: dict[str, Any] = {"terms": words.terms} if spec.wants_terms else {}
    if spec.text_prior:
        arguments["term_embeddings"] = term_embeddings(spec.input_kind, space, words.terms, spec.prompts)
    return LabelledInputs(inputs, {given.name: labels}, {given.name: arguments}, space.cache)


def _calibration(
    spec: ModelSpec, trial: Trial, known: LabelledInputs, folds: Folds, is_person: np.ndarray
) -> Calibration | None:
    """None for a user's model that fails on part of the photos: its fit on them all is worth saving."""

    def fit_on(train: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        model = fit(spec, trial, known.take(train), seed=0)
        return lambda rows: as_scores(
            model.predict_scores(copy_if_external(model, known.inputs[rows])), (len(rows), len(is_person))
        )

    try:
        with one_line_errors(ours=spec.is_built_in), redirect_stdout(sys.stderr):
            return calibrate(fit_on, known.labels[trial.vocabulary], folds, is_person)
    except CutlineError as error:
        if spec.is_built_in:
            raise
        log.warning("%s is saved without calibration, as it failed on held-out photos: %s", spec.name, error)
        return None
