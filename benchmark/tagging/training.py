"""`train`: tune and fit one model as `bench` does, and save it."""

import os

from ...common.errors import CutlineError
from ...common.workspace import WorkspaceLike
from ...dataset.captions.analyser import stop_words
from ...dataset.releases import Release
from ..fitting.external_models import one_line_errors
from ..fitting.registry import choose
from ..fitting.tuning import Trial, fit
from ..results.records import slug
from ..runner import choose_parameters, open_experiment
from ..tasks.annotation.categories import caption_settings
from ..tasks.annotation.experiment import KNOWN, stored_as
from .saved import SavedModel, model_path

USUAL_VOCABULARIES = ("keywords", "first-sentence", "entire-caption", "named-entity")


def train(
    workspace: WorkspaceLike,
    name: str | os.PathLike[str] | None = None,
    *,
    model: str = "crm",
    vocabulary: str | None = None,
    release: str | None = None,
    encoder: str | None = None,
    all_photos: bool = False,
) -> SavedModel:
    """Fit `model` on train and dev, or with `all_photos` on every split, and save it as `name`."""
    experiment = open_experiment(workspace, release)
    entries = choose([model], 0, encoder)
    if len(entries) != 1:
        raise CutlineError("name one model to train")
    (entry,) = entries
    vocabulary = (vocabulary or _usual_vocabulary(experiment.release)).lower()
    if not experiment.terms(vocabulary):
        raise CutlineError(f"the vocabulary {vocabulary} has no words in this release")
    splits = (*KNOWN, "gap", "test") if all_photos else KNOWN
    with one_line_errors(f"{entry.name} failed: ", ours=entry.is_ours):
        chosen = choose_parameters(experiment, entry, experiment.known(entry, [vocabulary]), seed=0)
        parameters = chosen[vocabulary]
        known = experiment.known(entry, [vocabulary], splits)
        estimator = fit(entry.make, Trial(vocabulary, parameters), known, seed=0)
    settings = caption_settings(experiment.release)
    saved = SavedModel(
        path=model_path(workspace, name or f"{slug(entry.name)}.{vocabulary}"),
        name=entry.name,
        get_estimator=lambda: estimator,
        inputs=entry.inputs,
        vocabulary=vocabulary,
        terms=experiment.terms(vocabulary),
        keys=experiment.keys(vocabulary),
        stemmed=stored_as(experiment.release, vocabulary) in ("first-sentence", "entire-caption"),
        caption_settings=settings.model_dump(),
        stop_words=sorted(stop_words(settings.language)),
        release=experiment.release.name,
        fingerprint=experiment.release.fingerprint,
        parameters=parameters,
        training_photos=experiment.photos(splits)["sha256"].tolist(),
    )
    saved.save()
    return saved


def _usual_vocabulary(release: Release) -> str:
    """The first that labels at least half as many training photos as the fullest does."""
    labelled = {name: one.labelled["train"] for name, one in release.manifest.vocabularies.items()}
    return next(name for name in USUAL_VOCABULARIES if 2 * labelled.get(name, 0) >= max(labelled.values()))
