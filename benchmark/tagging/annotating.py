"""`annotate`: the likeliest words for users' own photos. A photo is only ever read."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import CutlineError
from ...common.progress import task
from ...common.workspace import Workspace, WorkspaceLike
from ...dataset.archive import photo_path
from ...dataset.folders import photos_in
from ..fitting.external_models import as_scores, copy_if_external, one_line_errors
from ..fitting.inputs import readable_inputs
from .keywords.calibration import LIKELY
from .saved import SavedModel, load_model

BATCH_PHOTOS = 2000
MOST_WORDS = 5
NEIGHBOURS = 3
NEGLIGIBLE = 1e-3  # of a photo's best score

PathLike = str | os.PathLike[str]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Word:
    term: str
    score: float  # the probability that it is right, unless the model has no calibration
    region: int | None = None  # the region of `segment` that earned it
    box: tuple[float, ...] | None = None  # that region's left, top, right and bottom, as shares of the photo


@dataclass(frozen=True)
class Neighbour:
    sha256: str
    weight: float  # as the model measures it: a posterior, or a cosine
    path: Path | None  # in this workspace's archive, if it is there


@dataclass(frozen=True)
class Annotation:
    path: Path
    words: list[Word] = field(default_factory=list)
    nearest: list[Neighbour] = field(default_factory=list)
    error: str = ""  # why the file could not be tagged

    @property
    def keywords(self) -> list[str]:
        """The words fit for a catalogue: not those that only fill the list, with next to no score."""
        return [word.term for word in self.words if not 0 <= word.score <= NEGLIGIBLE * self.words[0].score]


@dataclass(frozen=True)
class _Choice:
    """Which of a photo's words to give."""

    top: int
    min_score: float | None

    def columns(self, scores: np.ndarray, is_fit: np.ndarray) -> np.ndarray:
        """Best first. Words that are unfit, such as unsure names, only ever fill a list that must be full."""
        best = np.lexsort((-scores, ~is_fit))[: self.top]
        return best if self.min_score is None else best[is_fit[best] & (scores[best] >= self.min_score)]


def annotate(
    workspace: WorkspaceLike,
    paths: PathLike | Iterable[PathLike],
    *,
    model: PathLike | SavedModel | None = None,
    subjects: PathLike | Iterable[str] | None = None,
    top: int | None = None,
    min_score: float | None = None,
    explain: bool = False,
) -> Iterator[Annotation]:
    """Give photos the words that are likelier right than wrong, which may be none. The photos are only read.

    Parameters
    ----------
    workspace : str, Path or Workspace
    paths : str, Path or iterable of them
        Photos, or folders of them.
    model : str, Path or SavedModel, optional
        A trained model's name or file. The default is the newest.
    subjects : str, Path or iterable of str, optional
        In place of a model: your own subjects, or a file that lists them.
    top : int, optional
        The most words a photo; 5 by default. Without `min_score`, a photo gets this many, however unsure.
    min_score : float, optional
        The least probability that a word needs; 0.5 by default. A person's name must also have been right
        nine times in ten on held-out stories.
    explain : bool, default=False
        Also give the nearest training photos, or the region that earned each word.

    Returns
    -------
    iterator of Annotation
        One for each file: its `path`, `words` best first, `nearest`, and an `error` if it cannot be read.

    Examples
    --------
    >>> from cutline.benchmark import annotate
    >>> (photo,) = annotate("workspace", "harbour.jpg", top=2)  # doctest: +SKIP
    >>> [word.term for word in photo.words]  # doctest: +SKIP
    ['boat', 'water']
    """
    space = Workspace(workspace)
    files = list(
        dict.fromkeys(photo_files(space, [paths] if isinstance(paths, str | os.PathLike) else paths))
    )
    if top is not None and top < 1:
        raise CutlineError("ask for at least one word a photo")
    if min_score is not None and not 0 <= min_score <= 1:
        raise CutlineError(f"the least score is a probability, from 0 to 1, not {min_score}")
    saved = chosen_model(space, model, subjects)
    if explain and not (saved.spec.has_nearest or saved.spec.has_regions):
        raise CutlineError(f"the model {saved.name} cannot explain its words")
    if not saved.calibration and min_score is not None:
        raise CutlineError(
            f"{saved.path} gives no probabilities to compare with a least score; train it again"
        )
    if not saved.calibration and top is None:
        log.warning(
            "%s is not calibrated, so every photo gets words, right or not; train it again.", saved.path
        )
    elif top is None and min_score is None:
        min_score = LIKELY
    return _annotations(space, files, saved, _Choice(top or MOST_WORDS, min_score), explain)


def chosen_model(
    workspace: WorkspaceLike,
    model: PathLike | SavedModel | None,
    subjects: PathLike | Iterable[str] | None,
    trust: str | None = None,
) -> SavedModel:
    """The model that `annotate` uses, given these arguments."""
    if subjects is None:
        return model if isinstance(model, SavedModel) else load_model(workspace, model, trust=trust)
    if model:
        raise CutlineError("give a list of subjects or a model, not both")
    from .keywords.subjects import subjects_model

    return subjects_model(workspace, subjects)


def log_failures(annotations: Iterable[Annotation]) -> Iterator[Annotation]:
    """Pass each annotation on, and log each file that failed. If all fail, the last failure is an error."""
    good, failed, wordless, last = 0, 0, 0, ""
    for annotation in annotations:
        if annotation.error:
            if last:
                log.warning("%s", last)
            failed, last = failed + 1, f"{annotation.path} is not tagged: {annotation.error}"
        good += not annotation.error
        wordless += not (annotation.error or annotation.words)
        yield annotation
    if not good:
        raise CutlineError(last)
    if wordless:
        log.info(
            "Photos with no word that is sure enough: %d of %d. Try --min-score or --top.", wordless, good
        )
    if failed:
        log.warning("%s\nPhotos: %d tagged, %d not.", last, good - wordless, failed + wordless)


def photo_files(workspace: Workspace, paths: Iterable[PathLike]) -> Iterator[Path]:
    """Each file that is named, and the photos in and below each folder."""
    for path in (Path(path).expanduser() for path in paths):
        if not path.is_dir():
            yield path
        elif names := sorted(photos_in(path, workspace)):
            yield from (path / name for name in names)
        else:
            raise CutlineError(f"{path} holds no photos")


def _annotations(
    workspace: Workspace, files: Sequence[Path], saved: SavedModel, choice: _Choice, explain: bool
) -> Iterator[Annotation]:
    with task("Tagging", len(files)) as advance:
        for start in range(0, len(files), BATCH_PHOTOS):
            batch = files[start : start + BATCH_PHOTOS]
            inputs, errors = readable_inputs(saved.inputs, workspace, batch)
            good = [path for path in batch if path not in errors]
            tagged = _annotate(workspace, good, inputs, saved, choice, explain) if good else ()
            found = {annotation.path: annotation for annotation in tagged}
            yield from (found.get(path) or Annotation(path, error=errors[path]) for path in batch)
            advance(len(batch))


def _annotate(
    workspace: Workspace,
    paths: Sequence[Path],
    inputs: Any,
    saved: SavedModel,
    choice: _Choice,
    explain: bool,
) -> Iterator[Annotation]:
    estimator: Any = saved.estimator
    with one_line_errors(f"{saved.name} failed: "):
        scores = as_scores(
            estimator.predict_scores(copy_if_external(estimator, inputs)), (len(paths), len(saved.terms))
        )
        is_fit = np.ones(scores.shape, bool)
        if calibration := saved.calibration:
            scores = calibration.probabilities(scores, inputs)
            is_fit = scores >= calibration.bars
        nearest = estimator.nearest(inputs, NEIGHBOURS) if explain and saved.spec.has_nearest else None
        if nearest and np.max(nearest[0]) >= len(saved.training_photos):
            raise ValueError("it names a training photo that it does not have")
    for row, path in enumerate(paths):
        best = choice.columns(scores[row], is_fit[row])
        words = [Word(saved.terms[term], float(scores[row, term])) for term in best]
        if explain and saved.spec.has_regions:
            places = _places(path, estimator.best_regions(inputs[row : row + 1])[0, best])
            words = [Word(word.term, word.score, *place) for word, place in zip(words, places, strict=True)]
        neighbours = []
        for photo, weight in zip(nearest[0][row], nearest[1][row], strict=True) if nearest else ():
            sha256 = saved.training_photos[int(photo)]
            file = photo_path(workspace, sha256)
            neighbours.append(Neighbour(sha256, float(weight), file if file.exists() else None))
        yield Annotation(path, words, neighbours)


def _places(path: Path, regions: np.ndarray) -> Iterator[tuple[int, tuple[float, ...]]]:
    from ...dataset.images import open_photo
    from ...models import segment
    from ...models.region_features import MIN_SIDE

    labels = segment(open_photo(path, min_side=MIN_SIDE))
    height, width = labels.shape
    for region in regions.tolist():
        ys, xs = np.nonzero(labels == region)
        box = xs.min() / width, ys.min() / height, (xs.max() + 1) / width, (ys.max() + 1) / height
        yield region, tuple(round(float(edge), 3) for edge in box)
