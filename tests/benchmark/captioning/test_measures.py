"""The measures of captions, against pycocoevalcap and by hand."""

import doctest
import random

import numpy as np
import pandas as pd
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from cutline.benchmark.metrics import captions, names
from cutline.benchmark.metrics.captions import overlap_counts, overlap_figures
from cutline.benchmark.metrics.names import NameScorer
from cutline.benchmark.tasks.captioning.captioners import first_sentence
from cutline.dataset.captions.tokens import tokenize


def assert_agrees(written, references):
    truth, found = ({n: [" ".join(one)] for n, one in enumerate(each)} for each in (references, written))
    counts = overlap_counts(written, references)
    figures = overlap_figures(counts.sum())
    for name, scorer in (("cider", Cider()), ("rouge_l", Rouge())):
        mean, each = scorer.compute_score(truth, found)
        np.testing.assert_allclose(counts[name], each, atol=1e-9)
        assert figures[name] == pytest.approx(mean)
    assert figures["bleu_4"] == pytest.approx(Bleu().compute_score(truth, found, verbose=0)[0][3], abs=1e-6)
    return figures


@pytest.mark.parametrize(("seed", "longest"), [(0, 8), (1, 25), (2, 90)])
def test_figures_are_pycocoevalcaps_with_repeats_and_empty_captions(seed, longest):
    draw = random.Random(seed)
    references = [draw.choices("abcde", k=draw.randint(1, 30)) for _ in range(80)]
    written = [[], references[1], *(draw.choices("abcdf", k=draw.randint(0, longest)) for _ in range(78))]
    assert min(assert_agrees(written, references).values()) > 0


def test_figures_are_pycocoevalcaps_on_real_captions(shared):
    real = pd.read_csv(shared / "press-photos" / "manifest.csv")["caption"].dropna()
    real = list(filter(None, map(tokenize, real[:400])))
    assert assert_agrees(real[1:], real[:-1])["cider"] > 0.1  # neighbours are often of one story


def test_a_model_that_writes_nothing_scores_nothing():
    assert set(map(float, overlap_figures(overlap_counts([[], []], [["a"], []]).sum()).values())) == {0}


@pytest.mark.parametrize(
    ("caption", "tokens"),
    [
        ("U.S. Sen. O'Hara , left", "u s sen o hara left"),
        ("Ko\u0308ln’s par\u00adlia\u00adment", "köln s parliament"),
        ("दिल्ली में बारिश।", "दिल्ली में बारिश"),
        ("東京の2人", "東 京 の 2 人"),
    ],
)
def test_tokens(caption, tokens):
    assert tokenize(caption) == tokens.split()


@pytest.mark.parametrize(
    ("written", "true", "right"),
    [
        (["Lee"], ["Ann Lee"], 1),
        (["Ann B. Lee"], ["Ann Lee"], 1),
        (["A. Lee"], ["Ann Lee"], 1),
        (["Jose Nunez"], ["José Núñez"], 1),
        (["Bob Lee"], ["Ann Lee"], 0),
        (["Ann"], ["Ann Lee"], 0),
        (["Al Lee Jr."], ["Al Lee"], 0),
        (["Lee"], ["Ann Lee", "Bob Lee"], 1),
        (["Lee", "Ann B. Lee"], ["Ann Lee", "Bob Lee"], 2),
        (["Ann Lee", "Ann B. Lee"], ["Ann Lee"], 1),
        (["Ann Ray", "Bob Lee"], ["Ann Lee"], 0),
    ],
)
def test_which_names_are_right(written, true, right):
    (row,) = NameScorer([true], [""], []).counts([", ".join(written)], [written]).itertuples()
    assert (row.right_names, row.written_names, row.true_names) == (right, len(written), len(true))


def test_a_true_name_counts_in_lower_case_but_a_common_word_does_not():
    scorer = NameScorer([["Ann Lee"], ["Brown"]], ["", ""], [])
    counts = scorer.counts(["ann lee's goat", "a brown goat"], [[], []])
    assert counts["right_names"].tolist() == counts["written_names"].tolist() == [1, 0]


def test_unseen_names_are_in_no_training_caption():
    scorer = NameScorer([["Ann Lee", "Bo Ray", "Cy Orr"]], [""], ["Ann B. Lee’s goat.", "Jo Ray and Bo Kim."])
    (row,) = scorer.counts(["Ann Lee, Bo Ray"], [["Ann Lee", "Bo Ray"]]).itertuples()
    assert (row.right_names, row.unseen_names, row.right_unseen_names) == (2, 2, 1)


@pytest.mark.parametrize(
    ("person", "invented"), [("Lee", 0), ("Bo Ray", 0), ("Ray", 0), ("Jo Ray", 1), ("Cy Orr", 1), ("Hill", 1)]
)
def test_a_name_is_invented_if_neither_caption_nor_article_has_it(person, invented):
    scorer = NameScorer([["Ann Lee"]], ["Ann Lee on a hill.\n“It is fine,” said Bo Ray."], [])
    assert scorer.counts([person], [[person]])["invents_a_name"].tolist() == [invented]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Is it open?\nBy Jo Ray\n\nGov. Ann Lee opened it.  Crowds came.", "Gov. Ann Lee opened it."),
        ("no full stop\nnor here", "no full stop"),
        ("Is it open?", "Is it open?"),
    ],
)
def test_the_first_sentence_is_neither_headline_nor_byline(text, sentence):
    assert first_sentence("Is it open?", text) == sentence


@pytest.mark.parametrize("module", [captions, names])
def test_examples(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted and not outcome.failed
