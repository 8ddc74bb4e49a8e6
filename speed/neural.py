"""Models on embeddings.

The embeddings are random, and as wide as the default encoders' (2,304, or 768 for `ZeroShot` and for words).
Each photo has 30 random words.
"""

from collections.abc import Iterator

import numpy as np

from cutline.models import Neural, TwoPassKNN, ZeroShot
from speed.estimators import model_row
from speed.harness import Given, Row
from speed.stand_ins import PAPER_PHOTOS, PAPER_WORDS, labels

WIDTH, TEXT_WIDTH = 2304, 768


def rows(given: Given) -> Iterator[Row]:
    count, tests, terms = given.pick((1000, 500, 260), (PAPER_PHOTOS, 2500, PAPER_WORDS))
    normal, words = np.random.default_rng(0).standard_normal, labels(count, terms)
    train, test = normal((count, WIDTH), np.float32), normal((tests, WIDTH), np.float32)
    text = normal((terms, TEXT_WIDTH), np.float32)
    yield model_row("ZeroShot", ZeroShot(), train, words, test[:, -TEXT_WIDTH:], term_embeddings=text)
    yield model_row("TwoPassKNN", TwoPassKNN(), train, words, test)
    yield model_row("Neural", Neural(), train, words, test, term_embeddings=text)
