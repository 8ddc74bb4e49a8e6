"""Seeded properties that tie an output to a known input, or two outputs to each other."""

from datetime import UTC, datetime, timedelta, timezone
from html import escape
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.benchmark.metrics.aggregates import headline
from cutline.benchmark.metrics.annotation import Scorer
from cutline.crawler import extract
from cutline.dataset import analyze
from cutline.dataset.releases import build
from tests.crawler.site import PROSE
from tests.dataset.releases.archives import add, row
from tests.faults.processes import ROUNDS

URL = "https://news.example/coast/harbour"

people = st.sampled_from(["Maria Keller", "David Okafor", "José Muñoz", "Sean O'Brien"])
sentences = st.builds(
    "{} {} {} {}.".format,
    people,
    st.sampled_from(["steers", "paints", "inspects", "walks past"]),
    st.sampled_from(["a ferry", "the café", "2 cranes", "a fish & chip van", "a boat (seen behind)"]),
    st.sampled_from(["at dawn", "in the rain", "before the vote", "on a 3.5 km stretch of the river"]),
)
captions = st.lists(sentences, min_size=1, max_size=3).map(" ".join)

# Extraction

LAYOUTS = (
    "<figure>{image}<figcaption>{caption}</figcaption></figure>",
    "<figure><figcaption>{caption}</figcaption><picture>{image}</picture></figure>",
    '<div class="media"><div>{image}</div><p class="media-caption">{caption}</p></div>',
)
CLUTTER = (
    PROSE,
    "<h2>The tides</h2>",
    "<!-- <figure><img src=/old.jpg><figcaption>A ferry that was cut.</figcaption></figure> -->",
    '<img src="/pixel.gif" width="1" height="1">',
    "<script>var shown = 1 < 2;</script>",
)


@st.composite
def pages(draw):
    """A page, and the photo and caption pairs that it shows."""
    texts = draw(st.lists(captions, min_size=1, max_size=5, unique=True))
    pairs = [(f"https://news.example/photos/{'abcde'[n] * 4}.jpg", text) for n, text in enumerate(texts)]
    body = "".join(
        "".join(draw(st.lists(st.sampled_from(CLUTTER), max_size=2)))
        + draw(st.sampled_from(LAYOUTS)).format(
            image=f'<img src="{draw(st.sampled_from([url, url[20:], f"..{url[20:]}"]))}">',
            caption=escape(text),
        )
        for url, text in pairs
    )
    return f"<html><body><article><h1>Harbour news</h1>{body}{PROSE}</article></body></html>", pairs


def pairs_of(html):
    return [(photo.image_url, photo.caption) for photo in extract(html, URL).photos]


@given(pages())
def test_each_photo_gets_its_own_caption_whatever_stands_around_it(page):
    assert pairs_of(page[0]) == page[1]


@given(pages(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), st.sampled_from(["", "\r\n\t"]))
def test_encoding_and_indentation_change_nothing(page, encoding, space):
    declared = "windows-1252" if encoding == "cp1252" else "utf-8"
    html = page[0].replace("<body>", f'<head><meta charset="{declared}"></head><body>')
    assert pairs_of(html.replace("><", f">{space}<").encode(encoding)) == page[1]


@given(pages(), st.floats(0, 1))
def test_a_page_cut_short_never_gives_a_photo_anothers_caption(page, share):
    html, pairs = page
    for url, caption in pairs_of(html[: int(len(html) * share)]):
        assert dict(pairs)[url].startswith(caption.rpartition(" ")[0])


# Caption analysis


def read(caption):
    return analyze([caption])[0]


@settings(max_examples=20 * ROUNDS)
@given(
    st.lists(sentences, min_size=1, max_size=3),
    st.sampled_from(["", "FILE - ", "FILE PHOTO: "]),
    st.sampled_from(
        ["", " (AP Photo/Tom Reyes)", " REUTERS/Tom Reyes", " (Photo by Tom Reyes/Getty Images)"]
    ),
)
def test_cleaning_leaves_the_sentences_and_never_the_photographer(body, opening, credit):
    analysis = read(opening + " ".join(body) + credit)
    assert analysis.sentences == body
    assert analysis == read(" ".join(body))
    assert all(person in analysis.text for person in analysis.people)


@settings(max_examples=20 * ROUNDS)
@given(captions, st.sampled_from([" ", "  ", "\n", "\xa0"]), st.integers(0, 2))
def test_spacing_and_escaping_change_no_analysis(caption, space, escapes):
    spelled = caption.replace(" ", space)
    for _ in range(escapes):
        spelled = escape(spelled)
    assert read(spelled) == read(caption)


@settings(max_examples=10 * ROUNDS)
@given(sentences, captions)
def test_later_sentences_change_no_word_of_the_first(first, rest):
    alone, together = read(first), read(f"{first} {rest}")
    assert together.stems[: together.first_sentence_words] == alone.stems


# Splits

sightings = st.lists(
    st.tuples(st.integers(0, 29), st.integers(0, 10 * 24 - 1), st.integers(-11, 12)), min_size=20, max_size=40
)
cuts = st.sampled_from(
    [{}, {"proportions": (5, 1, 1, 3)}, {"days": (4, 1, 2, 3)}, {"dates": "2024-03-05,2024-03-06,2024-03-08"}]
)


@settings(max_examples=6 * ROUNDS)
@given(sightings, cuts, st.randoms(use_true_random=False))
def test_a_release_holds_each_photo_once_at_its_first_appearance(tmp_path_factory, seen, cut, chance):
    """Photos are sent again at any hour and in any time zone, and arrive in any order."""
    start = datetime(2024, 3, 1, tzinfo=UTC)
    seen = seen + [(100 + day, 24 * day, 0) for day in range(10)]  # no day is empty
    rows = [
        row(photo, published=(start + timedelta(hours=hour)).astimezone(timezone(timedelta(hours=zone))))
        for photo, hour, zone in seen
    ]
    one, other = tmp_path_factory.mktemp("one"), tmp_path_factory.mktemp("other")
    hashes = add(one, rows)
    add(other, chance.sample(rows, len(rows)))
    release = build(one, **cut)
    assert build(other, **cut).fingerprint == release.fingerprint

    first = {}
    for sha256, each in zip(hashes, rows, strict=True):
        first[sha256] = min(each["published"], first.get(sha256, each["published"]))
    photos = release.photos
    assert sorted(zip(photos["sha256"], photos["published"], strict=True)) == sorted(first.items())
    days = [set(photos["published"][photos["split"] == name].dt.date) for name in release.manifest.splits]
    assert all(max(earlier) < min(later) for earlier, later in pairwise(days))
    if "days" in cut:
        assert list(map(len, days)) == list(cut["days"])


# Metrics


@st.composite
def problems(draw):
    """Scores with many ties, and a truth in which every word has a photo."""
    chance = np.random.default_rng(draw(st.integers(0, 10_000)))
    shape = draw(st.integers(2, 30)), draw(st.integers(1, 12))
    truth = chance.random(shape) < 0.3
    truth[0] = True
    return chance.integers(0, draw(st.sampled_from([2, 5, 1000])), shape).astype(float), truth


def scored(scores, truth):
    scorer = Scorer(truth)
    scorer.add(scores)
    return scorer


@given(problems())
def test_only_the_order_of_the_scores_counts(problem):
    scores, truth = problem
    assert headline(scored(np.log1p(scores) - 50, truth)) == pytest.approx(headline(scored(scores, truth)))


@given(problems(), st.floats(0, 1))
def test_raising_right_answers_lowers_no_score_and_ends_at_a_perfect_one(problem, share):
    scores, truth = problem
    steps = [scored(scores + lift * truth, truth) for lift in (0, round(share * scores.max()), 2000)]
    precisions = [step.judged.words["average_precision"][0] for step in steps]
    correct = [step.judged.photos["correct"] for step in steps]
    assert (np.diff(precisions, axis=0) > -1e-9).all() and (np.diff(correct, axis=0) > -1e-9).all()
    assert precisions[-1] == pytest.approx(1)
    assert correct[-1] == pytest.approx(np.minimum(truth.sum(axis=1), 5))


@given(problems())
def test_the_counts_by_word_and_by_photo_agree_and_keep_their_bounds(problem):
    scorer = scored(*problem)
    words = {name: values[0] for name, values in scorer.judged.words.items()}
    curve = np.column_stack([values for name, values in words.items() if name.startswith("curve_")])
    assert words["predicted"].sum() == pytest.approx(min(5, scorer.terms) * len(problem[0]))
    assert words["correct"].sum() == pytest.approx(scorer.judged.photos["correct"].sum())
    assert (words["correct"] <= np.minimum(words["predicted"], words["test_photos"]) + 1e-9).all()
    assert (np.diff(curve) <= 0).all() and (curve > 0).all() and (curve <= 1 + 1e-9).all()
