"""The protocol of retrieval: tune on dev, fit on train and dev, and match a pool's photos and captions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....common.code import code_digest
from ....common.errors import CutlineError
from ....common.workspace import Workspace
from ....dataset.captions import analyze_cached
from ....dataset.releases import Release
from ....dataset.releases.pools import draw_pool
from ...cost import Cost
from ...digests import digest
from ...fitting.registry import NamedModel, choose
from ...fitting.spec import ModelSpec, Parameters
from ...fitting.tuning import Trial, best_parameters
from ...metrics import queries, retrieval
from ...metrics.aggregates import stated
from ...results.records import Result
from ...results.statistics import Blocks, Replicates
from ...settings import BenchSettings
from ..annotation.categories import caption_settings
from ..annotation.experiment import Experiment
from ..base import Paired, Scored, Task, Track, described
from ..photos import TEST, TRAIN_AND_DEV
from ..score_files import Axis
from . import captions, near_ties
from .files import read_matches
from .matching import WORDS, Captions, Matcher


class Retrieving(Task[ModelSpec]):
    name = "retrieval"
    data: Experiment

    @classmethod
    def open(cls, release: Release, settings: BenchSettings) -> "Retrieving":
        return cls(Experiment(release), settings)

    def tracks(self, vocabularies: Sequence[str]) -> list[Track]:
        if vocabularies:
            raise CutlineError("retrieval uses whole captions, and takes no vocabulary")
        seed = self.settings.pool_seed
        pool = _pool(self.data.photos(TEST), seed)
        return [Track(f"retrieval-{seed}" if seed else "retrieval", digest(*pool["id"], digits=12), pool)]

    def models(self, names: Sequence[str], encoder: str | None) -> list[NamedModel]:
        return choose(names or (["zero-shot"] if encoder else []), len(self.data.release.photos), encoder)

    def recipe(self, model: ModelSpec) -> str:
        return digest(model.cache_key, code_digest(retrieval.__name__, captions.__name__, near_ties.__name__))

    def run(self, model: ModelSpec, tracks: Sequence[Track], seeds: range, cost: Cost) -> Iterator[Scored]:
        (track,), matcher = tracks, Matcher(self.data, model)
        with cost.paused():
            asked = self._with_and_without_names(track.photos)
            self.data.inputs_of(track.photos, model.input_kind)  # which the cache then has
        parameters = {} if matcher.is_encoder else self._tune(matcher, seeds.start)
        trials, known = [Trial(WORDS, parameters)], np.arange(len(self.data.is_dev))
        runs = [
            scores
            for seed in seeds
            for _, scores in matcher.matches(trials, known, track.photos, asked, seed % 2**32)
        ]
        if not runs:
            raise CutlineError(f"no training photo has a word of {WORDS}")
        with cost.paused():
            about = described(model, parameters) | ({"text_prior": False} if matcher.is_encoder else {})
            yield self._scored(track, [some.texts for some in asked], runs, about)

    def score_file(self, path: Path, track: Track, *, allow_missing: bool) -> Scored:
        scores = read_matches(path, self.data.id_axis(track.photos), allow_missing=allow_missing)
        return self._scored(track, [track.photos["clean_caption"].tolist()], [[scores]], {})

    @classmethod
    def score_export(
        cls, path: Path, export: pd.DataFrame, split: str, vocabulary: str | None, *, allow_missing: bool
    ) -> dict[str, Replicates]:
        photos = export[export["split"] == split]
        pool = _pool(photos, seed=0)
        scores = read_matches(
            path, Axis.of_ids(pool["id"].tolist(), photos["id"], split), allow_missing=allow_missing
        )
        return _means(pool, _judged(pool, [pool["clean_caption"].tolist()], [scores])[0])

    @classmethod
    def rejudge(
        cls, pair: Sequence[Result], workspace: Workspace, subsets: Sequence[pd.DataFrame]
    ) -> tuple[list[Paired | None], dict[str, Paired]]:
        """The first subset is the pool, and the others only choose among its queries."""
        a, b = (list(_reciprocal_ranks(result, workspace, subsets[0])) for result in pair)

        def paired(subset: pd.DataFrame) -> Paired:
            blocks, rows = Blocks.of(subset), subsets[0].index.get_indexer(subset.index)
            first, second = (Replicates.of_seeds([blocks.mean(run[rows]) for run in runs]) for runs in (a, b))
            return Paired(first, second)

        return [None if np.isnan(a[0]).all() else paired(subset) for subset in subsets], {}

    def _with_and_without_names(self, pool: pd.DataFrame) -> list[Captions]:
        """The second is left out if no caption names anyone."""
        plain, release = self._captions(pool, TEST), self.data.release
        analyses = analyze_cached(release.workspace, pool["caption"].tolist(), caption_settings(release))
        people = [analysis.people for analysis in analyses]
        texts = list(map(captions.masked, plain.texts, people))
        words = captions.without_names(plain.words, self.data.terms(WORDS), people)
        return [plain] if texts == plain.texts else [plain, Captions(texts, words)]

    def _captions(self, pool: pd.DataFrame, splits: tuple[str, ...]) -> Captions:
        words = self.data.labels(WORDS, splits, counts=True)[pool.index.to_numpy()]
        return Captions(pool["clean_caption"].tolist(), words)

    def _tune(self, matcher: Matcher, seed: int) -> Parameters:
        def qualities(
            trials: Sequence[Trial], train: np.ndarray, dev: np.ndarray
        ) -> Iterator[tuple[Trial, float]]:
            pool = draw_pool(self.data.photos(TRAIN_AND_DEV).iloc[dev])
            if len(set(same := _same(pool["clean_caption"]))) > 1:
                asked = [self._captions(pool, TRAIN_AND_DEV)]
                for trial, (scores,) in matcher.matches(trials, train, pool, asked, seed):
                    yield trial, retrieval.judge(retrieval.ranked(scores.T, same), same)["mrr"].mean()

        return best_parameters(matcher.spec, [WORDS], self.data.is_dev, qualities, seed)[WORDS]

    def _scored(
        self,
        track: Track,
        texts: Sequence[Sequence[str]],
        runs: Sequence[Sequence[np.ndarray]],
        about: dict[str, Any],
    ) -> Scored:
        """`runs` holds, for each seed, the (photos, captions) scores of each of `texts`."""
        pool = track.photos
        values, rankings = zip(*(_judged(pool, texts, scores) for scores in runs), strict=True)
        chance = _judged(pool, texts, [np.zeros((len(pool), len(pool)))] * len(texts))[0].mean()
        fields = {
            "chance": stated(dict(zip(values[0].columns, chance.tolist(), strict=True))),
            "truth": dict.fromkeys(values[0].columns, 1.0),
            "sample": f"pool {track.digest[:6]} (seed {self.settings.pool_seed})",
        }
        places = [(run, queries.pack(found)) for run, ranking in enumerate(rankings) for found in ranking]
        tables = {
            "photos": values[0].assign(id=pool["id"].to_numpy()),
            "places": pd.DataFrame(places, columns=["run", "places"]),
        }
        return Scored(track, [_means(pool, run) for run in values], tables, fields | about)


def _pool(photos: pd.DataFrame, seed: int) -> pd.DataFrame:
    pool = draw_pool(photos, seed)
    if pool["clean_caption"].nunique() < 2:
        raise CutlineError(
            "retrieval needs photos with at least two different captions, and this split has none"
        )
    return pool


def _same(texts: Sequence[str] | pd.Series) -> np.ndarray:
    return pd.factorize(pd.Series(texts))[0]


def _judged(
    pool: pd.DataFrame, texts: Sequence[Sequence[str]], scores: Sequence[np.ndarray]
) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Each query's values for each metric that can be had, and each plain caption's ranking of photos."""
    tables, rankings, story = [], [], _same(pool["story"])
    for prefix, some, matrix in zip(("", "masked_"), texts, scores, strict=False):
        for direction, by_query in zip(retrieval.DIRECTIONS, (matrix.T, matrix), strict=True):
            rankings.append(found := retrieval.ranked(by_query, same := _same(some)))
            tables.append(retrieval.judge(found, same).add_prefix(f"{prefix}{direction}_"))
            if not prefix:
                tables.append(retrieval.judge(found, same, story).add_prefix(f"story_{direction}_"))
    return pd.concat(tables, axis=1).dropna(axis=1, how="all"), rankings[0]


def _means(pool: pd.DataFrame, values: pd.DataFrame) -> dict[str, Replicates]:
    blocks = Blocks.of(pool)
    return {name: blocks.mean(values[name].to_numpy()) for name in values.columns}


def _reciprocal_ranks(result: Result, workspace: Workspace, pool: pd.DataFrame) -> Iterator[np.ndarray]:
    """For each seed, those of the captions of `pool`, which is part of the result's, among its photos."""
    ids = pd.Index(result.table(workspace, "photos")["id"])
    rows, same = ids.get_indexer(pd.Index(pool["id"])), _same(pool["clean_caption"])
    for _, run in result.table(workspace, "places").groupby("run"):
        rankings = [queries.unpack(found, len(ids))[rows] for found in run["places"].iloc[rows]]
        yield retrieval.judge(rankings, same)["mrr"].to_numpy()
