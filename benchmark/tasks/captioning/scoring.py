"""From written captions to a table of counts for each photo, and from that table to every figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ....dataset.captions import Analysis
from ....dataset.captions.analysis import MAX_CHARACTERS
from ....dataset.captions.tokens import tokenize
from ...metrics.captions import overlap_counts, overlap_figures
from ...metrics.names import NAME_FIGURES, NameScorer, name_figures
from ...results.statistics import Blocks, Replicates


@dataclass(frozen=True)
class Judge:
    """Scores any model's captions of the same photos."""

    photos: pd.DataFrame  # with id, clean_caption, story and published, and any headline and text
    training_captions: Sequence[str]
    analyze: Callable[[Sequence[str]], Sequence[Analysis]]

    def counts(self, captions: Sequence[str]) -> pd.DataFrame:
        """A row of numbers for each photo."""
        captions = [caption[:MAX_CHARACTERS] for caption in captions]
        overlap = overlap_counts(list(map(tokenize, captions)), self._references)
        return overlap.join(self._names.counts(captions, self._people(captions)))

    def figures(self, counts: pd.DataFrame) -> dict[str, Replicates]:
        """Each metric under the jackknife. CIDEr's weights stay those of all the photos."""
        blocks = Blocks.of(self.photos)
        totals = {str(name): blocks.totals(column.to_numpy(float)) for name, column in counts.items()}
        judged = {name: counts[whole].to_numpy() > 0 for name, (_, whole) in NAME_FIGURES.items()}
        figures = overlap_figures(totals) | name_figures(totals)
        return {name: blocks.replicates(values, judged.get(name)) for name, values in figures.items()}

    def values(self, captions: Sequence[str]) -> dict[str, float]:
        """Each metric, without an interval."""
        return {name: one.estimate().value for name, one in self.figures(self.counts(captions)).items()}

    @cached_property
    def _references(self) -> list[list[str]]:
        return list(map(tokenize, self.photos["clean_caption"]))

    @cached_property
    def _names(self) -> NameScorer:
        texts = self.photos.reindex(columns=["clean_caption", "headline", "text"], fill_value="")
        sources = list(map("\n".join, texts.itertuples(index=False)))
        return NameScorer(self._people(texts["clean_caption"].tolist()), sources, self.training_captions)

    def _people(self, captions: Sequence[str]) -> list[list[str]]:
        return [analysis.people for analysis in self.analyze(captions)]
