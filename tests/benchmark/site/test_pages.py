"""The static site, in a real browser."""

import csv
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from cutline.benchmark import bench, report
from cutline.dataset import build, export, load
from tests.benchmark.conftest import HOSTILE
from tests.benchmark.site.conftest import LONG_NAME, ODD_NAME, pictures_load
from tests.support import cutline

PAGES = ["index", "plots", "words", "photos", "regions", "history", "dataset"]


def site_text(folder):
    return "".join(
        path.read_text("utf-8") for path in folder.rglob("*.*") if path.suffix not in (".pdf", ".jpg")
    )


def test_the_form_for_publishing_holds_no_photo_or_caption(root):
    files = [path for path in (root / "site").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".html", ".css", ".js", ".svg", ".pdf", ".md", ".csv", ".tex"}
    text = site_text(root / "site")
    assert "data:image" not in text and str(root) not in text
    assert not any(caption[:40] in text for caption in load(root).photos["caption"])


def test_a_models_name_stays_text_in_each_download(root):
    assets = root / "site/assets"
    rows = list(csv.DictReader((assets / "leaderboard.csv").read_text().splitlines()))
    assert (
        len(rows) == 3 * len(load(root).manifest.vocabularies) + 2
        and len(rows[0]) < 30
        and f"'{ODD_NAME}" in [row["model"] for row in rows]
    )
    best = next(row for row in rows if row["vocabulary"] == "first-sentence")
    assert float(best["map_chance"]) < float(best["map_low"]) < float(best["map"]) < float(best["map_high"])
    tidy = list(csv.DictReader((assets / "metrics.csv").read_text().splitlines()))
    (same,) = (
        r for r in tidy if (r["board"], r["model"], r["metric"]) == (best["board"], best["model"], "map")
    )
    assert (same["value"], same["low"], float(same["truth"])) == (best["map"], best["map_low"], 1)
    markdown = (assets / "leaderboard.md").read_text().splitlines()
    assert {line.count("|") for line in markdown if line.startswith("|")} == {10}
    latex = (assets / "leaderboard.tex").read_text()
    assert latex.isascii() and r"\$x\_1\$" in latex and r"50\% \& \textbackslash" in latex


@pytest.mark.parametrize("width", [1280, 375])
def test_every_page_opens_from_disk_and_fits_the_screen(root, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for name in PAGES:
        page.goto((root / f"site/{name}.html").as_uri())
        assert (pictures_load(page) > 0) == (name in ("plots", "history", "dataset"))
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name


def test_the_leaderboard_sorts(root, page):
    page.goto((root / "site/index.html").as_uri())
    board = page.locator("#named-entity")
    expect(board).to_contain_text(ODD_NAME)
    ranked = board.locator("tbody th").all_inner_texts()
    for _ in range(2):
        board.get_by_role("button", name="mAP").click()
    assert board.locator("tbody th").all_inner_texts()[-1] == ranked[0]


def test_the_private_form_marks_right_and_wrong_photos(root, page):
    index = report(root, photos=True).page
    page.goto(index.with_name("words.html").as_uri())
    page.fill("#filter", "grass")
    expect(page.locator("#chosen h2")).to_have_text("grass")
    assert pictures_load(page) == 5
    for model in ("crm", "pwdd-unweighted"):
        page.select_option("#model", label=model)
        expect(page.locator("#chosen .tile")).to_have_count(5)
        for tile in page.locator("#chosen .tile").all():
            assert ("right" in tile.get_attribute("class")) == ("grass" in tile.inner_text())
            assert HOSTILE.strip() in tile.inner_text()
    page.goto(index.with_name("photos.html").as_uri())
    page.select_option("#model", label="crm")
    expect(page.locator(".example").first.locator(".nearest img")).to_have_count(3)
    page.goto(index.with_name("regions.html").as_uri())
    assert pictures_load(page) == 28


def test_the_latex_compiles_and_marks_the_best(root, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("TeX is not installed")
    tables = (root / "site/assets/leaderboard.tex").read_text()
    assert all(r"\textbf" in line for line in tables.splitlines() if line.startswith("1 &"))
    assert not any(r"\textbf" in line for line in tables.splitlines() if "chance &" in line)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{tables}\\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout.decode()


def test_contamination_is_marked_wherever_a_model_is_named(root):
    for name in ("plots.html", "history.html", "words.html"):
        assert re.search("†|u2020", (root / "site" / name).read_text().partition(LONG_NAME)[2]), name
    for name in ("curves", "best", "history"):
        assert " †</text>" in (root / f"site/assets/named-entity.{name}.svg").read_text()
        assert (root / f"site/assets/named-entity.{name}.pdf").read_bytes().startswith(b"%PDF")
    for name in ("index.html", "assets/leaderboard.md", "assets/leaderboard.csv", "assets/metrics.csv"):
        assert "possible" in (root / "site" / name).read_text().partition(LONG_NAME[-9:])[2]


def test_back_and_reload_keep_the_view(root, page):
    page.goto((root / "site/words.html").as_uri())
    page.select_option("#vocabulary", "named-entity")
    page.select_option("#model", "frequency")
    page.locator("#words tbody button").nth(2).click()
    seen = page.locator("main").inner_text()
    page.get_by_role("link", name="History").click()
    for move in (page.go_back, page.reload):
        move()
        expect(page.locator("#vocabulary")).to_have_value("named-entity")
        expect(page.locator("#model")).to_have_value("frequency")
        expect(page.locator("main")).to_have_text(seen, use_inner_text=True)


def test_a_file_that_fails_to_load_leaves_no_other_models_scores(root, page, tmp_path):
    site = shutil.copytree(root / "site", tmp_path / "site")
    for path in site.glob("assets/*.frequency*.js"):
        path.unlink()
    page.goto((site / "words.html").as_uri())
    expect(page.locator("#words tbody tr")).not_to_have_count(0)
    page.select_option("#model", "frequency")
    expect(page.get_by_role("alert")).to_contain_text("Cannot load")
    expect(page.locator("#words tbody tr, #chosen .tile")).to_have_count(0)
    page.problems.clear()


def test_an_asset_that_changes_gets_another_address(workspace):
    def assets():
        site = report(workspace).page.parent
        pages = "".join(path.read_text() for path in site.glob("*.html"))
        found = re.findall(r'"(?:assets/)?([\w.-]+\.(?:js|svg|csv))(\?v=\w+)?"', pages)
        return {name + version: (site / "assets" / name).read_bytes() for name, version in found}

    before = assets()
    bench(workspace, ["mbrm"], ["entire-caption"])
    after = assets()
    assert any(name.startswith("photos.") for name in after.keys() - before.keys())
    assert all(before[name] == after[name] for name in before.keys() & after.keys())


def test_ties_are_not_shown_as_choices(root, page):
    page.goto((root / "site/words.html").as_uri() + "#model=frequency")
    expect(page.locator("#chosen")).to_contain_text("equal scores")
    expect(page.locator("#chosen .tile")).to_have_count(0)
    page.goto((root / "site/photos.html").as_uri() + f"#vocabulary=named-entity&model={LONG_NAME}")
    expect(page.locator(".example").first.locator(".badge:is(.right, .wrong)")).to_have_count(1)


def test_the_keyboard_keeps_its_place_among_the_words(root, page):
    page.goto((root / "site/words.html").as_uri())
    button = page.locator("#words tbody button").nth(3)
    button.press("Enter")
    expect(page.locator("#chosen h2")).to_have_text(button.inner_text())
    expect(button).to_be_focused()


@pytest.mark.parametrize("name", ["index", "plots", "words", "history"])
def test_a_scrolled_table_keeps_its_names_on_a_phone(root, page, name):
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto((root / f"site/{name}.html").as_uri())
    table = page.locator(".scroll").last
    expect(table.locator("tbody th").first).to_be_visible()
    assert table.evaluate("table => (table.scrollLeft = 9999, table.scrollLeft)") > 0
    box = table.locator("tbody th").first.bounding_box()
    assert box["x"] >= 0 and box["width"] < 200


def test_the_theme_follows_the_readers(root, page):
    page.goto((root / "site/index.html").as_uri())
    for scheme, background in (("dark", "rgb(20, 20, 20)"), ("light", "rgb(255, 255, 255)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", background)


def test_an_older_period_built_later_does_not_take_the_leaderboard(workspace):
    until = load(workspace).manifest.splits["dev"].last_day
    build(workspace, "older", until=until)
    bench(workspace, ["frequency"], ["entire-caption"], release="older")
    assert report(workspace).release == "first"
    rows = re.findall(r'scope="row">(\w+)<', (workspace / "site/history.html").read_text())
    assert rows[:2] == ["first", "older"]


def test_a_hidden_tests_photos_are_not_published(workspace, tmp_path):
    test = load(workspace).photos.query("split == 'test'")
    assert any(photo in site_text(report(workspace).page.parent) for photo in test["id"])
    export(load(workspace), tmp_path / "out", format="csv", hide_test=True)
    text = site_text(report(workspace).page.parent)
    assert not any(
        photo in text or f'{url}"' in text for photo, url in zip(test["id"], test["page_url"], strict=True)
    )


def test_a_removed_photo_is_in_no_later_site(workspace):
    text = site_text(report(workspace, photos=True).page.parent)
    photo = next(row for row in load(workspace).photos.itertuples() if row.id in text)
    cutline(workspace, "remove", photo.sha256)
    for private in (False, True):
        text = site_text(report(workspace, photos=private).page.parent)
        assert photo.id not in text and f'{photo.page_url}"' not in text


def test_a_site_may_hold_only_another_task(workspace, page):
    shutil.rmtree(workspace / "results")
    bench(workspace, ["frequency", "crm"], task="retrieval")
    site = report(workspace).page.parent
    for name, text in (
        ("index", "caption R@1"),
        ("plots", "names masked"),
        ("history", "MRR"),
        ("words", "No model"),
    ):
        page.goto((site / f"{name}.html").as_uri())
        expect(page.locator("main")).to_contain_text(text, ignore_case=True)
    best = next(csv.DictReader((site / "assets/leaderboard.csv").read_text().splitlines()))
    assert best["model"] == "crm" and float(best["photo_mrr"]) > float(best["photo_mrr_chance"])
