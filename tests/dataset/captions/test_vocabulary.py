from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.dataset.captions import analyze, caption_vocabularies, fold, keyword_vocabulary, stems

NAMES = ["entire-caption", "first-sentence", "named-entity"]


def build(train, test=(), min_count=1):
    is_train = [True] * len(train) + [False] * len(test)
    return caption_vocabularies(analyze([*train, *test]), is_train, dict.fromkeys(NAMES, min_count))


def table(vocabulary):
    rows = vocabulary.counts.toarray()
    return [{term: n for term, n in zip(vocabulary.terms, row, strict=True) if n} for row in rows]


def test_the_three_vocabularies():
    train = ["Ann Lee runs with running dogs. Tom Reed is running.", "A dog on Tuesday. Ann Lee's dogs."]
    vocabularies = build(train, ["Ann Lee ran past a cat, a cat and a dog."], min_count=2)
    assert table(vocabularies["entire-caption"]) == [
        {"ann": 1, "lee": 1, "running": 3, "dogs": 1},
        {"ann": 1, "lee": 1, "dogs": 2},
        {"ann": 1, "lee": 1, "dogs": 1},
    ]
    assert vocabularies["first-sentence"].terms == ["dogs", "running"]
    assert vocabularies["first-sentence"].keys == stems("Dogs run")
    assert vocabularies["named-entity"].counts.shape == (3, 0)


def test_spellings_of_a_name_are_one_term():
    train = ["José Núñez waves.", "José Núñez sings.", "JOSE NUNEZ WAVES.", "Mr. Nunez waves."]
    people = build(train, ["Jose Nunez's dog.", "President Núñez waves."])["named-entity"]
    assert table(people) == [{"José Núñez": 1}] * 6
    assert people.keys == [fold("JOSE NUNEZ")]


@pytest.mark.parametrize(
    ("names", "terms"),
    [
        (["Ann Lee", "Eva Lee", "Lee"], ["Ann Lee", "Eva Lee", "Lee"]),
        (["Ann Reed", "Ann Reed", "Ann B. Reed", "Reed", "Reed", "Reed"], ["Ann Reed"]),
        (["Ann Reed", "Ann B. Reed", "Ann B. Reed", "Ann Eva Reed"], ["Ann B. Reed", "Ann Eva Reed"]),
        (["Tom Reed", "Tom W. Reed", "Tom H. W. Reed"], ["Tom H. W. Reed", "Tom Reed", "Tom W. Reed"]),
        (["Tom Reed", "Tom Reed Jr."], ["Tom Reed", "Tom Reed Jr."]),
        (["Ann Francis", "Francis Ito", "Francis"], ["Ann Francis", "Francis", "Francis Ito"]),
    ],
)
def test_a_short_name_joins_a_full_one_only_when_unambiguous(names, terms):
    assert build([f"President {name} waves." for name in names])["named-entity"].terms == terms


CAPTIONS = [
    "Ann Reed runs.",
    "Eva Reed is running.",
    "Mr. Reed waves.",
    "ANN REED WAVED.",
    "José Ito sings. Dogs run.",
    "Jose Ito and a dog.",
    "Mr. Ito waving.",
    "",
]
captions = st.lists(st.sampled_from(CAPTIONS), max_size=10)


@given(captions, captions, st.integers(1, 3), st.randoms())
def test_neither_test_rows_nor_order_decide_anything(train, test, min_count, random):
    order = random.sample(range(len(train)), len(train))
    alone, mixed = build(train, min_count=min_count), build([train[i] for i in order], test, min_count)
    for name in NAMES:
        assert (mixed[name].terms, mixed[name].keys) == (alone[name].terms, alone[name].keys)
        assert table(mixed[name])[: len(train)] == [table(alone[name])[i] for i in order]


def test_keywords_are_whole_and_neither_stemmed_nor_stop_listed():
    rows = [["Polar  bear", "the", "cats"], ["polar bear", "cat", " "], ["polar bear"], ["CATS", "new"], []]
    vocabulary = keyword_vocabulary(rows, [True, True, True, False, False], 1)
    assert vocabulary.terms == ["cat", "cats", "polar bear", "the"]
    assert table(vocabulary)[3:] == [{"cats": 1}, {}]


@given(st.lists(st.tuples(st.lists(st.sampled_from("abcd")), st.booleans())), st.integers(1, 4))
def test_counts_are_occurrences(rows, min_count):
    vocabulary = keyword_vocabulary([row for row, _ in rows], [train for _, train in rows], min_count)
    totals = Counter(word for row, train in rows if train for word in row)
    assert table(vocabulary) == [Counter(w for w in row if totals[w] >= min_count) for row, _ in rows]


def test_a_mask_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="for 2 photos"):
        keyword_vocabulary([["a"], ["b"]], [True], 1)
