"""How often intervals cover the truth, and how often equal models are called apart, on real labels.

Each SOURCE is a workspace, whose newest release gives its test labels, or a CSV file with the columns caption
and published, from which whole days are drawn anew in each trial. Scores are synthetic: noise, which the
photos of a story partly share, plus a skill on the true words that varies by story, by day and by word. Two
scorers are equal, and a third has more skill. The truth is the mean over all trials.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.feature_extraction.text import CountVectorizer

from cutline.benchmark.metrics.aggregates import interval, replicates
from cutline.benchmark.metrics.annotation import Scorer
from cutline.benchmark.results.statistics import Blocks, verdict
from cutline.dataset import load

SKILL, BETTER_BY, SPREAD, SHARED_NOISE = 1.5, 0.6, 0.4, 0.3
MOST_WORDS = 1000
DRAWN = ((300, 120), (800, 300), (2500, 200))  # photos and words

Labels = tuple[sparse.csr_array, pd.DataFrame]  # (photos, terms), and each photo's story and time
Draw = Callable[[np.random.Generator], Labels]


def scored(random: np.random.Generator, labels: Labels, blocks: Blocks, skill: float) -> Scorer:
    truth, photos = labels
    day = pd.factorize(photos["published"].dt.floor("D"))[0]
    day = np.where(day < 0, blocks.story, day)
    by_photo = sum(random.normal(0, SPREAD, len(photos))[group] for group in (blocks.story, day))
    own, shared = random.standard_normal((2, *truth.shape), np.float32)
    scores = (1 - SHARED_NOISE) ** 0.5 * own + SHARED_NOISE**0.5 * shared[blocks.story]
    photo, word = truth.nonzero()
    scores[photo, word] += skill + by_photo[photo] + random.normal(0, SPREAD, truth.shape[1])[word]
    (scorer := Scorer(truth, blocks=blocks)).add(scores)
    return scorer


def trial(random: np.random.Generator, labels: Labels) -> dict[str, object]:
    blocks = Blocks.of(labels[1])
    scorers = [scored(random, labels, blocks, skill) for skill in (SKILL, SKILL, SKILL + BETTER_BY)]
    first, equal, better = (replicates(scorer.judged) for scorer in scorers)
    false, real = (other["map"].estimate(less=first["map"]) for other in (equal, better))
    by_word = [scorer.judged.words["average_precision"][0] for scorer in scorers[:2]]
    return {
        "photos": len(labels[1]),
        "words": len(by_word[0]),
        "too little": false.p_value is None,
        "false leads": verdict(false.value, false.p_value) == "clear",
        "by words alone": stats.ttest_rel(*by_word).pvalue < 0.05,
        "lead": real.value,
        "power": verdict(real.value, real.p_value) == "clear" and real.value > 0,
        "figures": [{name: figure.estimate() for name, figure in one.items()} for one in (first, equal)],
    }


def simulate(draw: Draw, trials: int, seed: int = 0) -> dict[str, float]:
    """Means over the trials that have data enough, and the share of those that do not."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame([trial(random, draw(random)) for _ in range(trials)])
    tested = table[~table["too little"]]
    found = tested.drop(columns="figures").mean().to_dict() | {"too little": table["too little"].mean()}
    runs = [run for pair in tested["figures"] for run in pair]
    for name in runs[0] if runs else ():
        truth = np.mean([run[name].value for run in runs if name in run])
        bounds = filter(None, (interval(name, run[name], MOST_WORDS) for run in runs))
        found[f"covers {name}"] = np.mean([low <= truth <= high for low, high in bounds])
    return found


def of_release(workspace: Path) -> Iterator[tuple[str, Draw]]:
    release = load(workspace)
    photos = release.photos.query("split == 'test'").reset_index(drop=True)
    for name in release.vocabularies:
        labels = sparse.csr_array(release.labels(name, "test")), photos
        yield f"{workspace.name}, {name}", lambda _, labels=labels: labels


def of_captions(file: Path) -> Iterator[tuple[str, Draw]]:
    table = pd.read_csv(file).dropna(subset=["caption", "published"]).reset_index(drop=True)
    published = pd.to_datetime(table["published"], utc=True, format="mixed")
    photos = pd.DataFrame({"published": published, "story": pd.factorize(published.dt.floor("D"))[0]})
    counter = CountVectorizer(stop_words="english", binary=True, max_features=MOST_WORDS)
    words = sparse.csr_array(counter.fit_transform(table["caption"]))
    day, sizes = photos["story"].to_numpy(), np.bincount(photos["story"])
    for most, terms in DRAWN:

        def draw(random: np.random.Generator, most: int = most, terms: int = terms) -> Labels:
            days = random.permutation(len(sizes))
            rows = np.flatnonzero(np.isin(day, days[: np.cumsum(sizes[days]).searchsorted(most) + 1]))
            return words[rows][:, random.permutation(words.shape[1])[:terms]], photos.iloc[rows]

        yield f"{file.stem}, drawn days", draw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=300)
    options = parser.parse_args()
    for source in options.sources:
        for name, draw in of_release(source) if source.is_dir() else of_captions(source):
            found = simulate(draw, options.trials)
            covers = {key[7:]: found.pop(key) for key in list(found) if key.startswith("covers ")}
            shown = {f"covers {key}": covers[key] for key in ("map", "photo_r_precision", "f1") if covers}
            shown |= {f"least, {key}": covers[key] for key in sorted(covers, key=covers.__getitem__)[:3]}
            print(
                f"{name}:",
                "; ".join(f"{key} {value:.3g}" for key, value in (found | shown).items()),
                flush=True,
            )


if __name__ == "__main__":
    main()
