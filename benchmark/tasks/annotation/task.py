"""The protocol of annotation: tune on dev, fit on train and dev, and score every word for each test photo."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ....common.errors import CutlineError
from ....common.workspace import Workspace
from ....dataset.exporting.rows import label_column
from ....dataset.releases import Release
from ...cost import Cost
from ...fitting.registry import NamedModel, choose
from ...fitting.spec import ModelSpec
from ...fitting.tuning import Trial, scored_models, tune
from ...metrics.aggregates import replicates
from ...metrics.annotation import Scorer
from ...results.records import Result
from ...results.statistics import Blocks, Replicates
from ...settings import BenchSettings
from ..base import Paired, Scored, Task, Track, described
from ..photos import TEST
from ..score_files import Axis, read_scores
from .experiment import Experiment, scorable
from .outcome import KS, Outcome, words_digest
from .rejudging import Rejudged, rejudge


class Annotating(Task[ModelSpec]):
    name = "annotation"
    data: Experiment

    @classmethod
    def open(cls, release: Release, settings: BenchSettings) -> "Annotating":
        return cls(Experiment.configured(release, settings), settings)

    def tracks(self, vocabularies: Sequence[str]) -> list[Track]:
        names = scorable(self.data, vocabularies or self.settings.vocabularies)
        return [Track(name, words_digest(self.data, name), self.data.photos(TEST)) for name in names]

    def track_of_file(self, vocabulary: str | None) -> Track:
        return super().track_of_file(vocabulary or _only(self.data.release.vocabularies))

    def models(self, names: Sequence[str], encoder: str | None) -> list[NamedModel]:
        return choose(names or self.settings.models, len(self.data.release.photos), encoder)

    def run(self, model: ModelSpec, tracks: Sequence[Track], seeds: range, cost: Cost) -> Iterator[Scored]:
        with cost.paused():
            names, blocks = [track.name for track in tracks], Blocks.of(tracks[0].photos)
            known, test = self.data.known(model, names), self.data.test(model, names)
        chosen = tune(model, known, self.data.is_dev, seed=seeds.start)
        trials = [Trial(name, parameters) for name, parameters in chosen.items()]
        outcomes: dict[str, Outcome] = {}
        for seed in seeds:
            runs = scored_models(
                model, trials, known, test, KS, f"Scoring {model.name}", seed % 2**32, blocks
            )
            for (name, _), fitted, scorer in runs:
                with cost.paused():
                    if name in outcomes:
                        outcomes[name].add_run(scorer)
                    else:
                        outcomes[name] = Outcome(self.data, name, scorer)
                        outcomes[name].explain(model, fitted, test.inputs)
        with cost.paused():
            yield from (outcomes[t.name].scored(t, described(model, chosen[t.name])) for t in tracks)

    def score_file(self, path: Path, track: Track, *, allow_missing: bool) -> Scored:
        data = self.data
        scorer = Scorer(data.labels(track.name, TEST), KS, data.workspace.cache, Blocks.of(track.photos))
        axes = data.id_axis(track.photos), Axis.of_terms(data.terms(track.name), track.name)
        for scores in read_scores(path, *axes, allow_missing=allow_missing, folder=data.workspace.cache):
            scorer.add(scores)
        return Outcome(data, track.name, scorer).scored(track, {})

    @classmethod
    def score_export(
        cls, path: Path, export: pd.DataFrame, split: str, vocabulary: str | None, *, allow_missing: bool
    ) -> dict[str, Replicates]:
        from sklearn.preprocessing import MultiLabelBinarizer

        prefix = label_column("")
        names = [
            name.removeprefix(prefix).replace("_", "-") for name in export.columns if name.startswith(prefix)
        ]
        vocabulary = vocabulary.lower() if vocabulary else _only(names)
        if vocabulary not in names:
            raise CutlineError(f"the export has no vocabulary '{vocabulary}'; use {', '.join(names)}")
        binarizer, rows = MultiLabelBinarizer(sparse_output=True), np.flatnonzero(export["split"] == split)
        truth = sparse.csr_array(binarizer.fit_transform(export[label_column(vocabulary)]))[rows]
        photos = export.iloc[rows]
        axes = (
            Axis.of_ids(photos["id"].tolist(), split=split),
            Axis.of_terms([*binarizer.classes_], vocabulary),
        )
        scorer = Scorer(truth, KS, blocks=Blocks.of(photos))
        for scores in read_scores(path, *axes, allow_missing=allow_missing):
            scorer.add(scores)
        return replicates(scorer.judged) if truth.nnz else {}

    @classmethod
    def rejudge(
        cls, pair: Sequence[Result], workspace: Workspace, subsets: Sequence[pd.DataFrame]
    ) -> tuple[list[Paired | None], dict[str, Paired]]:
        words, theirs = (result.table(workspace, "words") for result in pair)
        words = words[words["term"].isin(theirs["term"])]
        a, b = (rejudge(result, workspace, words["term"], subsets) for result in pair)
        categories = words.groupby("category")["term"] if "category" in words else ()
        by_category = {str(name): _paired(a[0], b[0], terms) for name, terms in categories}
        by_subset = [_paired(*both, words["term"]) for both in zip(a, b, strict=True)]
        return by_subset, {name: paired for name, paired in by_category.items() if paired}


def _only(vocabularies: Sequence[str]) -> str:
    if len(vocabularies) != 1:
        raise CutlineError(f"say which --vocabulary this is for: {', '.join(vocabularies)}")
    return vocabularies[0]


def _paired(a: Rejudged, b: Rejudged, terms: pd.Series) -> Paired | None:
    chosen = a.terms.isin(terms)
    return Paired(a.mean(chosen), b.mean(chosen), int(chosen.sum())) if chosen.any() else None
