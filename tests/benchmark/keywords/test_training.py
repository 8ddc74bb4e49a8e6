"""`train` and `annotate` with their defaults, straight after an import."""

import csv

import numpy as np
import pytest

from cutline.benchmark import annotate, load_model, train
from cutline.benchmark.fitting import inputs
from cutline.benchmark.tagging.keywords.word_kinds import is_for_encoder
from cutline.dataset import CutlineError, build, import_path
from cutline.models.features import encoder
from cutline.workflows.newsroom import synthetic_stories
from tests.support import cutline, photo_bytes

GROUNDS = ("grass", "brick", "gravel", "night")
SUBJECTS = ("cat", "coffee", "rocket")


def imported(root, name, rows):
    """Undated photos, from rows of bytes, caption and keywords."""
    with (root / f"{name}.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "caption", "keywords"])
        for number, (photo, *words) in enumerate(rows):
            (root / f"{name}-{number}.jpg").write_bytes(photo)
            writer.writerow([f"{name}-{number}.jpg", *words])
    import_path(root, root / f"{name}.csv")


def shown(story, words):
    return next((word for word in words if word in story.caption), "")


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
    monkeypatch.setattr(inputs, "_encoder", inputs._encoder.__wrapped__)


def test_keywords_and_names_are_learned_and_only_likely_words_are_given(tmp_path, without_torch, caplog):
    names, chance = (
        ["Ann Reed", "Omar Haddad", "Eva Ito"],
        ["budget", "monday club", "leisure", "review", "x1"],
    )
    rows = [
        (story.photo(), f"{names[n % 3]} speaks.", f"{shown(story, GROUNDS)};{chance[n % 5]};WPResize;153839")
        for n, story in enumerate(synthetic_stories(60))
    ]
    imported(tmp_path, "desk", rows)
    model = train(tmp_path)
    assert (model.name, model.release) == ("crm", "") and "pip install" in caplog.text
    assert set(model.terms) == {*GROUNDS, *names, *chance} and not list(tmp_path.glob("releases/*"))

    (folder := tmp_path / "new").mkdir()
    for number, story in enumerate(synthetic_stories(16, seed=9)):
        (folder / f"{shown(story, GROUNDS)}-{number}.jpg").write_bytes(story.photo())
    given = [(one.path.name, word) for one in annotate(tmp_path, folder) for word in one.words]
    assert len(given) >= 12 and all(0.5 <= word.score <= 1 for _, word in given)
    assert np.mean([name.startswith(word.term) for name, word in given]) > 0.85
    for options in ({"top": 9}, {"top": 12, "min_score": 0}):
        for one in annotate(tmp_path, folder, **options):
            assert {word.term for word in one.words} == {*GROUNDS, *chance}

    before = sorted(folder.iterdir())
    done = cutline(tmp_path, "annotate", folder, "--format", "xmp")
    assert "crm.keywords" in done.stderr and len(list(folder.glob("*.xmp"))) >= 12
    done = cutline(tmp_path, "annotate", folder, "--format", "xmp", "--min-score", "1")
    assert "16 of 16" in done.stderr and sorted(folder.iterdir()) == before


def test_a_few_photos_will_do_and_a_release_serves_until_the_archive_changes(tmp_path, without_torch):
    imported(tmp_path, "one", [(photo_bytes(0), "Goats are grazing.", "")])
    assert train(tmp_path).terms == ["goats", "grazing"]
    assert [one.words for one in annotate(tmp_path, tmp_path / "one-0.jpg")] == [[]]
    imported(tmp_path, "more", [(photo_bytes(n), "A goat in a field.", "") for n in range(1, 10)])
    build(tmp_path, "first", split="random")
    assert (train(tmp_path).release, len(load_model(tmp_path).training_photos)) == ("first", 9)
    imported(tmp_path, "last", [(photo_bytes(10), "A ferry.", "")])
    assert "ferry" in train(tmp_path).terms
    assert "ferry" not in train(tmp_path, release="first").terms


def test_looks_alone_give_nobody_a_job_a_relation_or_a_judgement():
    labels = "minister", "quarterback", "students", "wife", "co-owner", "suspect", "Lisbon"
    assert not any(map(is_for_encoder, labels))
    assert all(map(is_for_encoder, ("boys", "child", "ferry", "stadium")))


def test_with_an_encoder_photos_are_tagged_from_a_list_or_by_the_best_model(tmp_path):
    try:
        encoder.Encoder(encoder.SIGLIP)
    except encoder.EncoderError as error:
        pytest.skip(str(error))
    stories = synthetic_stories(60)
    chosen = [story for word in SUBJECTS for story in [s for s in stories if word in s.caption][:4]]
    truth = [shown(story, SUBJECTS) for story in chosen]
    rows = [
        (s.photo(), f"Ann Reed admires a {word} with a suspect.", "")
        for s, word in zip(chosen, truth, strict=True)
    ]
    imported(tmp_path, "desk", rows)
    photos = [tmp_path / f"desk-{number}.jpg" for number in range(len(chosen))]

    (tmp_path / "subjects.txt").write_text("cat\ncoffee\nCat\nviolin\nAngela Merkel\n")
    found = [one.keywords for one in annotate(tmp_path, photos, subjects=tmp_path / "subjects.txt")]
    assert not any(found[8:]) and sum(map(len, found)) >= 6
    assert all(words in ([], [word]) for words, word in zip(found, truth, strict=True))
    with pytest.raises(CutlineError, match="not both"):
        annotate(tmp_path, photos, subjects=["cat"], model="crm")

    assert train(tmp_path).path.name == "neural.first-sentence.cutline"
    model = load_model(tmp_path)
    assert [model.terms[column] for column in np.flatnonzero(model.calibration.nouns.any(axis=1))] == [
        *SUBJECTS
    ]
    for one, word in zip(annotate(tmp_path, photos), truth, strict=True):
        assert set(one.keywords) - {"Ann Reed", "suspect"} == {word}  # every caption has the verb too
