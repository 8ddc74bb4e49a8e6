from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from cutline.dataset import Archive
from cutline.dataset.archive.signals import Signal, record_signals
from cutline.dataset.releases import build, building, regenerate, release_names
from cutline.workflows.removal import remove
from tests.dataset.releases.archives import add, daily_rows, day, row

HOSTS = ("plain.example", "reserved.example", "wary.example", "friend.example")


def test_opt_outs_signals_and_permissions(tmp_path):
    rows = daily_rows(5, each=4)
    add(tmp_path, [one | {"page_url": f"https://{HOSTS[n % 4]}/{n}"} for n, one in enumerate(rows)])
    old = build(tmp_path, "old")
    reserved, others = Signal("tdm-reserved", binding=True), Signal("robots:GPTBot")
    said = [], [reserved], [others], [reserved, others, Signal("permission", "Letter of 3 May <b>")]
    with Archive(tmp_path) as archive:
        for host, signals in zip(HOSTS, said, strict=True):
            record_signals(archive, host, signals, origin="robots.txt")

    release = build(tmp_path)
    assert release.manifest.excluded == {"opted-out": 5}
    card = release.file("README.md").read_text()
    assert "| robots&#58;GPTBot | 10 | wary.example, friend.example |" in card
    assert "friend.example:\n\n> Letter of 3 May &#60;b&#62;" in card
    assert set(build(tmp_path, honour_all_signals=True).photos["publisher"]) == {HOSTS[0], HOSTS[3]}
    assert regenerate(tmp_path, "old", "again").fingerprint == old.fingerprint
    assert old.withheld().value_counts().to_dict() == {"": 15, "opted-out": 5}


def test_terms_that_only_withheld_photos_have_go_and_the_fingerprint_stays(tmp_path):
    add(tmp_path, [row(50, published=day(-1), keywords=("sky", "secret")), *daily_rows(5)])
    release = build(tmp_path)
    is_withheld = np.arange(len(release.photos)) == 0
    shared = release.content().withholding(is_withheld)
    before, after = release.vocabulary("keywords"), shared.terms["keywords"]["term"].to_pylist()
    assert [old for old, new in zip(before, after, strict=True) if old != new] == ["secret"]
    assert "secret" not in str(shared.terms["keywords"].to_pylist())
    assert shared.fingerprint() == shared.withholding(is_withheld).fingerprint() == release.fingerprint

    renamed = pa.array([term.replace("withheld", "forged") for term in after])
    forged = {"keywords": shared.terms["keywords"].set_column(0, "term", renamed)}
    assert replace(shared, terms=forged).fingerprint() != release.fingerprint


@pytest.mark.parametrize("step", ["assemble", "card_files", "write_release"])
def test_a_take_down_during_a_build_leaves_nothing_in_the_release(tmp_path, monkeypatch, step):
    hashes = add(tmp_path, daily_rows(6))
    waiting, original = hashes[:1], getattr(building, step)

    def remove_first(*arguments):
        if waiting:
            remove(tmp_path, waiting.pop())
        return original(*arguments)

    monkeypatch.setattr(building, step, remove_first)
    assert set(build(tmp_path, "a").photos["sha256"]) == set(hashes[1:])
    assert release_names(tmp_path) == ["a"]
