"""The stand-ins of the speed suite are what the product would have cached."""

from cutline.dataset import analyze, build
from cutline.dataset.captions import analysis
from cutline.dataset.duplicates import index
from speed.synthetic_captions import SyntheticCaptions
from speed.synthetic_large import make_stand_in_archive
from tests.support import photo_bytes

CAPTIONS = [
    "Senator Maria Okafor inspects a flooded bridge. Engineers closed it. (AP Photo/Tom Reyes)",
    "Goats graze on a hill above the old town",
]


def test_a_synthetic_caption_comes_with_its_analysis(tmp_path):
    captions = SyntheticCaptions(tmp_path, CAPTIONS, 56_117)
    made = [captions[number] for number in range(20)]
    for (_, expected), found in zip(made, analyze(text for text, _ in made), strict=True):
        assert (found.sentences, found.stems) == (expected.sentences, expected.stems)
        assert found.first_sentence_words == expected.first_sentence_words


def test_a_stand_in_archive_is_built_from_its_cache(tmp_path, monkeypatch):
    for number in range(8):
        (tmp_path / f"{number}.jpg").write_bytes(photo_bytes(number))
    manifest = tmp_path / "manifest.csv"
    manifest.write_text("image,caption\n" + "".join(f'{n}.jpg,"{CAPTIONS[n % 2]}"\n' for n in range(8)))
    workspace = make_stand_in_archive(tmp_path / "large", manifest, manifest, 100)

    monkeypatch.setattr(analysis, "_start_without_torch", None)
    monkeypatch.setattr(index, "signature", None)
    release = build(workspace)
    assert (len(release.photos), release.manifest.excluded) == (100, {"near-duplicate": 2})
    assert release.photos["caption"].is_unique
