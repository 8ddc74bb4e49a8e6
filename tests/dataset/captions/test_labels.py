"""What is read from captions before they are analysed: recurring credits, and the label of a file photo."""

import random
from datetime import date

import pytest

from cutline.dataset.captions import is_dated_before, is_file_photo, split_recurring_credits

SAID = [f"The mayor opens the {thing}" for thing in ("bridge", "school", "pool", "fair", "market", "zoo")]


@pytest.mark.parametrize(
    ("stop", "tail", "credit"),
    [
        (".", " Ines Varga", "Ines Varga"),
        (".", " Tarn Valley Echo.", "Tarn Valley Echo"),
        (".", " Echo picture desk", "Echo picture desk"),
        ("", " | Echo", "Echo"),
        ("", " – Ines Varga", "Ines Varga"),
        ("", " (Echo)", "Echo"),
        ("", " Ines Varga", "Ines Varga"),
    ],
)
def test_a_tail_that_recurs_at_one_publisher_is_its_credit(stop, tail, credit):
    captions = [said + stop + tail for said in SAID]
    found = split_recurring_credits([*captions, captions[0]], ["echo"] * 6 + ["post"])
    assert found == ([*(said + stop for said in SAID), captions[0]], [credit] * 6 + [""])


@pytest.mark.parametrize(
    "tail",
    [
        " with Ines Varga",
        " with Mayor Ines Varga",
        " with Sen. Ines Varga",
        " in Tarn Valley",
        ". Oslo, Norway.",
        ". Nobody was hurt.",
        ". Friday, March 2",
        " (far left)",
        " (D., Tarn)",
        ",” – Ines Varga",
        ". (Ines Varga / The Echo)",
    ],
)
def test_other_tails_stay(tail):
    captions = [said + tail for said in SAID]
    assert split_recurring_credits(captions, ["echo"] * 6) == (captions, [""] * 6)


def test_one_caption_sent_again_does_not_recur():
    assert not any(split_recurring_credits(["The team. Tarn Rovers"] * 9, ["echo"] * 9)[1])


def test_a_name_that_captions_speak_of_is_no_credit():
    captions = [f"{said}. Ines Varga" for said in SAID] + [
        "Mayor Ines Varga waves.",
        "Here Ines Varga sings.",
    ]
    assert not any(split_recurring_credits(captions, ["echo"] * 8)[1])


def test_order_plays_no_part():
    captions = [said + tail for said in SAID for tail in (". Ines Varga | Echo", " | Echo", "", " ")] + [""]
    expected = dict(zip(captions, split_recurring_credits(captions, ["echo"] * 25)[0], strict=True))
    random.Random(0).shuffle(captions)
    assert split_recurring_credits(captions, ["echo"] * 25)[0] == [expected[one] for one in captions]


@pytest.mark.parametrize(
    "caption",
    [
        "FILE - A ferry.",
        "**FILE** A ferry.",
        "(FILES) A ferry.",
        "FILE PHOTO: A ferry.",
        "ADVANCE FOR SUNDAY--FILE--A ferry.",
        "In this 2018 file photo, a ferry.",
        "A ferry. (AP Photo/Ines Varga, File)",
        "A ferry (file, Ines Varga)",
        "A ferry. REUTERS/Ines Varga/File Photo",
        "Ines Varga, File",
        "An archive picture of a ferry.",
        "Eine Fähre (Archivbild)",
        "Un ferry. Foto de archivo",
    ],
)
def test_file_photos(caption):
    assert is_file_photo(caption)


@pytest.mark.parametrize(
    "caption",
    [
        "",
        "Files lie on a desk.",
        "Ann Lee files a claim, with the rank-and-file.",
        "Monks walk in single file.",
        "A profile photo of Ann Lee at the National Archives.",
        "ANN LEE FILES A COMPLAINT.",
    ],
)
def test_other_files(caption):
    assert not is_file_photo(caption)


@pytest.mark.parametrize(
    "caption",
    [
        "In this Jan. 5, 2019 photo, Ann Lee, who resigned on Tuesday, speaks.",
        "This 2018 handout photo shows the mill.",
        "Ann Lee speaks in Oslo , Norway , Nov . 13 , 2010 . She died Tuesday .",
        "Women who fled the fighting wait at a camp, Wednesday, Sept. 7, 2016.",
        "Voters queue on 14th March 2024 in Leeds.",
        "OSLO, NORWAY - MARCH 2, 2024: Ann Lee speaks.",
        "Ann Lee at a rally in 2021.",
        "Ann Lee at a rally in February 2024.",
        "A ferry docks on Feb. 31, 2024.",
    ],
)
def test_captions_that_date_their_photo(caption):
    assert is_dated_before(caption, date(2024, 4, 10))
    assert not is_dated_before(caption, date(2010, 1, 1))


@pytest.mark.parametrize(
    "caption",
    [
        "",
        "Ann Lee speaks in Oslo, May 3, 2024.",
        "Ann Lee speaks in Oslo, April 10, 2024.",
        "Ann Lee speaks in Oslo in April 2024.",
        "Ann Lee speaks in Oslo in 2024.",
        "Flowers lie at the grave of Ann Lee, who died on Nov. 13, 2010.",
        "People remember the Sept. 11, 2001 attacks.",
        "Ann Lee, in jail since May 2019, leaves the court.",
        "Ann Lee, elected in May 2019, speaks on Tuesday.",
        "Ann Lee, elected in May 2019, speaks on 20 April 2024.",
        "The mill stands empty. It closed on May 3, 2019.",
        "A man drives his 1957 car past 2019 March Street.",
    ],
)
def test_captions_that_date_something_else(caption):
    assert not is_dated_before(caption, date(2024, 4, 10))
