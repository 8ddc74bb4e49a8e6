"""Turning one model's scores on the test split into what is kept of them, which is small beside them."""

import hashlib
from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ...fitting.spec import ModelSpec
from ...metrics.aggregates import all_figures, word_table
from ...metrics.annotation import WORDS_A_PHOTO, Scorer
from ...results.records import Day, Result
from .experiment import TEST, TRAIN_AND_DEV, Experiment

KS = (WORDS_A_PHOTO, 30)  # words a photo
EXAMPLES = 12  # of each: the best photos, the worst, and a spread of them all
NEIGHBOURS = 3


def words_digest(experiment: Experiment, vocabulary: str) -> str:
    """Changes when a vocabulary's words or their categories do."""
    words = experiment.categories(vocabulary).drop(columns="visualness", errors="ignore")
    return hashlib.sha256(words.to_csv(index=False).encode()).hexdigest()[:12]


class Outcome:
    def __init__(self, experiment: Experiment, vocabulary: str, scorer: Scorer, seed: int) -> None:
        self.experiment, self.vocabulary, self.seed = experiment, vocabulary, seed
        ids = experiment.photos(TEST)["id"].to_numpy(object)
        self.words = word_table(scorer).join(experiment.categories(vocabulary))
        self.words["term"] = experiment.terms(vocabulary)
        self.words["top_photos"] = ids[np.stack(self.words["top_photos"].tolist())].tolist()
        self.metrics, self.intervals = all_figures(self.words, scorer.annotations, seed)
        self.annotation = scorer.annotations[WORDS_A_PHOTO]
        self.photos = pd.DataFrame(
            {
                "id": ids,
                "top_words": scorer.top_words.tolist(),
                "correct": self.annotation.photo_correct,
                "true_words": self.annotation.photo_relevant,
                "example": False,
                "nearest": [[]] * len(ids),
            }
        )
        ranked = self.photos.query("true_words > 0").sort_values(["correct", "id"], ascending=False).index
        spread = ranked[:: max(len(ranked) // EXAMPLES, 1)][:EXAMPLES]
        self.photos.loc[ranked[:EXAMPLES].union(ranked[-EXAMPLES:]).union(spread), "example"] = True

    def explain(self, spec: ModelSpec, model: Any, test_inputs: Any) -> None:
        """Keep what a model can tell of its reasons: nearest training photos, or representative regions."""
        known = self.experiment.photos(TRAIN_AND_DEV)["id"].to_numpy(object)
        if spec.has_nearest:
            rows = np.flatnonzero(self.photos["example"])
            found = known[model.nearest(test_inputs[rows], NEIGHBOURS)[0]]
            nearest = dict(zip(rows.tolist(), found.tolist(), strict=True))
            self.photos["nearest"] = [nearest.get(row, []) for row in range(len(self.photos))]
        if spec.has_regions and hasattr(model, "representatives_"):
            photos, self.words["region"] = model.representatives_.T
            self.words["region_photo"] = np.where(photos >= 0, known[photos], "")

    def save(self, **about_the_model: Any) -> Result:
        release = self.experiment.release
        scored = self.words.query("test_photos > 0")
        result = Result(
            vocabulary=self.vocabulary,
            metrics={name: round(v) if name.startswith("n_plus") else v for name, v in self.metrics.items()},
            intervals=self.intervals,
            by_day=self._by_day(),
            release=release.name,
            fingerprint=release.fingerprint,
            coverage=self.experiment.coverage,
            words_digest=words_digest(self.experiment, self.vocabulary),
            train_photos=len(self.experiment.photos(TRAIN_AND_DEV)),
            test_photos=len(self.photos),
            words=len(scored),
            words_left_out=len(self.words) - len(scored),
            category_words=Counter(scored.get("category", ())),
            cutline_version=version("cutline"),
            seed=self.seed,
            created=datetime.now(UTC).replace(microsecond=0),
            **about_the_model,
        )
        result.save(release.workspace, {"words": self.words, "photos": self.photos})
        return result

    def _by_day(self) -> list[Day]:
        if self.experiment.release.manifest.split != "time":
            return []
        known, test = (
            self.experiment.photos(splits)["published"].dt.floor("D") for splits in (TRAIN_AND_DEV, TEST)
        )
        photos = self.photos.assign(days=(test - known.max()).dt.days).query("true_words > 0")
        by_day = photos.groupby("days")["correct"].agg(["size", "mean"]).reset_index().to_numpy().tolist()
        return [Day(days=days, photos=n, precision=mean / self.annotation.k) for days, n, mean in by_day]
