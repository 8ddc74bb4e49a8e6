"""Batches, workers, the cache and the settings."""

import json
import shutil
import subprocess
import sys
from itertools import product

import pytest

from cutline.dataset import CutlineError
from cutline.dataset.captions import CaptionSettings, analyser_versions, analysis, analyze, analyze_cached
from cutline.dataset.captions.model import find_model

# Names that only spaCy can decide on, and decides both ways, so that its batches matter.
CAPTIONS = [
    f"{first} {last} {rest}"
    for first, last, rest in product(
        ["Dmitrii", "Zuleika", "Bialo", "Oyvind"],
        ["Sokolovsky", "Puszcza", "Mbeng"],
        ["in 2015.", "on a hill above the old town in the rain. (AP Photo/Tom Reed)", "at dawn"],
    )
]


def test_an_analysis_does_not_depend_on_its_batch_or_worker(monkeypatch):
    alone = [analyze([caption])[0] for caption in CAPTIONS]
    assert 0 < sum(bool(one.people) for one in alone) < len(alone)
    assert analyze(CAPTIONS[::-1] * 2) == alone[::-1] * 2
    monkeypatch.setattr(analysis, "BATCH_SIZE", 20)
    assert analyze(iter(CAPTIONS)) == alone


def test_the_cache_answers_without_spacy(tmp_path):
    expected = analyze(CAPTIONS)
    assert analyze_cached(tmp_path, CAPTIONS[:5]) == expected[:5]
    assert analyze_cached(tmp_path, CAPTIONS) == expected
    script = f"""
import json, sys
from cutline.dataset.captions import analyser_versions, analyze_cached, caption_vocabularies, stems
found = analyze_cached({str(tmp_path)!r}, {CAPTIONS!r})
analyser_versions(), stems("goats")
print(json.dumps([[one.people for one in found], "spacy" in sys.modules]))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert json.loads(output) == [[one.people for one in expected], False]


def test_the_cache_keeps_settings_apart(tmp_path):
    def stems(**settings):
        return analyze_cached(tmp_path, ["Goats on Monday."], CaptionSettings(**settings))[0].stems

    assert stems() == ("goat",)
    assert stems(stemmer="none") == ("goats",)
    assert stems(clean=False) == ("goat", "monday")


def test_versions_name_the_model_and_no_path():
    versions = analyser_versions()
    assert versions["spacy_model"].startswith("en_core_web_sm 3.8.")
    assert not any("/" in value for value in versions.values())


def test_another_language_uses_its_model_stop_words_calendar_and_stemmer(tmp_path):
    # The English model, relabelled as multilingual, stands in for a German one.
    folder = shutil.copytree(find_model(CaptionSettings()).folder, tmp_path / "model")
    meta = json.loads((folder / "meta.json").read_text())
    (folder / "meta.json").write_text(json.dumps(meta | {"lang": "xx"}))
    settings = CaptionSettings(language="de", spacy_model="model")
    german, english = analyze_cached(
        tmp_path,
        [
            "Die Ziegen fressen am Montag im Oktober auf den Wiesen. Foto: Tom Reed/dpa",
            "Barack Obama feeds the goats in the morning. They are always hungry.",
        ],
        settings,
    )
    assert (german.in_language, german.words) == (True, ("ziegen", "fressen", "wiesen"))
    assert german.stems == ("zieg", "fress", "wies")
    assert (english.in_language, english.people, len(english.sentences)) == (False, ["Barack Obama"], 2)
    assert english.words[0] == "Barack Obama"


def test_an_unknown_stemmer_is_named():
    with pytest.raises(CutlineError, match=r"no stemmer 'klingon'.*porter"):
        analyze(["Goats."], CaptionSettings(stemmer="klingon"))


def test_one_string_is_not_a_list_of_captions():
    with pytest.raises(TypeError, match="not one string"):
        analyze("Goats.")
