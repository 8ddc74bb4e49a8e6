"""How a query is read."""

from datetime import date

import pytest

from cutline.benchmark.tagging.searching.queries import Filters, read_query
from cutline.benchmark.tagging.searching.terms import TermLookup
from cutline.benchmark.tagging.searching.words import phrase_codes
from cutline.dataset import CutlineError


@pytest.mark.parametrize(
    ("text", "wanted", "excluded"),
    [
        ("car not cuba", "car", ["cuba"]),
        ("car, but not in Cuba", "car", ["Cuba"]),
        ("car not cuba not red", "car", ["cuba", "red"]),
        ("man without a hat or a red tie", "man", ["hat", "red tie"]),
        ('old -"new york" car -cuba', "old car", ["new york", "cuba"]),
        ("car NOT cuba at night", "car at night", ["cuba"]),
        ("parade -2019", "parade", ["2019"]),
        ("not cuba", "", ["cuba"]),
    ],
)
def test_an_exclusion_is_found_and_told(text, wanted, excluded):
    query = read_query(text)
    assert (query.wanted, query.excluded) == (wanted, excluded)
    assert all(phrase in query.notes[0] for phrase in excluded)


@pytest.mark.parametrize(
    "text",
    [
        "a man who is not smiling",
        "Ana Lee, not pictured, spoke",
        "a fire not far from the old town hall",
        "Doctors Without Borders",
        'a sign "not for sale"',
        "ready or not",
    ],
)
def test_a_sentences_own_negation_stays_and_is_told(text):
    query = read_query(text)
    assert (query.wanted, query.excluded) == (text, [])
    assert '"' in text or "part of the sentence" in query.notes[0]


def test_a_dash_that_excludes_nothing_stays():
    assert read_query("skiers - at -5 degrees, snow-covered").wanted == "skiers - at -5 degrees, snow-covered"


def test_a_period_covers_all_its_days_and_a_bad_one_is_named():
    month, day = Filters.of("2017-3", "2017-03", None, None), Filters.of(None, date(2017, 3, 5), None, None)
    assert month.first_day <= 20170301 and 20170331 <= month.last_day < 20170401
    assert (day.first_day, day.last_day) == (None, 20170305)
    for since, until, cause in (("2017-02-30", None, "not a date"), ("2018", "2017", "no day")):
        with pytest.raises(CutlineError, match=cause):
            Filters.of(since, until, None, None)


def test_a_caption_holds_a_phrase_whatever_its_case_accents_and_endings():
    caption = set(phrase_codes("Ángel Núñez’s boats leave New York for 東京都."))
    assert all(caption >= set(phrase_codes(text)) for text in ("angel NUNEZ", "boat", "new york", "東京"))
    assert not any(caption >= set(phrase_codes(text)) for text in ("york new", "angel boats", "京東"))


def test_words_find_a_models_terms_as_captions_do():
    stop = {"settings": {}, "stop_words": ["on", "the", "and"]}
    words = TermLookup(["covered", "snow", "running"], ["cover", "snow", "run"], stemmed=True, **stop)
    assert words.read("Runs on the snow-covered ice, Tuesday") == (
        [2, 1, 0],
        ["on", "the", "Tuesday"],
        ["ice"],
    )
    names = ["José Ruiz", "Ana Lee", "Bo Lee"]
    people = TermLookup(names, names, stemmed=False, **stop)
    assert people.read("ana lee and JOSE RUIZ").columns == [1, 0]
    assert people.read("Ruiz").columns == [0]
    assert people.read("Lee").unknown == ["Lee"] and "Ana Lee, Bo Lee" in people.hint("Lee")
    both = TermLookup(["Turkey", "turkey"], ["Turkey", "turkey"], stemmed=True, **stop)
    assert both.read("Turkey").columns + both.read("turkey").columns == [0, 1]
