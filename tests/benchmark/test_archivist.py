"""The README's way to tag and search, on an archive with no dates and a few stray keywords."""

import csv
import json
import threading
from urllib.request import HTTPCookieProcessor, build_opener

from cutline.app.library import Options
from cutline.app.server import server
from cutline.benchmark import load_model
from cutline.benchmark.tagging.annotating import Annotation, Word
from cutline.dataset import load
from tests.support import cutline


def test_an_undated_archive_can_be_tagged_searched_and_served(tmp_path, newsroom_folder):
    with (newsroom_folder / "manifest.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))[:80]
    with (tmp_path / "box.csv").open("w", newline="") as file:
        photos = [
            (newsroom_folder / r["image"], r["caption"], "" if n % 10 else "scanned")
            for n, r in enumerate(rows)
        ]
        csv.writer(file).writerows([("image", "caption", "keywords"), *photos])
    cutline(tmp_path, "import", tmp_path / "box.csv")
    cutline(tmp_path, "build", "--split", "random")
    cutline(tmp_path, "train", "--all-photos", "--model", "crm")
    model = load_model(tmp_path)
    assert model.vocabulary == "first-sentence"
    assert len(model.training_photos) == len(load(tmp_path).photos)

    found = json.loads(cutline(tmp_path, "search", "cat", "--top", 1, "--json", "--encoder", "none").stdout)[
        0
    ]["name"]
    assert "cat" in next(caption for path, caption, _ in photos if path.name == found)
    assert found in cutline(tmp_path, "annotate", newsroom_folder / found, "--explain").stdout.splitlines()[1]

    running, address = server(tmp_path, options=Options(encoder="none"))
    with running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        with build_opener(HTTPCookieProcessor()).open(address) as page:
            assert page.url.endswith("/search.html")
        running.shutdown()


def test_words_that_only_fill_the_list_are_no_keywords(tmp_path):
    def keywords(*scores):
        return Annotation(
            tmp_path, [Word(term, score) for term, score in zip("abc", scores, strict=True)]
        ).keywords

    assert keywords(0.06, 0.001, 1e-5) == ["a", "b"]
    assert keywords(0, 0, 0) == []
    assert keywords(-0.1, -2, -30) == ["a", "b", "c"]
