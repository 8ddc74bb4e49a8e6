"""Caption analysis.

The given captions are repeated, each made distinct. The peer is `nlp.pipe` of the same spaCy model on every
core, with only its name recogniser. On the large input it reads 4,000 captions, and is scaled. Both times
include loading the model.
"""

import json
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from speed.harness import Given, Row, Target
from speed.harness.given import column
from speed.timing import timed_command

STOCK_CAPTIONS = 4_000


def rows(given: Given) -> Iterator[Row]:
    count, captions = given.pick(500, 56_117), column(given.captions, "caption")
    random.Random(0).shuffle(captions)
    path, sample = given.scratch / "captions.json", min(count, STOCK_CAPTIONS)
    path.write_text(
        json.dumps([f"{one} {100_000 + n}" for n, one in enumerate(islice(cycle(captions), count))])
    )

    command = sys.executable, "-m", "speed.captions", path
    ours = timed_command(*command, count, "cutline")
    theirs = timed_command(*command, sample, "spacy")
    theirs = replace(theirs, wall=theirs.wall + float(theirs.output) * (count / sample - 1))
    yield Row("`analyze`", f"{count:,} captions", ours, "spaCy", theirs, given.pick(None, Target(faster=2)))


def _run(captions: list[str], way: str) -> None:
    """Analyse in one way. Stock spaCy prints the seconds that it took after loading."""
    from cutline.dataset.captions import CaptionSettings, analyze
    from cutline.dataset.captions.model import find_model

    if way == "cutline":
        analyze(captions)
        return
    import joblib
    import spacy

    nlp = spacy.load(find_model(CaptionSettings()).folder, enable=["ner"])
    start = time.perf_counter()
    for doc in nlp.pipe(captions, n_process=joblib.cpu_count()):
        _ = doc.ents
    print(time.perf_counter() - start)


if __name__ == "__main__":
    _run(json.loads(Path(sys.argv[1]).read_text())[: int(sys.argv[2])], sys.argv[3])
