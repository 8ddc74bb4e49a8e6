from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.dataset.captions import (
    CaptionSettings,
    analyze,
    caption_vocabularies,
    fixed_keywords,
    fixed_vocabulary,
    fold,
    keyword_vocabulary,
    stems,
)

NAMES = ["entire-caption", "first-sentence", "named-entity", "places", "organisations"]


def build(train, test=(), min_count=1, clean=True):
    is_train = [True] * len(train) + [False] * len(test)
    analyses = analyze([*train, *test], CaptionSettings(clean=clean))
    return caption_vocabularies(analyses, is_train, dict.fromkeys(NAMES, min_count), clean=clean)


def table(vocabulary):
    rows = vocabulary.counts.toarray()
    return [{term: n for term, n in zip(vocabulary.terms, row, strict=True) if n} for row in rows]


def test_the_three_vocabularies():
    train = ["Ann Lee runs with running dogs. Tom Reed is running.", "A dog on Tuesday. Ann Lee's dogs."]
    vocabularies = build(train, ["Ann Lee ran past a cat, a cat and a dog."], min_count=2)
    assert table(vocabularies["entire-caption"]) == [
        {"Ann Lee": 1, "running": 3, "dogs": 1},
        {"Ann Lee": 1, "dogs": 2},
        {"Ann Lee": 1, "dogs": 1},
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


FAMILY = [
    *["Donald Trump waves."] * 4,
    "Melania Trump waves.",
    "Donald Trump Jr. waves.",
    "President Trump waves.",
]


def test_a_surname_stands_for_the_person_who_has_most_of_its_mentions():
    found = build(FAMILY, ["Trump waves.", "Trump supporters at Trump Tower."])
    assert found["named-entity"].terms == ["Donald Trump", "Donald Trump Jr.", "Melania Trump"]
    assert table(found["named-entity"])[6:8] == [{"Donald Trump": 1}] * 2
    assert found["entire-caption"].terms == [*found["named-entity"].terms, "president", "waves"]
    assert table(found["entire-caption"])[8] == {"Donald Trump": 1}


def test_the_paper_has_plain_words_and_joins_no_shared_surname():
    found = build([*FAMILY, "The co-owner said so in Phnom Penh."], clean=False)
    assert "Trump" in found["named-entity"].terms
    assert {"donald", "trump", "co", "said", "phnom", "penh"} <= set(found["entire-caption"].terms)


def test_names_are_neither_stemmed_nor_joined_to_words():
    train = [
        "Ángel speaks in Los Angeles.",
        "Two angels and a turkey in Turkey.",
        "Denzel Washington reads in Washington.",
        "Steve Jobs speaks about jobs. Mr. Jobs has a job.",
    ]
    assert table(build(train)["entire-caption"]) == [
        {"Ángel": 1, "speaks": 1, "Los Angeles": 1},
        {"angels": 1, "turkey": 1, "Turkey": 1},
        {"Denzel Washington": 1, "reads": 1, "Washington": 1},
        {"Steve Jobs": 2, "speaks": 1, "job": 2},
    ]


def test_a_name_that_opens_a_sentence_is_the_same_term():
    words = build(["Rain in Tromso.", "Snow in Lund.", "Sun in Lund.", "Lund seen in rain."])[
        "entire-caption"
    ]
    assert table(words)[3] == {"Lund": 1, "rain": 1}


@pytest.mark.parametrize("name", ["entire-caption", "organisations"])
def test_a_firm_is_one_term_with_or_without_its_legal_form(name):
    said = "Workers leave a plant of the company {} at dawn."
    train = [said.format(firm) for firm in ("Boeing", "Boeing", "Boeing Co.", "Royal Tarn Company")]
    test = [said.format(firm) for firm in ("Boeing Company", "Royal Tarn Co. Ltd.")]
    built = build(train, test)[name]
    fixed = fixed_vocabulary(analyze(train + test), name, ["Boeing Co.", "Royal Tarn"])
    for vocabulary, (one, other) in ((built, ("Boeing", "Royal Tarn Company")), (fixed, fixed.terms)):
        firms = [[term for term in row if not term.islower()] for row in table(vocabulary)]
        assert firms == [[one]] * 3 + [[other], [one], [other]]


def test_a_firm_joins_no_place_or_person_of_its_name():
    train = [
        "Snow lies in Phoenix.",
        "Mr. Tarn waves.",
        "A van of Phoenix Inc. passes one of Tarn Corp. at dawn.",
    ]
    terms = build(train)["entire-caption"].terms
    assert {"Phoenix", "Phoenix Inc", "Tarn", "Tarn Corp"} <= {term.rstrip(".") for term in terms}


def test_places_and_organisations():
    found = build(["NATO troops in Reno, Nev. They left the U.S."], ["The United States and Nato in Oslo."])
    assert table(found["places"]) == [{"Nevada": 1, "Reno": 1, "United States": 1}, {"United States": 1}]
    assert table(found["organisations"]) == [{"NATO": 1}] * 2


@pytest.mark.parametrize(
    ("name", "terms", "counts"),
    [
        ("named-entity", ["Eva Ito", "Ann Reed", "Tom Berg"], [0, 1, 1]),
        ("named-entity", ["Reed"], [1]),
        ("places", ["U.S.", "phnom penh", "Penh"], [1, 1, 0]),
        ("entire-caption", ["goat", "Phnom Penh", "hens", "Tom Berg", "phnom"], [2, 1, 0, 1, 0]),
        ("first-sentence", ["goat", "phnom", "reed"], [1, 1, 1]),
        ("first-sentence", ["Goats", "Reed"], [1, 1]),
    ],
)
def test_fixed_terms(name, terms, counts):
    analyses = analyze(
        ["Ann B. Reed shows Mr. Berg goats in Phnom Penh. One goat went to the United States."]
    )
    vocabulary = fixed_vocabulary(analyses, name, terms)
    assert (vocabulary.terms, vocabulary.counts.toarray().tolist()) == (terms, [counts])


@pytest.mark.parametrize("clean", [True, False])
def test_a_vocabulary_fixed_to_its_own_terms_is_the_same(clean):
    train = [*FAMILY[:4], "Trump runs with running dogs in Oslo.", "Ann Lee of NATO and a turkey in Turkey."]
    settings = CaptionSettings(clean=clean)
    for name, own in build(train, clean=clean).items():
        fixed = fixed_vocabulary(analyze(train, settings), name, own.terms, settings, own.keys)
        assert (fixed.keys, table(fixed)) == (own.keys, table(own))


def test_fixed_keywords():
    vocabulary = fixed_keywords([["polar  bear", "cats"], []], ["cat", "Polar bear"])
    assert table(vocabulary) == [{"Polar bear": 1}, {}]


def test_a_query_has_the_keys_that_saved_models_know():
    assert stems("co-owner Donald Trump left, Sen. Lee") == [
        "co",
        "owner",
        "donald",
        "trump",
        "left",
        "sen",
        "lee",
    ]


CAPTIONS = [
    "Ann Reed runs.",
    "Eva Reed is running.",
    "Mr. Reed waves.",
    "ANN REED WAVED.",
    "José Ito sings. Dogs run.",
    "Jose Ito and a dog.",
    "Mr. Ito waving.",
    "Reed in Oslo, with a NATO dog.",
    "Reeds grow by a reed.",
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
