"""Search by SigLIP 2, on a dozen synthetic photos that all tests share."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from cutline.benchmark import SearchIndex, search, train
from cutline.benchmark.fitting.inputs import EMBEDDINGS, encoders_of
from cutline.benchmark.tagging.searching import learning
from cutline.dataset import CutlineError, import_path
from cutline.models.features.encoder import SIGLIP
from cutline.workflows.newsroom import synthetic_stories
from tests.support import COMMAND

SUBJECTS = ("cat", "coffee", "rocket")


@pytest.fixture(scope="module")
def encoder():
    try:
        return encoders_of(EMBEDDINGS + SIGLIP)[0]
    except CutlineError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def root(encoder, tmp_path_factory):
    """A workspace with no archive. `new` has two photos of each subject, and `old` has two more."""
    root = tmp_path_factory.mktemp("search")
    for subject in SUBJECTS:
        stories = [story for story in synthetic_stories(80) if f" {subject} " in story.caption]
        for number, story in enumerate(stories[:4]):
            (folder := root / ("new" if number < 2 else "old")).mkdir(exist_ok=True)
            (folder / f"{subject}-{number}.jpg").write_bytes(story.photo())
    SearchIndex(root, folder=root).update()
    return root


@pytest.fixture
def fresh(root, tmp_path):
    """An empty workspace that has the photos' vectors."""
    return shutil.copytree(root / "cache", tmp_path / "fresh/cache").parent


def subjects(hits):
    return [hit.path.name.partition("-")[0] for hit in hits]


def test_a_query_gets_the_vector_that_transformers_gives(encoder):
    texts = ["Ángel's  boat,\n東京 🚢", "a ferry at dawn " * 30]
    vectors, whole = zip(*map(encoder.embed_query, texts), strict=True)
    assert (vectors * encoder.embed_text(texts)).sum(axis=1).min() > 0.999 and whole == (True, False)


def test_any_sentence_and_any_photo_find_their_like(root):
    index = SearchIndex(root, folder=root / "new")
    assert subjects(index.query("a hot drink in a cup, seen from above", 2)) == ["coffee"] * 2
    assert subjects(index.query("kitten", 2)) == ["cat"] * 2
    assert subjects(index.query("not kitten", 6))[-2:] == ["cat"] * 2
    assert subjects(index.query(like=root / "old/rocket-2.jpg", top=2)) == ["rocket"] * 2
    others = [hit.name for hit in index.query(like=root / "new/cat-0.jpg")]
    assert others[0] == "cat-1.jpg" and len(others) == 5
    assert "too long" in index.query("a ferry at dawn " * 30).notes[0]
    with pytest.raises(CutlineError, match="missing-file"):
        index.query(like=root / "absent.jpg")


@pytest.mark.parametrize("is_large", [False, True])
def test_captions_teach_a_desks_own_names(root, fresh, monkeypatch, is_large):
    if is_large:
        for name, value in {"SHORTLIST": 4, "MOST_EXAMPLES": 5, "MOST_MATCHES": 2}.items():
            monkeypatch.setattr(learning, name, value)
    names = dict(zip(SUBJECTS, ("Vorla Quint", "Hesk Tumo", "Brindo Quint"), strict=True))
    rows = [f"{path},{names[path.name.partition('-')[0]]} today" for path in sorted(root.glob("old/*"))]
    (root / "manifest.csv").write_text("\n".join(["image,caption", *rows]))
    import_path(fresh, root / "manifest.csv")
    index = SearchIndex(fresh, folder=root / "new")
    for subject, name in names.items():
        assert subjects(index.query(name, 2)) == [subject] * 2


def test_a_model_from_elsewhere_joins_in(root, fresh, workspace):
    saved = train(workspace, model="crm", vocabulary="named-entity")
    plain = search(fresh, "Sarah Novak", folder=root / "new")
    shutil.copytree(saved.path.parent, fresh / "trained")
    joined = search(fresh, "Sarah Novak", folder=root / "new")
    assert "scored Sarah Novak" in joined.notes[0]
    rockets = [np.mean([hit.score for hit in hits if "rocket" in hit.name]) for hits in (plain, joined)]
    assert rockets[1] > rockets[0]
    assert subjects(search(fresh, "a hot drink in a cup", folder=root / "new", top=1)) == ["coffee"]


def test_a_new_query_loads_no_heavy_library(root):
    SearchIndex(root, folder=root / "new").update()
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "-C", root, "search", "lift-off", "--folder"]
    done = subprocess.run([*command, root / "new"], capture_output=True, text=True, check=True)
    assert "rocket" in done.stdout.splitlines()[1]
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {"torch", "transformers", "openvino", "spacy", "sklearn", "scipy", "numba", "pandas"}
    assert "numpy" in loaded and not loaded & heavy
