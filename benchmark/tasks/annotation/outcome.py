"""Turning one model's scores on the test split into what is kept of them, which is small beside them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...digests import digest
from ...fitting.spec import ModelSpec
from ...metrics.aggregates import figures, replicates, stated, word_table
from ...metrics.annotation import WORDS_A_PHOTO, Scorer, reference
from ...results.records import Day
from ...results.statistics import Replicates
from ..base import Scored, Track
from .experiment import TEST, TRAIN_AND_DEV, Experiment

KS = (WORDS_A_PHOTO, 30)  # words a photo
EXAMPLES = 12  # of each: the best photos, the worst, and a spread of them all
NEIGHBOURS = 3


def words_digest(experiment: Experiment, vocabulary: str) -> str:
    """Changes when a vocabulary's words or their categories do."""
    words = experiment.categories(vocabulary).drop(columns="visualness", errors="ignore")
    return digest(words.to_csv(index=False), digits=12)


class Outcome:
    """One model on one vocabulary. Its figures are means over runs, and its tables are the first run's."""

    def __init__(self, experiment: Experiment, vocabulary: str, scorer: Scorer) -> None:
        self.experiment, self.vocabulary = experiment, vocabulary
        ids = experiment.photos(TEST)["id"].to_numpy(object)
        self.words = word_table(scorer).join(experiment.categories(vocabulary))
        self.words["term"] = experiment.terms(vocabulary)
        self.words["top_photos"] = ids[scorer.top_photos].tolist()
        self._categories = self.words["category"].to_numpy(str) if "category" in self.words else None
        self._chance, self._truth = (reference(scorer.truth, KS, knows=knows) for knows in (False, True))
        self._runs: list[dict[str, Replicates]] = []
        self._places: list[pd.DataFrame] = []
        self.add_run(scorer)
        self.photos = pd.DataFrame(
            {
                "id": ids,
                "top_words": scorer.top_words.tolist(),
                "top_ties": scorer.top_word_ties.tolist(),
                **{name: scorer.judged.photos[name] for name in ("correct", "true_words", "r_precision")},
                "example": False,
                "nearest": [[]] * len(ids),
            }
        )
        ranked = self.photos.query("true_words > 0").sort_values(["correct", "id"], ascending=False).index
        spread = ranked[:: max(len(ranked) // EXAMPLES, 1)][:EXAMPLES]
        self.photos.loc[ranked[:EXAMPLES].union(ranked[-EXAMPLES:]).union(spread), "example"] = True

    def add_run(self, scorer: Scorer) -> None:
        terms = self.words["term"].to_numpy()[scorer.judged.asked]
        self._places.append(pd.DataFrame({"run": len(self._runs), "term": terms, "places": scorer.places}))
        self._runs.append(replicates(scorer.judged, self._categories))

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

    def scored(self, track: Track, about_the_model: Mapping[str, Any]) -> Scored:
        asked = self.words.query("test_photos > 0")
        fields = {
            "chance": stated(figures(self._chance, self._categories)),
            "truth": stated(figures(self._truth, self._categories)),
            "by_day": self._by_day(),
            "words": len(asked),
            "words_left_out": len(self.words) - len(asked),
            "category_words": Counter(asked.get("category", ())),
        }
        tables = {"words": self.words, "photos": self.photos, "places": pd.concat(self._places)}
        return Scored(track, self._runs, tables, {**fields, **about_the_model})

    def _by_day(self) -> list[Day]:
        if self.experiment.release.manifest.split != "time":
            return []
        known, test = (
            self.experiment.photos(splits)["published"].dt.floor("D") for splits in (TRAIN_AND_DEV, TEST)
        )
        correct = pd.DataFrame(
            {"precision": self.photos["correct"], "chance": self._chance.photos["correct"]}
        )
        shares = correct / min(WORDS_A_PHOTO, len(self.words))
        by_day = shares[self.photos["true_words"] > 0].groupby((test - known.max()).dt.days.rename("days"))
        rows = by_day.mean().assign(photos=by_day.size()).reset_index().to_dict("records")
        return [Day.model_validate(row) for row in rows]
