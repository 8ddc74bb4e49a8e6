"""The web app on a user's folder, in a real browser."""

import json
import os
import re
import shutil
from urllib.parse import quote, unquote

import pytest
from PIL import Image
from playwright.sync_api import expect

from cutline.benchmark import train
from cutline.benchmark.tagging.catalogue import KeywordWriter
from cutline.dataset.metadata.sidecars import open_sidecar
from cutline.models.features.encoder import SIGLIP, Encoder, EncoderError
from cutline.workflows.newsroom import synthetic_stories
from tests.benchmark.site.conftest import drop, pictures_load, serving
from tests.support import cutline, photo_bytes

MARKUP = '<img src=x onerror="document.title=1">'
ODD_NAMES = [f"2024/{MARKUP} 100% #1?.jpg", os.fsdecode(b"caf\xe9.jpg")]

# It holds up every large batch for as long as the file 'hold' is there.
SLOW_MODEL = """
import pathlib, time
from sklearn.linear_model import Ridge
class Slow:
    def fit(self, x, y):
        self.ridge = Ridge().fit(x.mean(1), y.toarray())
    def predict_scores(self, x):
        while len(x) > 3 and pathlib.Path(__file__).with_name("hold").exists():
            time.sleep(0.02)
        return self.ridge.predict(x.mean(1))
"""


def fill(folder, *subjects, each):
    """Synthetic photos, named as 'grass-0.jpg'."""
    folder.mkdir(exist_ok=True)
    stories = synthetic_stories(120, seed=7)
    for subject in subjects:
        for number, story in enumerate([story for story in stories if subject in story.caption][:each]):
            (folder / f"{subject}-{number}.jpg").write_bytes(story.photo())
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = fill(tmp_path_factory.mktemp("served") / "photos", "grass", "brick", each=3)
    (folder / "2024").mkdir()
    for number, name in enumerate([*ODD_NAMES, "../outside.jpg", ".hidden.jpg"]):
        (folder / name).write_bytes(photo_bytes(number))
    (folder / "notes.jpg").write_text("Not a photo.")
    with Image.open(folder / "grass-0.jpg") as image:
        image.resize((330, 220)).save(folder / "2024/smaller.tif")
    return folder


@pytest.fixture(scope="module")
def running(root, folder):
    with serving(root, "--folder", folder, "--encoder", "none") as served:
        yield served


@pytest.fixture
def served(running, folder):
    """With no keywords left from another test."""
    for sidecar in folder.rglob("*.xmp"):
        sidecar.unlink()
    running.wait_for_index(9)
    return running


def decide(served, *decisions, **headers):
    body = json.dumps([dict(zip(("photo", "word", "state"), each, strict=True)) for each in decisions])
    status, answer = served.ask(
        "POST", "/keywords.json", body, **{"Content_Type": "application/json"} | headers
    )
    return status, json.loads(answer)


def test_every_photo_opens_whatever_its_name_or_format(served, page):
    page.goto(served.url())
    expect(page.locator(".tile")).to_have_count(9)
    assert pictures_load(page) == 9
    expect(page.locator(".skipped")).to_contain_text("notes.jpg")
    for link in page.locator(".tile a").evaluate_all("links => links.map(link => link.href)"):
        page.goto(link)
        assert pictures_load(page) == 1
    page.goto(served.url("/search.html?source=2024"))
    expect(page.locator(".tile")).to_have_count(2)
    expect(page.locator(".grid")).to_contain_text(MARKUP)


def test_near_duplicates_are_listed(served, page):
    page.goto(served.url("/duplicates.html"))
    expect(page.locator(".group")).to_have_count(1)
    page.wait_for_load_state()
    assert sorted(page.locator(".group small").all_inner_texts()) == ["2024/smaller.tif", "grass-0.jpg"]


def test_keywords_are_decided_for_many_photos_at_once(served, page, root, folder):
    def ledgers():
        return [KeywordWriter(root).ledger(folder / f"brick-{number}.jpg") for number in range(3)]

    page.goto(served.url("/search.html?q=brick"))
    page.locator(".pick input").first.click()
    page.locator(".pick input").nth(2).click(modifiers=["Shift"])
    expect(page.locator("#selection strong")).to_have_text("3 photos")
    page.get_by_label("Keyword for all").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Saved for 3 photos.")
    page.get_by_role("button", name="Review their keywords").click()
    page.wait_for_url("**/keywords.html?*")

    def state_of(word):
        return expect(page.locator(f".together .chip[data-word={word}]"))

    page.get_by_role("button", name="Reject wall for 3 photos").click()
    state_of("wall").to_have_attribute("data-state", "declined")
    page.get_by_role("button", name="Accept brick for 3 photos").click()
    state_of("brick").to_have_attribute("data-state", "accepted")
    assert [(one.accepted, one.declined) for one in ledgers()] == [([MARKUP, "brick"], ["wall"])] * 3
    assert open_sidecar(folder / "brick-0.jpg.xmp").values("dc:subject") == [MARKUP, "brick"]

    page.get_by_label("Keyword for all").fill("typo")
    page.keyboard.press("Enter")
    state_of("typo").to_have_attribute("data-state", "accepted")
    page.locator(".together").get_by_role("button", name="Reject typo").click()
    state_of("typo").to_have_attribute("data-state", "declined")
    assert all("typo" in one.declined for one in ledgers())

    likely = page.locator("article", has_text="brick-0.jpg").locator(
        ".chip[data-likely]:not([data-state=declined])"
    )
    words = {chip.get_attribute("data-word") for chip in likely.all()}
    page.get_by_role("button", name="Accept the likely words").click()
    page.get_by_role("button", name="Reject the undecided").click()
    expect(page.locator("article .chip[data-state='']")).to_have_count(0)
    assert set(ledgers()[0].accepted) == words

    page.get_by_role("link", name="brick-0.jpg").click()
    page.wait_for_url("**/photo.html?*")
    page.get_by_role("button", name="Accept wall").click()
    expect(page.locator(".chip[data-word=wall]")).to_have_attribute("data-state", "accepted")
    assert ["wall" in one.accepted for one in ledgers()] == [True, False, False]


def test_new_keywords_move_no_photo_between_the_pages_of_a_search(served, folder):
    def neighbours():
        html = served.ask("GET", "/photo.html?photo=grass-0.jpg&q=grass&at=7")[1].decode()
        return re.findall(r'photo=([^&"]+)[^"]*" data-key="Arrow', html)

    before = neighbours()
    assert len(before) == 2
    assert decide(served, (unquote(before[1]), "grass", "accepted"))[1]["saved"]
    served.wait_for_index(9)
    assert neighbours() == before
    served.ask("GET", "/search.html?q=grass")  # the first page ranks them anew
    assert neighbours() != before


def test_a_sidecar_that_cannot_be_written_stops_no_other(served, folder):
    (folder / "grass-1.jpg.xmp").write_text("<broken")
    _, answer = decide(served, ("grass-1.jpg", "lawn", "accepted"), ("grass-2.jpg", "lawn", "accepted"))
    assert answer["saved"] == ["grass-2.jpg"] and "grass-1.jpg is not saved" in answer["problems"][0]
    assert (folder / "grass-1.jpg.xmp").read_text() == "<broken"
    assert decide(served, ("grass-2.jpg", " ", "accepted"))[0] == 400


def test_only_photos_of_the_index_can_be_reached(served, folder):
    before = sorted(folder.parent.rglob("*"))
    outside = str(folder.parent / "outside.jpg")
    for name in ("../outside.jpg", outside, "2024/../../outside.jpg", ".hidden.jpg", "notes.jpg", "", "\0"):
        for path in ("/folder/picture", "/photo.html"):
            assert served.status("GET", f"{path}?photo={quote(name)}") == 404, name
        assert not decide(served, (name, "word", "accepted"))[1]["saved"]
    assert b"is not here" in served.ask("GET", f"/search.html?like={quote(outside)}")[1]
    wanted = ("grass-0.jpg", "word", "accepted")
    assert decide(served, wanted, Origin="https://other.invalid")[0] == 403
    assert decide(served, wanted, Authorization="")[0] == 403
    assert decide(served, wanted, Content_Type="text/plain")[0] == 415
    assert served.status("GET", "/folder/picture?photo=grass-0.jpg", Authorization="") == 403
    assert sorted(folder.parent.rglob("*")) == before


def test_indexing_shows_progress_holds_up_nothing_and_takes_late_photos(
    workspace, page, tmp_path, monkeypatch
):
    (workspace / "slow_model.py").write_text(SLOW_MODEL)
    monkeypatch.syspath_prepend(workspace)
    train(workspace, model="slow_model:Slow")
    (workspace / "hold").touch()
    folder, output = fill(tmp_path / "photos", "grass", each=5), tmp_path / "sidecars"
    options = ("--folder", folder, "--encoder", "none", "--output", output, "--trust", "slow_model:Slow")
    with serving(workspace, *options) as served:
        page.goto(served.url("/tag.html"))
        drop(page, folder / "grass-0.jpg")
        expect(page.locator("#tags .chips")).to_contain_text("grass")
        page.get_by_role("link", name="Search").click()
        expect(page.locator("#indexing")).to_contain_text("Indexing: 0 of 5 photos")

        fill(folder, "brick", each=1)
        (workspace / "hold").unlink()
        expect(page.locator(".tile").first).to_be_visible()  # with no reload
        served.wait_for_index(6)
        page.goto(served.url("/search.html"))
        expect(page.locator(".tile")).to_have_count(6)
        fill(folder, "gravel", each=1)
        page.get_by_role("button", name="Show them").click()
        expect(page.locator(".tile")).to_have_count(7)

        assert decide(served, ("gravel-0.jpg", "path", "accepted"))[1]["saved"]
        assert list(tmp_path.rglob("*.xmp")) == [output / "gravel-0.jpg.xmp"]
        page.goto("about:blank")


def test_a_folder_that_is_not_there_is_named_in_the_terminal(root, tmp_path):
    assert "is not a folder" in cutline(root, "serve", "--folder", tmp_path / "none", check=False).stderr


def test_with_no_workspace_an_encoder_finds_sentences_likes_and_subjects(tmp_path, page):
    try:
        assert Encoder(SIGLIP).folder
    except EncoderError as error:
        pytest.skip(str(error))
    folder = fill(tmp_path / "photos", "tabby", "rocket", each=1)
    shutil.copy(fill(tmp_path / "more", "tabby", each=2) / "tabby-1.jpg", folder)
    with serving(tmp_path / "workspace", "--folder", folder) as served:
        served.wait_for_index(3)
        page.goto(served.url("/search.html?q=a+pet+that+purrs"))
        expect(page.locator(".tile").last).to_contain_text("rocket")
        page.get_by_role("link", name="tabby-0.jpg").click()
        page.get_by_role("link", name="Find similar").click()
        expect(page.locator(".tile small")).to_have_text(["tabby-1.jpg", "rocket-0.jpg"])
        page.goto(served.url("/keywords.html?subjects=cat,spacecraft"))
        expect(page.locator("article", has_text="tabby-0").locator(".chip").first).to_contain_text("cat")
        page.goto("about:blank")
