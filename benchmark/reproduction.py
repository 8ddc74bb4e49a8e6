"""The two papers' experiments on Corel5k, run again, with our figures beside theirs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..common.errors import CutlineError
from ..common.files import file_sha256
from ..common.workspace import Workspace, WorkspaceLike
from ..dataset.importing import import_path
from ..dataset.releases import build
from .arff import read_blobs
from .cost import Cost
from .fitting.registry import BUILT_IN
from .fitting.tuning import LabelledInputs, Trial, scored_models, tune
from .metrics.aggregates import figures, word_table
from .tasks.annotation.experiment import Experiment

KEYWORDS = "keywords"

# Jeon and Manmatha, Table 1: recall, precision and minutes, by window.
VOTING = {None: (0.12, 0.11, 210), 100: (0.09, 0.09, 27), 200: (0.10, 0.10, 28), 300: (0.11, 0.11, 30)}
# Yang, Dong and Fotouhi, Table 2: precision and recall over all 371 words, and over the best 49.
MULTIPLE_INSTANCE = {
    "translation": ((0.04, 0.06), (0.20, 0.34)),
    "pwdd": ((0.07, 0.09), (0.31, 0.46)),
    "pwdd-unweighted": ((0.05, 0.09), (0.25, 0.44)),
}
# As collected in Moran's "Automatic Image Tagging": precision, recall and N+ on Duygulu's blobs.
ON_BLOBS = {"cooccurrence": (0.03, 0.02, 19), "translation": (0.06, 0.04, 49), "cmrm": (0.10, 0.09, 66)}


@dataclass(frozen=True)
class Comparison:
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    note: str


def reproduce(
    workspace: WorkspaceLike, manifest: str | os.PathLike[str], *, blobs: str | os.PathLike[str] | None = None
) -> Iterator[Comparison]:
    """Yield each table as it is finished. The photos go into the workspace's cache, not into its archive."""
    tokens = read_blobs(Path(blobs)) if blobs else None
    scratch = Workspace(workspace).cache / "reproduction"
    source = file_sha256(Path(manifest))[:16]
    imported = import_path(scratch, manifest, source=source)
    if rejected := sum(imported.rejected.values()):
        raise CutlineError(f"{rejected:,} rows of {manifest} cannot be used: {', '.join(imported.rejected)}")
    experiment = Experiment(build(scratch, sources=(source,), split="given"))
    if KEYWORDS not in experiment.release.vocabularies:
        raise CutlineError(f"{manifest} has no keywords; give Corel5k's manifest, with keywords and a split")

    def runs(model: str) -> _Runs:
        spec = BUILT_IN[model].load()
        return _Runs(experiment.known(spec, [KEYWORDS]), experiment.test(spec, [KEYWORDS]), experiment.is_dev)

    grid = runs("crm")
    yield _voting(grid)
    yield _position_weights(grid)
    yield _multiple_instance(runs("pwdd"))
    if tokens:
        known = LabelledInputs(tokens.train_blobs.toarray(), {KEYWORDS: tokens.train_labels})
        test = LabelledInputs(tokens.test_blobs.toarray(), {KEYWORDS: tokens.test_labels})
        yield _on_blobs(_Runs(known, test, np.zeros(known.size, bool)))


@dataclass(frozen=True)
class _Runs:
    known: LabelledInputs
    test: LabelledInputs
    is_dev: np.ndarray

    def figures(self, name: str, **fixed: object) -> dict[str, float]:
        """Tune and score a model. 'seconds' are those of fitting and annotating, with kernels compiled."""
        spec = replace(BUILT_IN[name], fixed={**BUILT_IN[name].fixed, **fixed}).load()
        parameters = tune(spec, self.known, self.is_dev)[KEYWORDS]
        with Cost() as cost:
            ((_, _, scorer),) = scored_models(spec, [Trial(KEYWORDS, parameters)], self.known, self.test)
        words = int((word_table(scorer)["test_photos"] > 0).sum())
        return figures(scorer) | {"seconds": cost.seconds, "words": words}


def _voting(runs: _Runs) -> Comparison:
    def row(label: str, theirs: tuple[str, str], **fixed: object) -> tuple[str, ...]:
        ours = runs.figures("crm", **fixed)
        return (
            label,
            _pair(ours["recall"], ours["precision"]),
            theirs[0],
            f"{ours['seconds']:.1f} s",
            theirs[1],
        )

    rows = []
    for window, (recall, precision, minutes) in VOTING.items():
        theirs = _pair(recall, precision, 2), f"{minutes} min"
        if window:
            rows.append(row(f"voting, window {window}", theirs, search="voting", window=window))
        else:
            rows.append(row("no voting", theirs, search="exact"))
    rows.append(row("Cutline's index", ("", ""), search="index"))
    return Comparison(
        "Voting (Jeon and Manmatha, Table 1)",
        ("search", "recall / precision", "theirs", "time", "theirs"),
        rows,
        "Our times are for fitting and annotating on this computer; theirs are from a 550 MHz Pentium III.",
    )


def _position_weights(runs: _Runs) -> Comparison:
    ours = {name: runs.figures(name) for name in ("crm-original", "crm", "mbrm")}
    names = ("precision", "recall", "f1", "map")
    gain = {name: ours["crm"][name] / max(ours["crm-original"][name], 1e-12) for name in names}
    rows = [(model, *(f"{f[name]:.3f}" for name in names), f"{f['n_plus']:.0f}") for model, f in ours.items()]
    rows.append(("crm / crm-original", *(f"{gain[name]:.2f}x" for name in names), ""))
    rows.append(("theirs, on news photos", "2x", "2x", "", "", ""))
    return Comparison(
        "Position weights against none (Jeon and Manmatha, section 3.1)",
        ("model", "precision", "recall", "F1", "mAP", "N+"),
        rows,
        "crm-original has no position weights; crm has them.",
    )


def _multiple_instance(runs: _Runs) -> Comparison:
    trained = runs.known.labels[KEYWORDS].sum(axis=0).astype(bool).sum()
    rows, tested = [], 0
    for name, (everything, best) in MULTIPLE_INSTANCE.items():
        ours = runs.figures(name)
        tested = ours["words"]
        rows.append(
            (
                name,
                _pair(ours["precision"], ours["recall"]),
                _pair(ours["precision"] * tested / trained, ours["recall"] * tested / trained),
                _pair(*everything, 2),
                _pair(ours["precision_best_49"], ours["recall_best_49"]),
                _pair(*best, 2),
            )
        )
    return Comparison(
        "Multiple-instance learning: precision / recall (Yang, Dong and Fotouhi, Table 2)",
        ("model", f"{tested} tested words", f"all {trained} words", "theirs, 371", "best 49", "theirs"),
        rows,
        "Among all words, one that no test photo has counts as 0. The best 49 are chosen on test.",
    )


def _on_blobs(runs: _Runs) -> Comparison:
    rows = []
    for name, (precision, recall, n_plus) in ON_BLOBS.items():
        ours = runs.figures(name)
        pair = _pair(ours["precision"], ours["recall"])
        rows.append((name, pair, _pair(precision, recall, 2), f"{ours['n_plus']:.0f}", str(n_plus)))
    return Comparison(
        "The blob models on Duygulu's own blobs",
        ("model", "precision / recall", "published", "N+", "published"),
        rows,
        "Means are over the words that some test photo has.",
    )


def _pair(first: float, second: float, digits: int = 3) -> str:
    return f"{first:.{digits}f} / {second:.{digits}f}"
