"""Cleaning, sentences and language, on invented captions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.dataset.captions import CaptionSettings, analyze
from cutline.dataset.captions.analysis import MAX_CHARACTERS

BODY = "Ann Lee feeds the goats on her farm."


def read(caption, **settings):
    return analyze([caption], CaptionSettings(**settings))[0]


@pytest.mark.parametrize(
    "opening",
    [
        "FILE - ",
        "FILE- ",
        "File - ",
        "**FILE** ",
        "(FILES) ",
        "FILE PHOTO: ",
        "ADVANCE FOR SUNDAY EDITIONS--FILE--",
        "TOPSHOT - ",
        "OSLO, NORWAY - MARCH 02: ",
        "RENO, NV. - MARCH 2: (L-R) ",
        "Reno, NV - March 2: ",
        "OSLO, NORWAY - MARCH 02: (EDITORS NOTE: Image was cropped.) ",
        "NORWAY - CIRCA 1987: ",
        "OSLO (AP) — ",
        "New Delhi: ",
        "Mar 2, 2018; Reno, NV, USA; ",
        "02 March 2018, Berlin: ",
        "March 2, 2018 - Oslo, Norway - ",
        "(180302) -- OSLO, March 2, 2018 (Xinhua) -- ",
        "epa01234567 ",
        "Mandatory Credit: Photo by Eva Ito/Shutterstock (1234567a) ",
        "180302-N-AB123-0045 RENO, Nev. (March 2, 2018) ",
        "030218 - RENO, NV - ",
        "Fri. March 2, 2018. ",
        "GOAT FARM TOUR - RENO - 030218 ",
        "FEEDING TIME ",
        "Tennis - Oslo Open - Round of 16 - Lee v Ito - Fjord Arena, Oslo, Norway - March 2, 2018 ",
        "Football Soccer - Molde v Brann - Top League - Fjord Arena - 2/3/18 ",
        "From left, ",
        "Clockwise from top left: ",
    ],
)
def test_what_stands_before_a_caption_goes(opening):
    assert read(opening + BODY).sentences == [BODY]


@pytest.mark.parametrize(
    "ending",
    [
        " (AP Photo/Tom Reed, File)",
        "(AP Photo/Tom Reed) NY101",
        " (AP Photo/Tom Reed) ORG XMIT: NY101",
        " REUTERS/Tom Reed (NORWAY - Tags: ANIMALS SOCIETY) - GM1E0000AA001",
        " Picture taken March 2, 2018. REUTERS/Tom Reed TPX IMAGES OF THE DAY",
        " (Photo by Tom Reed/Getty Images)",
        " Mandatory Credit: Tom Reed-USA TODAY Sports",
        " TOM REED / RENO COURIER",
        " Friday March 2, 2018.",
        " 204881",
        " GOAT FARM - RENO - 204881 - 030218",
        " **NO SALES**",
        " (file, Nov. 9)",
        " Please shoot the barn too.",
        " This official photo may not be sold.",
    ],
)
def test_what_stands_after_a_caption_goes(ending):
    analysis = read(BODY + ending)
    assert (analysis.text, analysis.people) == (BODY, ["Ann Lee"])


@pytest.mark.parametrize(
    "caption",
    [
        "NATO troops cross a river.",
        "UNICEF Director Ann Lee visits a school.",
        "Ann Lee: at home with her goats",
        "The goats - all twelve of them - left the barn.",
        "Ann Lee, Oslo, March 2, 2018. She keeps goats.",
        "Ann Lee, who left the farm, is right to worry about the center of town.",
        "Ann Lee, center fielder for Reno, hits the ball.",
        "Sen. Ann Lee, R-N.J., reads a report by the World Health Organization (WHO).",
        "Files lie on a desk at AT&T, where 3 < 5.",
        "Фермер говорит: 12 коз - это мало - и это плохо - 2018 год был сухим.",
        "ANN LEE FILES A COMPLAINT AT A COURT IN OSLO.",
    ],
)
def test_a_plain_caption_is_left_alone(caption):
    assert read(caption).text == caption


def test_a_dated_name_after_file_is_the_caption():
    assert read("FILE - President Ann Lee, May 3, 2007.").text == "President Ann Lee, May 3, 2007."


@pytest.mark.parametrize(
    ("caption", "text"),
    [
        ("Ann Lee, left, greets Tom Reed, second from right.", "Ann Lee greets Tom Reed."),
        ("Ann Lee (L) and Tom Reed (2nd R) wave.", "Ann Lee and Tom Reed wave."),
        ("Ann Lee, 2nd L, Tom Reed (rear, center) and Eva Ek wave.", "Ann Lee, Tom Reed and Eva Ek wave."),
        ("Ann Lee, left, a farmer, waves.", "Ann Lee, a farmer, waves."),
        ("Ann Lee, left and Tom Reed, right speaks.", "Ann Lee and Tom Reed speaks."),
        ("At left, a goat.", "A goat."),
        (
            "<p>Ann <b>Lee</b><br>and her goats &amp; hens.</p><script>x()</script>",
            "Ann Lee and her goats & hens.",
        ),
        ("&lt;p&gt;Ann Lee&amp;rsquo;s goat.&lt;/p&gt;", "Ann Lee’s goat."),
        ("JosÃ© feeds\n the\u00a0goats.\x1b[31m", "José feeds the goats."),
        (
            "FILE - U . S . Sen . Ann O ' Hara , R - N . J ., left , pets Reno ' s goat , Jan . 5 , 2017 .",
            "U.S. Sen. Ann O'Hara, R-N.J., pets Reno's goat, Jan. 5, 2017.",
        ),
    ],
)
def test_position_marks_markup_and_spacing(caption, text):
    assert read(caption).text == text


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Sen. Ann Lee, R-N.J., and Gov. Tom Reed Jr. meet U.S. Army cooks on Jan. 5 in St. Paul.",
            "They eat.",
        ],
        ["J. R. Reed and Eva A. Ek at No. 10 with Lt. Gen. Bo Ito.", "Reed spoke."],
        ["Goats arrive in the U.S.", "The farm is ready."],
        ["A barn in Reno, Nev.", "Farmers built it."],
        ["A barn in Reno, Nev. Friday, Jan. 5, 2018.", "2018 was dry."],
        ["A host of “Goats! Live” at Yahoo! Inc. in Oslo.", "“We won,” she said.", "Why?", "Nobody knows."],
        ["ANN LEE FEEDS A GOAT ON JAN. 5 IN THE U.S. CAPITAL.", "FARMERS WATCH."],
    ],
)
def test_sentences(sentences):
    assert read(" ".join(sentences)).sentences == sentences


def test_uncleaned_captions_keep_credits_marks_and_dates():
    caption = "FILE - Ann Lee, left, feeds goats on Tuesday, April 3. (Photo by Tom Reed/Getty Images)"
    raw, clean = read(caption, clean=False), read(caption)
    assert raw.text == caption
    assert {"file", "ann", "left", "tuesday", "april", "getty"} <= set(raw.words)
    assert clean.words == ("Ann Lee", "feeds", "goats")


def test_a_month_is_dropped_but_not_the_word_that_looks_like_it():
    caption = "In this March 2018 file photo, nurses march in the sun on Sat. Sept. 3. They didn't file."
    assert read(caption).words == ("nurses", "march", "sun", "file")


@pytest.mark.parametrize(
    ("caption", "english"),
    [
        ("Zbigniew Kowalczyk", True),
        ("Joaquín García Núñez at the Plaza de los Héroes de la Revolución in Asunción.", True),
        ("Jürgen Müller in “Die Entführung aus dem Serail und andere Geschichten.”", True),
        ("Goats", True),
        ("alpha bravo charlie delta", True),
        ("pasta, salami, mozzarella, espresso", True),
        ("Un chef prépare des pâtes dans un restaurant de la place.", False),
        ("EINE BÄUERIN FÜTTERT AM MORGEN IHRE ZIEGEN AUF DEM HOF UND GEHT DANN NACH HAUSE.", False),
        ("Eine Bäuerin füttert am Morgen ihre Ziegen.", False),
        ("Una granjera da de comer a sus cabras por la mañana.", False),
        ("Фермер кормит коз утром.", False),
        ("農家が朝ヤギに餌をやる。", False),
    ],
)
def test_language(caption, english):
    assert read(caption).in_language is english


def test_the_press_association_signs_in_whole_sentences():
    notes = " Picture date: Friday March 2, 2018. PA Photo. See PA story FARM Goats."
    assert read(BODY + notes + " Photo credit should read: Eva Ito/PA Wire").sentences == [BODY]


@pytest.mark.parametrize(
    "caption", ["", " \n", None, float("nan"), "...", "<p></p>", "\ud800", "Tom Reed / AP"]
)
def test_a_caption_with_nothing_in_it_is_empty(caption):
    analysis = read(caption)
    assert (analysis.text, analysis.sentences, analysis.people, analysis.words) == ("", [], [], ())


@pytest.mark.parametrize("piece", ["A", "A. ", "Ann ", "(", "a - ", "<b>", ", left", "“", "12 ", "ß "])
def test_a_huge_caption_is_read_to_the_limit(piece):
    caption = piece * 100_000
    assert read(caption) == read(caption[:MAX_CHARACTERS])


PIECES = [
    "FILE",
    " - ",
    "Ann",
    "Lee",
    "LEE",
    " ",
    ". ",
    ",",
    "left",
    "(",
    ")",
    "R",
    "'s",
    "Jan.",
    "5",
    "<i>",
    "“",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join), st.booleans())
def test_any_text_gives_a_consistent_analysis(caption, clean):
    analysis = read(caption, clean=clean)
    assert analysis.text == " ".join(analysis.sentences)
    assert all(analysis.sentences) and all(analysis.people)
    assert set(analysis.first_sentence_people) <= set(analysis.people)
    assert analysis.first_sentence_words <= len(analysis.words) == len(analysis.stems)
