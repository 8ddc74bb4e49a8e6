import pytest

from cutline.dataset.captions import CaptionSettings, analyze
from tests.dataset.captions import accuracy


@pytest.mark.parametrize(
    ("caption", "people"),
    [
        ("Oslo Mayor Ann Lee's goat bites Secretary of State Tom Reed.", ["Ann Lee", "Tom Reed"]),
        ("Ambassador to the United Nations Zuleika Mbeng speaks.", ["Zuleika Mbeng"]),
        (
            "Molde's Oyvind Brattbakk celebrates with Brann's Kwabena Ntim (9).",
            ["Oyvind Brattbakk", "Kwabena Ntim"],
        ),
        ("Ann Lee greets Tom Reed. Mr. Reed thanked ANN LEE, and Ann left.", ["Ann Lee", "Tom Reed"]),
        ("Ann Lee and Eva Lee sing. Ms. Lee, 40, is ill.", ["Ann Lee", "Eva Lee"]),
        ("Tom Reed and his son Tom Reed, Jr. fish.", ["Tom Reed", "Tom Reed Jr."]),
        (
            "Eva van der Berg, Omar al-Hakim and Tom “Red” O’Hara talk.",
            ["Eva van der Berg", "Omar al-Hakim", "Tom O’Hara"],
        ),
        ("April Lee and Theresa May wave on Tuesday, May 5.", ["April Lee", "Theresa May"]),
        ("King Olav meets Stephen King and Dean Ito.", ["Olav", "Stephen King", "Dean Ito"]),
        ("Fans leave Tom Reed Stadium for the Ann Lee Foundation in San Jose, California.", []),
        ("Protesters burn an Executive Order near the General Assembly in Jordan.", []),
        ("ANN MCDONNELL OF NORWAY HUGS COACH TOM REED AFTER THE RACE.", ["Ann McDonnell", "Tom Reed"]),
        ("Ann Lee Wins The Race And Thanks Her Fans", ["Ann Lee"]),
        ("A jet lands on the USS Tom B. Reed.", []),
        ("Singer Ann LEE performs.", ["Ann Lee"]),
        ("Sen. Tom V. Reed greets Eva V Ito and Ann A Lee.", ["Tom V. Reed", "Eva V Ito", "Ann A Lee"]),
        ("Hope Brattbakk at home with Mercy Ntim.", ["Hope Brattbakk", "Mercy Ntim"]),
        ("Friday Mbeng, a nurse, and May Lund wave on Friday.", ["Friday Mbeng", "May Lund"]),
        ("On Sunday Mbeng speaks at Sunday Mass. Hope fades.", ["Mbeng"]),
        ("Lund speaks. Crowd listens. Dog poses.", ["Lund"]),
        ("Elliott Bay is calm. A ferry crosses Ross Lake to Martin Luther King Jr. Park.", []),
        ("Director Michael Bay waves.", ["Michael Bay"]),
    ],
)
def test_people(caption, people):
    assert analyze([caption])[0].people == people


def test_the_first_sentence_has_its_own_people_by_their_full_names():
    [analysis] = analyze(["Mr. Reed waves. Tom Reed beat Ann Lee."])
    assert (analysis.first_sentence_people, analysis.people) == (["Tom Reed"], ["Tom Reed", "Ann Lee"])


@pytest.mark.parametrize("clean", [True, False])
def test_a_caption_shaped_like_figure_1_of_jeon_and_manmatha(clean):
    caption = (
        "Federal Trade Chairman Alan Brightwater , left, jokes with Joint Farm Board Chairman Sen. Robert "
        "Dunnett , R-Utah, right, and Vice Chairman Jim Paxley, R-N.J., center, on Capitol Hill Monday, "
        "April 5, 2004. Brightwater told the committee America’s goats are well."
    )
    [analysis] = analyze([caption], CaptionSettings(clean=clean))
    assert analysis.people == ["Alan Brightwater", "Robert Dunnett", "Jim Paxley"]
    assert analysis.first_sentence_people == analysis.people
    assert len(analysis.sentences) == 2


def test_accuracy_on_real_captions(shared):
    truth = accuracy.labels(shared, "test")
    scores = accuracy.score(truth, accuracy.ours([label.caption for label in truth]))
    assert scores["first sentence"] >= 0.97
    assert scores["people F1"] >= 0.90


def test_photographers_of_real_captions_are_not_people(shared):
    pairs = accuracy.credited(shared)
    assert len(pairs) > 500
    assert accuracy.photographer_rate(pairs, accuracy.ours([caption for caption, _ in pairs])) < 0.01


def test_credits_of_real_captions_are_cleaned_away(shared):
    assert accuracy.credits_left(accuracy.credited(shared)) < 0.01


def test_a_regnal_number_is_part_of_the_name():
    [caption] = analyze(["King Felipe VI and Pope Benedict XVI attend a gala."])
    assert caption.people == ["Felipe VI", "Benedict XVI"]
