"""The protocol of captioning: two boards, on each of which a model writes one caption for every photo."""

import difflib
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ....common.code import code_digest
from ....common.errors import CutlineError, Rejected
from ....common.workspace import Workspace
from ....dataset.articles import article_texts
from ....dataset.captions import analyze, analyze_cached
from ....dataset.captions.prompts import ARTICLE, Prompt
from ...cost import Cost
from ...digests import digest
from ...metrics.aggregates import stated
from ...results.records import Result
from ...results.statistics import Blocks, Replicates
from ...settings import BenchSettings
from ..annotation.categories import caption_settings
from ..base import Paired, Scored, Task, Track
from ..photos import TEST, ReleasePhotos
from ..score_files import Axis
from .captioners import BASELINES, Captioner, FirstSentence, training_photos
from .files import read_captions
from .prompted import EndpointCaptioner, HubCaptioner
from .scoring import Judge

FROM_PHOTO, WITH_ARTICLE = "captioning", "captioning-with-article"

log = logging.getLogger(__name__)


class Captioning(Task[Captioner]):
    name = "captioning"
    reserved_names = tuple(BASELINES)

    def __init__(self, data: ReleasePhotos, settings: BenchSettings) -> None:
        super().__init__(data, settings)
        self._prompt = Prompt(settings.prompt, settings.with_article or ARTICLE in (settings.prompt or ""))
        self._track = cache(self._make_track)
        self._judges: dict[str, tuple[Judge, dict[str, Any]]] = {}

    def tracks(self, vocabularies: Sequence[str]) -> list[Track]:
        if vocabularies:
            raise CutlineError("captioning has no vocabulary; --with-article and --limit choose its board")
        return [self._track(self._prompt.with_article)]

    def tracks_of(self, model: Captioner, tracks: Sequence[Track]) -> Sequence[Track]:
        """A baseline costs nothing, so it stands on each board that it can."""
        if isinstance(model, FirstSentence):
            return [self._track(True)]
        if model.name in BASELINES and self._has_article.any() and not self._prompt.with_article:
            return [*tracks, self._track(True)]
        return tracks

    def models(self, names: Sequence[str], encoder: str | None) -> list[Captioner]:
        if encoder:
            raise CutlineError("captioning takes no --encoder; name a vision-language model with --model")
        usual = [one for one in BASELINES if one != FirstSentence.name or self._has_article.any()]
        names = [one for name in names or ["all"] for one in (usual if name.lower() == "all" else [name])]
        if all(name.lower() in BASELINES for name in names) and self.settings.endpoint:
            log.warning("The endpoint is not used, since --model names none of its models.")
        return list({model.name: model for model in map(self._find, names)}.values())

    def recipe(self, model: Captioner) -> str:
        return digest(model.cache_key, code_digest(__name__))

    def run(self, model: Captioner, tracks: Sequence[Track], seeds: range, cost: Cost) -> Iterator[Scored]:
        for track in tracks:
            shown = ["sha256", "path", *(["headline", "text"] if track.name.startswith(WITH_ARTICLE) else [])]
            written, fields = model.write(self.data, track.photos.loc[:, shown]), model.described()
            if failures := [answer for answer in written if isinstance(answer, Rejected)]:
                reasons = Counter(failure.reason for failure in failures)
                log.warning(
                    "%s gave no caption for %d of %d photos (%s), which score 0;"
                    " --force asks for those again. The first: %s",
                    *(model.name, len(failures), len(written)),
                    ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()),
                    failures[0].detail,
                )
                fields["parameters"] = fields.get("parameters", {}) | {"uncaptioned": dict(reasons)}
            with cost.paused():
                yield self._scored(track, written, fields)

    def score_file(self, path: Path, track: Track, *, allow_missing: bool) -> Scored:
        captions = read_captions(path, self.data.id_axis(track.photos), allow_missing=allow_missing)
        prompt = {"parameters": {"prompt": self.settings.prompt}} if self.settings.prompt else {}
        return self._scored(track, captions, prompt)

    @classmethod
    def score_export(
        cls, path: Path, export: pd.DataFrame, split: str, vocabulary: str | None, *, allow_missing: bool
    ) -> Mapping[str, Replicates]:
        export = export.assign(clean_caption=export["clean_caption"].fillna(""))
        photos = export.loc[export["split"] == split]
        captioned = photos.loc[photos["clean_caption"] != ""].reset_index(drop=True)
        asked = (photos if captioned.empty else captioned)["id"].tolist()
        axis = Axis.of_ids(asked, photos["id"], split)
        captions = read_captions(path, axis, allow_missing=allow_missing)
        if captioned.empty:
            return {}
        learned = export.loc[export["split"].isin({"train", "dev"} - {split}), "clean_caption"]
        judge = Judge(captioned, learned.tolist(), analyze)
        figures = judge.figures(judge.counts(captions))
        del figures["invented_name_rate"]  # it needs the articles, which this table lacks
        return figures

    @classmethod
    def rejudge(
        cls, pair: Sequence[Result], workspace: Workspace, subsets: Sequence[pd.DataFrame]
    ) -> tuple[list[Paired | None], dict[str, Paired]]:
        if pair[0].words_digest != pair[1].words_digest:  # CIDEr's weights come from all the photos
            raise CutlineError(
                f"{pair[0].model} and {pair[1].model} were scored on different photos; score the older again"
            )
        a, b = (result.table(workspace, "photos").set_index("id")["cider"] for result in pair)

        def paired(subset: pd.DataFrame) -> Paired:
            blocks, ids = Blocks.of(subset), subset["id"]
            return Paired(blocks.mean(a.loc[ids].to_numpy()), blocks.mean(b.loc[ids].to_numpy()))

        return [None if subset.empty else paired(subset) for subset in subsets], {}

    def _find(self, name: str) -> Captioner:
        settings = self.settings
        if name.lower() in BASELINES:
            return BASELINES[name.lower()]
        if settings.endpoint:
            return EndpointCaptioner(name, self._prompt, settings.endpoint, settings.concurrency)
        if "/" in name or Path(name).expanduser().is_dir():
            return HubCaptioner(name, self._prompt)
        near = difflib.get_close_matches(name.lower(), BASELINES, n=1)
        usage = f"use {', '.join(BASELINES)}, a hub model's OWNER/NAME, a folder, or a name with --endpoint"
        raise CutlineError(
            f"there is no captioner '{name}'; {f'did you mean {near[0]!r}?' if near else usage}"
        )

    @cached_property
    def _photos(self) -> pd.DataFrame:
        """The test photos that have a caption and may be passed on, with their articles' text."""
        release, photos = self.data.release, self.data.photos(TEST)
        withheld = release.photos.loc[release.withheld() != "", "id"]
        photos = photos.loc[(photos["clean_caption"] != "") & ~photos["id"].isin(withheld)]
        if photos.empty or training_photos(self.data).empty:
            raise CutlineError(
                f"the release {release.name} has no captions to learn from or to score against"
            )
        # Not `release.articles()`, which would read the pages of every split.
        articles = article_texts(release.workspace, photos["page_url"], release.manifest.cutoff)
        articles = articles.set_index("page_url").reindex(photos["page_url"], fill_value="")
        headline = photos["headline"].mask(photos["headline"] == "", articles["headline"].to_numpy())
        return photos.assign(headline=headline, text=articles["text"].to_numpy()).reset_index(drop=True)

    @cached_property
    def _has_article(self) -> pd.Series:
        return self._photos["text"].str.strip() != ""

    def _make_track(self, with_article: bool) -> Track:
        photos, limit, seed = self._photos, self.settings.limit, self.settings.seed
        name = WITH_ARTICLE if with_article else FROM_PHOTO
        if with_article and (photos := photos.loc[self._has_article]).empty:
            raise CutlineError(
                f"no test photo of the release {self.data.release.name} has an article; crawl their pages,"
                " import a manifest with the column 'text', or run 'cutline hydrate' for a shared release"
            )
        if limit and limit < len(photos):
            # By hash, so that a larger sample holds every smaller one, whose answers are cached.
            order = np.argsort([digest(seed, photo) for photo in photos["id"]])
            photos = photos.iloc[np.sort(order[:limit])]
            name += f"-{limit}" + (f"-seed-{seed}" if seed else "")
        return Track(name, digest(*photos["id"]), photos.reset_index(drop=True))

    def _scored(self, track: Track, written: Sequence[str | Rejected], fields: Mapping[str, Any]) -> Scored:
        judge, about_the_board = self._judge(track)
        captions = [answer if isinstance(answer, str) else "" for answer in written]
        failures = [answer.reason if isinstance(answer, Rejected) else "" for answer in written]
        counts = judge.counts(captions)
        table = pd.DataFrame({"id": track.photos["id"], "caption": captions, "failure": failures})
        tables = {"photos": table.join(counts.drop(columns="photos"))}
        return Scored(track, [judge.figures(counts)], tables, {**about_the_board, **fields})

    def _judge(self, track: Track) -> tuple[Judge, dict[str, Any]]:
        """A board's judge, and the fields that all its results share."""
        if track.name not in self._judges:
            release, learned = self.data.release, training_photos(self.data)["clean_caption"].tolist()
            analyse = partial(analyze_cached, release.workspace, settings=caption_settings(release))
            judge = Judge(track.photos, learned, analyse)
            drawn = np.random.default_rng(0).integers(len(learned), size=len(track.photos))
            is_sample = track.name not in (FROM_PHOTO, WITH_ARTICLE)
            self._judges[track.name] = (
                judge,
                {
                    "chance": stated(judge.values([learned[row] for row in drawn])),
                    "truth": stated(judge.values(track.photos["clean_caption"].tolist())),
                    "sample": f"a sample drawn with seed {self.settings.seed}" if is_sample else None,
                },
            )
        return self._judges[track.name]
