import pytest

from cutline.dataset import Archive
from cutline.dataset.archive.signals import Signal, record_signals
from cutline.dataset.releases import build, building, regenerate, release_names
from cutline.workflows.removal import remove
from tests.dataset.releases.archives import add, daily_rows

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
