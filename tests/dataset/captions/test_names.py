"""Places, organisations, and names among the words."""

import pytest

from cutline.dataset.captions import analyze
from tests.dataset.captions import accuracy


@pytest.mark.parametrize(
    ("caption", "places", "organisations"),
    [
        ("A ferry crosses Elliott Bay near Tarnby, Calif.", ["Elliott Bay", "Tarnby", "California"], []),
        ("U.S. Finance Minister Ann Lee at the Bank of England.", ["United States"], ["Bank of England"]),
        (
            "Former Reno City Council President Ann Lee in the Oval Office of the White House.",
            ["Oval Office", "White House"],
            ["Reno City Council"],
        ),
        (
            "Agents of Immigration and Customs Enforcement in Oslo and Lima.",
            ["Oslo", "Lima"],
            ["Immigration and Customs Enforcement"],
        ),
        ("Liverpool's Ann Lee scores past Japan's Eva Ito.", ["Japan"], ["Liverpool"]),
        (
            "Fans of the Denver Broncos at St. Mary's Church in King County.",
            ["St. Mary's Church", "King County"],
            ["Denver Broncos"],
        ),
        ("Former FBI Director Tom Brattbakk waves. Brattbakk is ill.", [], ["FBI"]),
        ("Sen. Ann Lee, R-N.J., and Syrians watch the World Cup on TV at SW 29th.", [], []),
        ("NURSES MARCH IN NEW YORK AND PHNOM PENH.", ["New York", "Phnom Penh"], []),
    ],
)
def test_places_and_organisations(caption, places, organisations):
    [analysis] = analyze([caption])
    assert (analysis.places, analysis.organisations) == (places, organisations)


@pytest.mark.parametrize(
    ("caption", "words"),
    [
        (
            "Sen. Ann Lee, R-N.J., is shown in San Tarno. Lee said she left.",
            ["Ann Lee", "San Tarno", "Ann Lee"],
        ),
        ("The co-owner of Acme Co., photographed in mid-March.", ["co-owner", "Acme Co."]),
        ("South Korean fans at the World Cup.", ["South Korean", "fans", "World Cup"]),
        ("Sunday Mbeng (left) waves on Sunday.", ["Sunday Mbeng", "waves"]),
    ],
)
def test_a_name_is_one_word_and_desk_words_are_none(caption, words):
    assert list(analyze([caption])[0].words) == words


def test_accuracy_on_real_captions(shared):
    truth = accuracy.labels(shared, "test")
    answers = accuracy.our_names([label.caption for label in truth])
    assert accuracy.score_names(truth, answers, "places")["F1"] >= 0.9
    assert accuracy.score_names(truth, answers, "organisations")["F1"] >= 0.65
