"""`drift`: how a model fares on each later period of a release, when it has learned from one period alone."""

import bisect
import io
import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy import sparse

from ..common.errors import CutlineError
from ..common.files import write_atomically
from ..common.workspace import WorkspaceLike
from ..dataset.releases.manifest import SPLITS
from .fitting.external_models import one_line_errors
from .fitting.registry import find
from .fitting.spec import ModelSpec, Parameters
from .fitting.tuning import BATCH_PHOTOS, LabelledInputs, Trial, fit, predict, shared_step, tune
from .metrics.aggregates import figures, mean_average_precision, over_words
from .metrics.annotation import Scorer, reference
from .results.contamination import MARKS, NOTES, Contamination, contamination
from .results.records import slug
from .results.statistics import TOO_LITTLE, Blocks, span_text
from .tasks.annotation.experiment import Experiment, open_experiment, usual_vocabulary

MOST_PERIODS = 24
FEWEST_PHOTOS = 10  # in a period
PICTURES = (".svg", ".pdf", ".png")

log = logging.getLogger(__name__)


class Period(BaseModel):
    first_day: date
    last_day: date
    contamination: Contamination

    @property
    def span(self) -> str:
        return " to ".join(dict.fromkeys(map(str, (self.first_day, self.last_day))))

    @property
    def label(self) -> str:
        """As a test period."""
        return self.span + MARKS[self.contamination]


class Cell(BaseModel):
    """A model that was fitted on the period `train`, on the period `test`."""

    train: int
    test: int
    map: float
    chance: float
    lead: float  # mAP less chance's
    interval: tuple[float, float] | None  # of the lead


class Drift(BaseModel):
    """What `drift` returns.

    Attributes
    ----------
    model, vocabulary, release : str
        What was scored, and on what.
    photos, words : int
        The photos of each period, and the words that every cell is scored on.
    parameters : dict
        The model's, chosen once, within the first period.
    periods : list of Period
        Oldest first.
    cells : list of Cell
        One for each period and each later one, with mAP, chance's mAP, the lead and its interval.
    matrix : list of list of float or None
        (periods, periods) leads in mAP over chance, by training period and test period.
    picture : Path
        The drawn matrix.
    """

    model: str
    vocabulary: str
    release: str
    photos: int
    words: int
    parameters: Parameters
    periods: list[Period]
    cells: list[Cell]
    matrix: list[list[float | None]]
    picture: Path

    @property
    def title(self) -> str:
        sizes = f"{self.photos:,} photos a period, {self.words:,} words"
        return f"{self.model} on {self.vocabulary}, release {self.release}: {sizes}"

    @property
    def notes(self) -> list[str]:
        return [
            note for kind, note in NOTES.items() if any(p.contamination == kind for p in self.periods[1:])
        ]

    def table(self) -> list[list[str]]:
        """The matrix as text, under its header."""
        rows = [[period.span] + [""] * (len(self.periods) - 1) for period in self.periods[:-1]]
        for cell in self.cells:
            interval = span_text(cell.interval) if cell.interval else TOO_LITTLE
            rows[cell.train][cell.test] = f"{cell.lead:+.3f} ({interval})"
        return [["fitted on", *(period.label for period in self.periods[1:])], *rows]


def drift(
    workspace: WorkspaceLike,
    model: str,
    *,
    periods: int = 4,
    vocabulary: str | None = None,
    release: str | None = None,
    picture: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Drift:
    """Fit a model on each period of a release and score it on each later one, and draw the matrix.

    All the release's dated photos are used, whatever their split. No day and no story lies in two periods,
    each is sampled down to the size of the smallest, and only words that all of them have are scored.

    Parameters
    ----------
    workspace : str or path
        The folder that holds the release.
    model : str
        As `bench` takes it.
    periods : int, default=4
        From 2 to 24.
    vocabulary : str, optional
        By default the one that `train` would take.
    release : str, optional
        By default the newest.
    picture : str or path, optional
        An SVG, PDF or PNG file to draw in. By default an SVG file among the release's results.
    seed : int, default=0
        Of the samples of photos, and of the model.

    Returns
    -------
    Drift

    Examples
    --------
    >>> found = drift("workspace", "crm", periods=3)
    >>> found.matrix[0][2], found.picture
    """
    if not 2 <= periods <= MOST_PERIODS:
        raise CutlineError(f"the number of periods must be from 2 to {MOST_PERIODS}")
    if picture and Path(picture).suffix.lower() not in PICTURES:
        raise CutlineError(f"the name of the picture must end in one of {', '.join(PICTURES)}")
    spec, experiment = find(model).load(), open_experiment(workspace, release)
    vocabulary = (vocabulary or usual_vocabulary(experiment.release)).lower()
    photos, truth = experiment.photos(SPLITS), experiment.labels(vocabulary, SPLITS)
    rows = equal_periods(photos, periods, seed)
    everywhere = np.all([truth[some].sum(axis=0) > 0 for some in rows], axis=0)
    if not everywhere.any():
        raise CutlineError(
            f"no word of {vocabulary} is in all {periods} periods; try fewer, or another vocabulary"
        )
    with one_line_errors(f"{spec.name} failed: ", ours=spec.is_built_in):
        known = experiment.known(spec, [vocabulary], SPLITS)
        scored = sparse.csr_array(truth.multiply(everywhere[None]))
        tested = replace(
            known, inputs=experiment.inputs(SPLITS, spec.input_kind), labels={vocabulary: scored}
        )
        parameters = tune(spec, known.take(rows[0]), np.zeros(len(rows[0]), bool), seed=seed)[vocabulary]
        cells = list(_cells(spec, Trial(vocabulary, parameters), known, tested, photos, rows, seed))
    leads, ends = {(cell.train, cell.test): cell.lead for cell in cells}, spec.training_cutoff(None).day
    found = Drift(
        model=spec.name,
        vocabulary=vocabulary,
        release=experiment.release.name,
        photos=len(rows[0]),
        words=int(everywhere.sum()),
        parameters=spec.published(parameters),
        periods=[
            Period(
                first_day=times.min().date(),
                last_day=times.max().date(),
                contamination=contamination(times, ends, spec.pretrained),
            )
            for times in (photos["published"].iloc[some] for some in rows)
        ],
        cells=cells,
        matrix=[[leads.get((train, test)) for test in range(periods)] for train in range(periods)],
        picture=Path(picture or _usual_picture(experiment, spec.name, vocabulary)),
    )
    write_atomically(found.picture, _drawn(found))
    return found


def equal_periods(photos: pd.DataFrame, count: int, seed: int) -> list[np.ndarray]:
    """The rows of each period, as many in each. A story's photos that run on past its period are left out."""
    days = photos["published"].dt.floor("D")
    day = pd.factorize(days, sort=True)[0]
    sizes = np.bincount(day[day >= 0])
    if len(sizes) < count:
        raise CutlineError(f"{count} periods need as many days, but the release's photos have {len(sizes)}")
    period = pd.Series(_last_days(sizes, count).searchsorted(day)).where(day >= 0)
    period = period.where(period == period.groupby(photos["story"].to_numpy()).transform("min"))
    rows = [np.flatnonzero(period == number) for number in range(count)]
    if (size := min(map(len, rows))) < FEWEST_PHOTOS:
        raise CutlineError(
            f"one of the {count} periods has {size} photos, and needs {FEWEST_PHOTOS}; try fewer"
        )
    random = np.random.default_rng(seed)
    return [np.sort(random.choice(some, size, replace=False)) for some in rows]


def _last_days(sizes: np.ndarray, count: int) -> np.ndarray:
    """Where to cut days of these sizes into periods, so that the smallest period is as large as it can be."""
    totals = np.cumsum(sizes)

    def cuts(least: int) -> list[int]:
        ends = [int(totals.searchsorted(least))]
        while len(ends) < count and ends[-1] < len(totals):
            ends.append(int(totals.searchsorted(totals[ends[-1]] + least)))
        return ends

    least = bisect.bisect(range(1, totals[-1] + 1), False, key=lambda least: cuts(least)[-1] >= len(totals))
    return np.array(cuts(least)[:-1])


def _cells(
    spec: ModelSpec,
    trial: Trial,
    known: LabelledInputs,
    tested: LabelledInputs,
    photos: pd.DataFrame,
    rows: list[np.ndarray],
    seed: int,
) -> Iterator[Cell]:
    model = None
    for train, test in combinations(range(len(rows)), 2):
        if test == train + 1:
            log.info("Fitting %s on period %d of %d", spec.name, train + 1, len(rows))
            model = fit(spec, trial, known.take(rows[train]), seed)
        blocks = Blocks.of(photos.iloc[rows[test]])
        scorer = Scorer(tested.labels[trial.vocabulary][rows[test]], folder=tested.scratch, blocks=blocks)
        for batch in np.split(rows[test], range(BATCH_PHOTOS, len(rows[test]), BATCH_PHOTOS)):
            shared = shared_step(spec, model, tested.inputs[batch])
            scorer.add(*predict(spec, model, shared, (len(batch), scorer.terms)))
        judged, chance = scorer.judged, reference(scorer.truth, (), knows=False)
        degrees = blocks.degrees(judged.photos["true_words"] > 0)
        found = over_words(mean_average_precision, judged.words, degrees)["map"].estimate()
        by_chance = figures(chance)["map"]
        lead = replace(found, value=found.value - by_chance)
        yield Cell(
            train=train,
            test=test,
            map=found.value,
            chance=by_chance,
            lead=lead.value,
            interval=lead.interval(),
        )


def _usual_picture(experiment: Experiment, model: str, vocabulary: str) -> Path:
    return experiment.workspace.results / experiment.release.name / f"{slug(model)}.{vocabulary}.drift.svg"


def _drawn(found: Drift) -> bytes:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    leads = np.array(found.matrix, float)[:-1, 1:]
    side, reach, file = 0.95 * len(leads), max(float(np.nanmax(abs(leads))), 0.001), io.BytesIO()
    with mpl.rc_context({"font.size": 8, "text.parse_math": False, "svg.hashsalt": "cutline"}):
        figure = Figure(figsize=(side + 3.2, side + 1.6), layout="constrained")
        axes = figure.add_subplot(xlabel="scored on", ylabel="fitted on", frame_on=False)
        image = axes.imshow(leads, cmap="RdBu", vmin=-reach, vmax=reach)
        axes.set_xticks(
            range(len(leads)), [period.label.replace(" to ", " to\n") for period in found.periods[1:]]
        )
        axes.set_yticks(
            range(len(leads)), [period.span.replace(" to ", " to\n") for period in found.periods[:-1]]
        )
        for cell in found.cells:
            margin = f"\n± {(cell.interval[1] - cell.interval[0]) / 2:.3f}" if cell.interval else ""
            colour = "white" if abs(cell.lead) > 0.6 * reach else "black"
            axes.text(
                cell.test - 1, cell.train, f"{cell.lead:+.3f}{margin}", ha="center", va="center", color=colour
            )
        figure.colorbar(image, label="lead in mAP over chance", shrink=0.8)
        figure.suptitle(found.title, wrap=True)
        figure.supxlabel("\n".join(found.notes), fontsize=7, wrap=True)
        format = found.picture.suffix[1:].lower()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        figure.savefig(file, format=format, dpi=150, metadata=undated)
    return file.getvalue()
