"""A model made from a list of subjects, with no training."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ....common.errors import CutlineError
from ....common.workspace import Workspace, WorkspaceLike
from ....dataset.metadata.ledger import without
from ....dataset.releases import BuildSettings
from ....models.base.embedding import PROMPTS, unit
from ....models.features.encoder import SIGLIP
from ...fitting.inputs import EMBEDDINGS, term_embeddings
from ..saved import SavedModel
from .calibration import NEVER, SubjectCalibration
from .subject_lists import read_subjects
from .word_kinds import people_in_list

INPUTS = EMBEDDINGS + SIGLIP
MAX_SUBJECTS = 20_000
MAX_CHARACTERS = 200

Subjects = str | os.PathLike[str] | Iterable[str]

log = logging.getLogger(__name__)


def subjects_model(workspace: WorkspaceLike, subjects: Subjects) -> SavedModel:
    """Make a model for `annotate` from a list of subjects. It needs the extra `neural`, and no training.

    Parameters
    ----------
    workspace : str, Path or Workspace
        Its cache keeps the subjects' embeddings.
    subjects : str, Path or iterable of str
        The subjects, or a file that lists them.

    Returns
    -------
    SavedModel
        With the subjects as its `terms`. It is not saved.

    Examples
    --------
    >>> from cutline.benchmark import annotate, subjects_model
    >>> model = subjects_model("workspace", ["boat", "snow"])  # doctest: +SKIP
    >>> photos = list(annotate("workspace", "folder/", model=model))  # doctest: +SKIP
    """
    from ....models import ZeroShot

    space = Workspace(workspace)
    path = Path(subjects).expanduser() if isinstance(subjects, str | os.PathLike) else Path("the list")
    terms = without(read_subjects(path) if isinstance(subjects, str | os.PathLike) else subjects, ())
    if not 0 < len(terms) <= MAX_SUBJECTS:
        raise CutlineError(f"{path} has {len(terms):,} subjects; give from 1 to {MAX_SUBJECTS:,}")
    if len(longest := max(terms, key=len)) > MAX_CHARACTERS:
        raise CutlineError(f"'{longest[:50]}...' is too long for a subject; put each on a line of its own")
    settings = space.settings("build", BuildSettings).captions()
    texts, is_person = text_vectors(space, terms), people_in_list(space, settings, terms)
    if people := [term for term, named in zip(terms, is_person, strict=True) if named]:
        log.warning(
            "Taken for people, whom only a trained model may name, and left out: %s."
            " If one is no person, write it in lower case.",
            ", ".join(people[:10]) + (f" and {len(people) - 10:,} more" if people[10:] else ""),
        )
    estimator: Any = ZeroShot().fit([], np.zeros((0, len(terms))), texts)
    return SavedModel(
        path=path,
        name=f"zero-shot@{SIGLIP}",
        get_estimator=lambda: estimator,
        inputs=INPUTS,
        vocabulary="subjects",
        terms=terms,
        keys=terms,
        stemmed=False,
        caption_settings={},
        stop_words=[],
        release="",
        fingerprint="",
        parameters={},
        training_photos=[],
        calibration=SubjectCalibration(np.where(is_person, NEVER, 0)),
    )


def text_vectors(workspace: Workspace, terms: Sequence[str]) -> np.ndarray:
    """(terms, width): the unit mean of each term's embeddings in the usual prompts."""
    return unit(term_embeddings(INPUTS, workspace, terms, PROMPTS).mean(axis=0))
