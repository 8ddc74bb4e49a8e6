"""PWDD at the paper's size.

The inputs are those of the [region models](#region-models), with 30 words a photo. Time grows with the square
of the number of photos. `bench` fits twice, once to tune.
"""

from collections.abc import Iterator

from cutline.models import PWDD
from speed.estimators import model_row
from speed.harness import Given, Row
from speed.regions import synthetic_regions
from speed.stand_ins import PAPER_PHOTOS, PAPER_WORDS, labels


def rows(given: Given) -> Iterator[Row]:
    count, terms = given.pick((PAPER_PHOTOS // 10, PAPER_WORDS // 10), (PAPER_PHOTOS, PAPER_WORDS))
    train, test = synthetic_regions(given, count, 0), synthetic_regions(given, count, 1)
    yield model_row("PWDD", PWDD(), train, labels(count, terms), test)
