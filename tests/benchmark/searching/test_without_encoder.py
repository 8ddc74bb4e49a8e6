"""The index and its upkeep, on a trained CRM, as an installation without the extra has it."""

import json
import shutil
from functools import partial

import pytest
from PIL import Image

from cutline.benchmark import SearchIndex, load_model, search, train
from cutline.benchmark.tagging.searching import index as indexing
from cutline.benchmark.tagging.searching import store
from cutline.dataset import Archive, CutlineError
from cutline.workflows.newsroom import synthetic_stories
from cutline.workflows.removal import remove
from tests.support import cutline

SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
 ps:Credit="{}" ps:DateCreated="{}"><dc:description><rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li>
</rdf:Alt></dc:description></rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.fixture(autouse=True)
def no_extra(monkeypatch):
    monkeypatch.setattr(indexing, "has_torch", lambda: False)


@pytest.fixture(scope="module")
def trained(benched, tmp_path_factory):
    root = shutil.copytree(benched, tmp_path_factory.mktemp("trained") / "workspace")
    train(root, model="crm", vocabulary="first-sentence")
    return root


@pytest.fixture(scope="module")
def unseen():
    """Photos that no model has seen, named for their backgrounds."""
    stories, grounds = synthetic_stories(24, seed=9), ("grass", "brick", "gravel", "night")
    return {
        f"{next(word for word in grounds if word in story.caption)}-{number}.jpg": story.photo()
        for number, story in enumerate(stories)
    }


@pytest.fixture
def folder(unseen, tmp_path):
    (folder := tmp_path / "unseen").mkdir()
    for name, data in unseen.items():
        (folder / name).write_bytes(data)
    (folder / "broken.jpg").write_bytes(data[:2000])
    return folder


def test_with_no_model_either_the_error_says_what_to_install(tmp_path, trained, folder):
    with pytest.raises(CutlineError, match=r"pip install '\.\[neural\]'"):
        search(tmp_path, "man at a podium", folder=folder)
    with pytest.raises(CutlineError, match=r"pip install '\.\[neural\]'"):
        search(trained, like=next(folder.glob("grass*")), folder=folder)


def test_no_word_is_dropped_in_silence(trained, folder):
    find = partial(search, trained, folder=folder)
    assert "no term for The, Tuesday" in find("The lawn Tuesday").notes[0]
    with pytest.raises(CutlineError, match="try rocket"):
        find("roket")
    with pytest.raises(CutlineError, match="no word"):
        find("the")


def test_search_follows_a_folder_as_it_changes(trained, folder):
    index = SearchIndex(trained, folder=folder)
    hits = index.query("The Lawns", top=3)
    assert all("grass" in hit.name for hit in hits) and (hits.total, len(index)) == (24, 24)
    hits[0].path.unlink()
    assert index.query("lawn", 2) == hits[1:] and index.photo(hits[0].name) is None
    hits[1].path.rename(folder / "renamed.jpg")
    assert [hit.name for hit in index.update().query("lawn", 2)] == ["renamed.jpg", hits[2].name]
    assert index.photo("renamed.jpg") == index.photo(hits[1].sha256) is not None
    assert list(index.skipped) == [folder / "broken.jpg"]


def test_a_photo_is_found_by_its_files_name(trained, folder):
    (folder / "2019").mkdir()
    numbered = next(folder.glob("night*")).rename(folder / "2019" / "IMG_5195.JPG")
    worded = next(folder.glob("brick*")).rename(folder / "Lawn.jpg")
    index = SearchIndex(trained, folder=folder)
    for text in ("IMG_5195", "img 5195.jpg", "2019/IMG_5195.JPG"):
        hits = index.query(text, 1)
        assert hits[0].path == numbered and "this name come first: 1" in hits.notes[-1]
    first, second = index.query("lawn", 2)
    assert first.path == worded and "grass" in second.name


def test_a_search_that_leaves_nothing_says_why(trained, folder):
    hits = search(trained, "lawn", folder=folder, since="2200")
    assert not hits and "leave none of the 24 photos" in hits.notes[-1]


def test_an_altered_index_is_made_again(trained, folder):
    hits = search(trained, "lawn", folder=folder)
    for shard in trained.glob("cache/search-*/*.npy"):
        data = shard.read_bytes()
        shard.write_bytes(data[:1024] + data[:1023:-1])
    assert search(trained, "lawn", folder=folder) == hits


def test_indexing_resumes_merges_its_files_and_answers_meanwhile(trained, folder, tmp_path, monkeypatch):
    expected = search(trained, "lawn", folder=folder, top=24)
    monkeypatch.setattr(store, "FIRST_BATCH", 2)
    monkeypatch.setattr(store, "LARGEST_BATCH", 2)
    new = partial(SearchIndex, tmp_path, folder=folder, model=load_model(trained))
    index, found, totals = new(), [], []

    def interrupt(done, total):
        found.append(len(index.query(top=99)))
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.update(interrupt)
    index = new().update(lambda done, total: totals.append(total))
    assert found[0] == 0 and found[-1] == 25 - totals[0] >= 7
    assert [hit.name for hit in index.query("lawn", 24)] == [hit.name for hit in expected]
    assert len(list(tmp_path.glob("cache/search-*/*.npy"))) <= store.MOST_SMALL_SHARDS
    assert all(index.photo(hit.name).sha256 == hit.sha256 for hit in expected)


def test_sidecars_give_captions_and_filters_and_may_change(trained, folder):
    (folder / "Trip 2019").mkdir()
    first, second, *_ = sorted(folder.glob("brick*"))
    second = second.rename(folder / "Trip 2019" / second.name)
    first.with_suffix(".xmp").write_text(SIDECAR.format("Ana Lee/AP", "2017-03-05", "Ángel in Cuba"), "utf-8")
    second.with_suffix(".jpg.xmp").write_text(SIDECAR.format("Photographer", "2019-12-31", "A wall"))
    index = SearchIndex(trained, folder=folder)

    def paths(*text, **options):
        return [hit.path for hit in index.query(*text, **options)]

    (hit,) = index.query("angel", 1)
    assert (hit.path, hit.caption, hit.credit, hit.date) == (
        first,
        "Ángel in Cuba",
        "Ana Lee/AP",
        "2017-03-05",
    )
    assert paths("brick", credit="ap") == paths("brick", until="2017-03") == [first]
    assert paths("brick", source="trip") == paths("brick", since="2019") == [second]
    assert "left out: 22" in index.query("brick", since="2019").notes[0]
    assert paths(top=2) == [second, first]
    assert paths("brick", top=3, offset=2) == paths("brick", top=5)[2:]
    assert first not in paths("brick not cuba", top=99)
    first.with_suffix(".xmp").unlink()
    second.with_suffix(".jpg.xmp").write_text(SIDECAR.format("", "", "Ángel at home"), "utf-8")
    assert index.update().query("angel", 1)[0].path == second and not index.photo(first.name).caption


def test_what_is_removed_leaves_an_open_index_and_the_cache(trained, tmp_path):
    root = shutil.copytree(trained, tmp_path / "workspace")
    index = SearchIndex(root)
    gone, stays = index.query("cats on bricks", 2)
    assert all("cat" in hit.caption and "brick" in hit.caption for hit in (gone, stays))
    remove(root, gone.sha256)
    assert not list(root.glob("cache/search-archive-*/*.npy"))
    assert index.query("cats on bricks", 1) == [stays] and index.photo(gone.sha256) is None
    assert len(index.update()) == 279


def test_an_imported_folder_shows_the_captions_of_its_manifest(trained, newsroom_folder, tmp_path):
    shutil.copy(newsroom_folder / "7.jpg", tmp_path)
    with Archive(trained) as archive:
        row = archive.photos().set_index("file_name").loc["7.jpg"]
    (hit,) = search(trained, folder=tmp_path, since=row["published"].date(), credit="script")
    assert (hit.path, hit.caption) == (tmp_path / "7.jpg", row["caption"])


def test_the_command_shows_names_and_captions(trained):
    query = "search", "cats", "-brick", "-night sky", "--not", "gravel", "--encoder", "none", "--top", 2
    hits = json.loads(cutline(trained, *query, "--json").stdout)
    assert all("cat" in hit["caption"] and "brick" not in hit["caption"] for hit in hits)
    done = cutline(trained, *query)
    _, photo, caption, *_ = done.stdout.splitlines()
    assert photo.endswith(f"{hits[0]['path']}  {hits[0]['name']}") and hits[0]["caption"][:40] in caption
    assert "but not 'brick' or 'night sky' or 'gravel'" in done.stderr
    assert "write --folder" in cutline(trained, "search", "cat", trained, check=False).stderr
    assert "--duplicates alone" in cutline(trained, "search", check=False).stderr
    assert "no option --foldr" in cutline(trained, "search", "cat", "--foldr", "x", check=False).stderr


def test_near_duplicates_are_listed_with_no_model(tmp_path):
    from skimage import data

    (folder := tmp_path / "photos").mkdir()
    Image.fromarray(data.astronaut()).save(folder / "whole.jpg")
    Image.fromarray(data.astronaut()[20:, 30:]).resize((300, 306)).save(folder / "crop.jpg")
    Image.fromarray(data.chelsea()).save(folder / "cat.jpg")
    Image.fromarray(data.coffee()).save(folder / "coffee.jpg")
    shutil.copy(folder / "cat.jpg", folder / "cat copy.jpg")
    (folder / "broken.jpg").write_text("no photo")
    done = cutline(tmp_path, "search", "--duplicates", "--folder", folder, "--json")
    assert "broken.jpg is left out" in done.stderr
    names = [[hit["name"] for hit in group] for group in json.loads(done.stdout)]
    assert names == [["cat copy.jpg", "cat.jpg"], ["whole.jpg", "crop.jpg"]]
