"""Scoring captions.

CIDEr-D, BLEU-4 and ROUGE-L from the same tokens, in one process. The given captions are the references,
repeated with a serial number, and each is scored against the next. pycocoevalcap is timed without its Java
tokenizer, and the two must agree.
"""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from cutline.benchmark.metrics.captions import overlap_counts, overlap_figures
from cutline.dataset.captions.tokens import tokenize
from speed.harness import Given, Row, Target
from speed.harness.given import column
from speed.stand_ins import PAPER_PHOTOS
from speed.timing import timed


def rows(given: Given) -> Iterator[Row]:
    count, figures = given.pick(500, PAPER_PHOTOS), {}
    captions = islice(cycle(column(given.captions, "caption")), count + 1)
    tokens = [[*tokenize(caption), str(number)] for number, caption in enumerate(captions)]
    written, references = tokens[1:], tokens[:-1]
    found, truth = ({n: [" ".join(one)] for n, one in enumerate(each)} for each in (written, references))

    def cutline() -> None:
        figures["ours"] = list(overlap_figures(dict(overlap_counts(written, references).sum())).values())

    def pycocoevalcap() -> None:
        bleu = Bleu().compute_score(truth, found, verbose=0)[0][3]
        figures["theirs"] = [
            Cider().compute_score(truth, found)[0],
            bleu,
            Rouge().compute_score(truth, found)[0],
        ]

    ours, theirs = timed(cutline, repeats=2), timed(pycocoevalcap)
    np.testing.assert_allclose(figures["ours"], figures["theirs"], atol=1e-6)
    yield Row(
        "CIDEr-D, BLEU-4 and ROUGE-L", f"{count:,} captions", ours, "pycocoevalcap", theirs, Target(faster=2)
    )
