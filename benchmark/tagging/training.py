"""`train`: tune and fit one model as `bench` does, and save it."""

import os

from ...common.errors import CutlineError
from ...common.workspace import WorkspaceLike
from ...dataset.captions.analyser import stop_words
from ..fitting.external_models import one_line_errors
from ..fitting.registry import choose
from ..fitting.tuning import Trial, fit, tune
from ..results.records import slug
from ..tasks.annotation.categories import caption_settings
from ..tasks.annotation.experiment import TRAIN_AND_DEV, open_experiment, stored_as, usual_vocabulary
from .saved import SavedModel, model_path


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
    """Tune and fit one model as `bench` does, and save it.

    Parameters
    ----------
    workspace : str, Path or Workspace
    name : str or Path, optional
        A name in `trained/`, or a path that ends in `.cutline`. The default is MODEL.VOCABULARY.
    model : str, default="crm"
        Any model that `bench` takes.
    vocabulary : str, optional
        The default is `keywords` if enough photos have them, else `first-sentence`.
    release : str, optional
        The release to learn from. The default is the newest.
    encoder : str, optional
        A hub model or a folder, in place of the model's own encoder.
    all_photos : bool, default=False
        Learn from the gap and test splits too, besides train and dev.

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
    experiment = open_experiment(workspace, release)
    models = choose([model], 0, encoder)
    if len(models) != 1:
        raise CutlineError("name one model to train")
    spec = models[0].load()
    vocabulary = (vocabulary or usual_vocabulary(experiment.release)).lower()
    if not experiment.terms(vocabulary):
        raise CutlineError(f"the vocabulary {vocabulary} has no words in this release")
    splits = (*TRAIN_AND_DEV, "gap", "test") if all_photos else TRAIN_AND_DEV
    with one_line_errors(f"{spec.name} failed: ", ours=spec.is_built_in):
        parameters = tune(spec, experiment.known(spec, [vocabulary]), experiment.is_dev)[vocabulary]
        known = experiment.known(spec, [vocabulary], splits)
        estimator = fit(spec, Trial(vocabulary, parameters), known, seed=0)
    settings = caption_settings(experiment.release)
    saved = SavedModel(
        path=model_path(workspace, name or f"{slug(spec.name)}.{vocabulary}"),
        name=spec.name,
        get_estimator=lambda: estimator,
        inputs=spec.input_kind,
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
