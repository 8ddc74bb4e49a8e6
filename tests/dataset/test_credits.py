import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.dataset.credits import bare_credit, is_names, split_credit

CAPTION = "A ferry leaves the harbour at dawn."


@pytest.mark.parametrize(
    ("signature", "credit"),
    [
        ("(AP Photo/Kim Ha-na) ORG XMIT: QB18", "AP Photo/Kim Ha-na"),
        ("/Ines Varga-HARBOUR Sports/File Photo", "Ines Varga-HARBOUR Sports/File Photo"),
        ("Ines Varga for HARBOUR GAZETTE 4/12/09 weekend", "Ines Varga for HARBOUR GAZETTE"),
        ("(AP Photo/Ines Varga)", "AP Photo/Ines Varga"),
        ("(AP Photo/Ines Varga, File) NYX204", "AP Photo/Ines Varga, File"),
        ("(AP Photo/Ines Varga) ORG XMIT: QB17", "AP Photo/Ines Varga"),
        ("( AP Photo / Ines Varga )", "AP Photo / Ines Varga"),
        ("REUTERS/Ines Varga (MALTA - Tags: TRANSPORT)", "REUTERS/Ines Varga"),
        ("(Photo by Ines Varga/Getty Images)", "Ines Varga/Getty Images"),
        ("(Ines Varga / The Harbour Gazette)", "Ines Varga / The Harbour Gazette"),
        ("AFP PHOTO / INES VARGA (Photo credit should read INES VARGA/AFP)", "AFP PHOTO / INES VARGA"),
        ("Ines Varga for The Harbour Gazette", "Ines Varga for The Harbour Gazette"),
        ("INES VARGA / HARBOUR GAZETTE 0412 weekend", "INES VARGA / HARBOUR GAZETTE"),
        ("Mandatory Credit: Ines Varga", "Ines Varga"),
        ("Photograph: Ines Varga/EPA", "Ines Varga/EPA"),
        ("Photo courtesy of the port authority", "the port authority"),
        ("[Ines Varga/Reuters]", "Ines Varga/Reuters"),
        ("(I. Varga/Harb", "I. Varga/Harb"),
        ("(Port Museum)", "Port Museum"),
        ("Getty Images", "Getty Images"),
        ("—Reuters", "Reuters"),
        ("Foto Ines Varga", "Ines Varga"),
        ("| Ines Varga", "Ines Varga"),
        ("Ines Varga/The Gazette.", "Ines Varga/The Gazette"),
        ("(Supplied)", "Supplied"),
        ("skipper42/Shutterstock", "skipper42/Shutterstock"),
        ("© picture alliance / dpa", "picture alliance / dpa"),
        ("| Bildrechte: Ines Varga", "Ines Varga"),
        ("Crédit photo : Ines Varga", "Ines Varga"),
        ("Fot. Ines Varga", "Ines Varga"),
        ("Фото: Инна Варга", "Инна Варга"),
        ("צילום: אינס ורגה", "אינס ורגה"),
        ("Ảnh: Minh Anh", "Minh Anh"),
    ],
)
def test_a_credit_after_the_caption_is_split_off(signature, credit):
    assert split_credit(f"{CAPTION} {signature}") == (CAPTION, credit)


@pytest.mark.parametrize(
    ("text", "caption", "credit"),
    [
        ("Keeper Ola Berg REUTERS/Ines Varga", "Keeper Ola Berg", "REUTERS/Ines Varga"),
        ("The ferry at dawn Foto: Ines Varga", "The ferry at dawn", "Ines Varga"),
        ("The ferry (I. Varga/AFP). It sank later on.", "The ferry. It sank later on.", "I. Varga/AFP"),
        (f"Photo by Ines Varga. {CAPTION}", CAPTION, "Ines Varga"),
        ("港を出るフェリー＝山田花子撮影", "港を出るフェリー", "山田花子撮影"),
        ("渡轮驶出港口。（图片来源：港务局）", "渡轮驶出港口。", "港务局"),
        ("여객선이 항구를 떠나고 있다. 김하나 기자", "여객선이 항구를 떠나고 있다.", "김하나 기자"),
        ("Ines Varga/Getty Images", "", "Ines Varga/Getty Images"),
        ("(Image: Harbour Gazette)", "", "Harbour Gazette"),
        ("AP", "", "AP"),
        ("The ferry at dawn (Ines Varga)", "The ferry at dawn", "Ines Varga"),
        ("The ferry at dawn (Ines van der Berg).", "The ferry at dawn.", "Ines van der Berg"),
        ("Mayor Ola Berg (file, Ines Varga)", "Mayor Ola Berg", "file, Ines Varga"),
        ("Mayor Ola Berg (File photo by Ines Varga)", "Mayor Ola Berg", "File photo by Ines Varga"),
        ("The new quay (provided by City of Tarn)", "The new quay", "provided by City of Tarn"),
        ("The new quay (ECHO/Varga)", "The new quay", "ECHO/Varga"),
        ("Mayor Ola Berg INESVARGA/TarnEcho", "Mayor Ola Berg", "INESVARGA/TarnEcho"),
        (
            "Ola (7 and Eva (12) row. (AP Photo/Ines T. Varga)",
            "Ola (7 and Eva (12) row.",
            "AP Photo/Ines T. Varga",
        ),
        ("Пором виходить з порту / Фото Інна Варга", "Пором виходить з порту", "Інна Варга"),
        ("Die Fähre im Kieler Hafen / picture alliance", "Die Fähre im Kieler Hafen", "picture alliance"),
        (
            "Trajekt v přístavu Foto: ze sbírky místního muzea",
            "Trajekt v přístavu",
            "ze sbírky místního muzea",
        ),
        ("배가 떠나고 있다. 부산=김하나 기자 kim@x.example /2025.01.02/", "배가 떠나고 있다.", "김하나 기자"),
        ("Eine Fähre. Screenshot aus Twitter", "Eine Fähre.", "Twitter"),
        ("Reprodução/TV Porto", "", "Reprodução/TV Porto"),
        ("Source: the port's own count of ferries", "", "the port's own count of ferries"),
    ],
)
def test_other_places_of_a_credit(text, caption, credit):
    assert split_credit(text) == (caption, credit)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Ola Berg",
        "The mayor greets Ola Berg (right)",
        "Offices of the Environmental Protection Agency (EPA).",
        "The capitol in Harrisburg, PA",
        "The skipper speaks to AFP on the quay.",
        "Dallas/Fort Worth International Airport.",
        "AC/DC play on the quay",
        "A branch of Credit Suisse in Basel.",
        "This photo by the coastguard shows the wreck on its side.",
        "Photo: Crews clear the coast road after the storm",
        "The picture: grim, say the owners of the boats.",
        "The garden of the Getty Museum.",
        "Ola Berg for Governor",
        "She won 6-4, 7-6 (3).",
        "The ferry at dawn. (file photo)",
        "Hamlet (Ola Berg) greets the queen (Ines Varga)",
        "A scene with Hamlet (Ola Berg).",
        "Offices of the WHO (World Health Organization)",
        "A street in Lille (Northern France)",
        "Ola Berg (Far Left)",
    ],
)
def test_caption_text_is_left_whole(text):
    assert split_credit(text) == (text, "")


def test_a_known_credit_loses_its_label_and_brackets():
    assert bare_credit(" (Foto: © Ines Varga) ") == "Ines Varga"
    assert bare_credit("Photo:") == ""


def test_names_are_told_from_sentences():
    assert is_names("Ines van der Berg")
    assert not is_names("Ines rows home")


@given(
    st.lists(
        st.sampled_from(["Photo", ":", " ", "(", ")", "/", "AP", "©", ". ", "Ines", "boat", "by", "撮影"])
    )
)
def test_splitting_never_adds_text(pieces):
    text = "".join(pieces)
    caption, credit = split_credit(text)
    letters = iter(text)
    assert all(letter in letters for letter in caption if letter.isalpha())
    assert credit in " ".join(text.split())


@given(st.lists(st.sampled_from(["boats", "the", "leave", "Oslo", "photo", "credit", "Monday,"]), min_size=1))
def test_a_sentence_survives_its_credit(words):
    caption = f"Old ferries and {' '.join(words).replace('photo credit', 'fog')} sail away."
    assert split_credit(f"{caption} (AP Photo/Ines Varga)") == (caption, "AP Photo/Ines Varga")


def test_real_wire_captions_lose_their_credits_and_little_else(shared):
    with (shared / "captions" / "captions.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    signed = [split_credit(row["caption"]) for row in rows if row["source"] == "reuters"]
    assert sum(bool(credit) and "REUTERS" not in caption for caption, credit in signed) > 0.98 * len(signed)
    unsigned = [split_credit(row["caption"])[1] for row in rows if row["source"] == "goodnews_nyt"]
    assert sum(map(bool, unsigned)) < 0.002 * len(unsigned)
