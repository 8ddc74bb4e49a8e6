import subprocess
import sys

import pytest

from speed.__main__ import main
from speed.harness import Row, Target
from speed.timing import Timing, timed_command
from tests.support import ROOT

GOOD = '''"""Sums.

The method.
"""
from speed.harness import Row, Target
from speed.timing import Timing

def rows(given):
    assert not list(given.scratch.iterdir()) and given.photo_paths()[0].name == "a.jpg"
    (given.kept / given.size).touch()
    yield Row("`sum`", given.pick("few", "many"), Timing(2, 1, 50), "a loop", Timing(5, 5), Target(2, 1))
'''
PAGE = "Before\n<!-- table -->\nstale\n<!-- /table -->\n<!-- methods --><!-- /methods -->\nAfter\n"
BROKEN = "def rows(given):\n    raise KeyError\n"


def test_a_failed_topic_fails_the_run_and_keeps_the_page_from_being_written(tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "trial_topics").mkdir()
    (folder / "broken.py").write_text(BROKEN)
    (folder / "good.py").write_text(GOOD)
    (manifest := tmp_path / "manifest.csv").write_text("image,caption\na.jpg,A cat.\n")
    (page := tmp_path / "page.md").write_text(PAGE)
    monkeypatch.syspath_prepend(tmp_path)
    work = ["--work", str(tmp_path / "work")]

    with pytest.raises(SystemExit, match=r"Failed: broken \(small\), broken \(large\)$"):
        main([*work, "--photos", str(manifest)], folder)
    assert "Below its target: `sum`, many" in capsys.readouterr().out
    assert {path.name for path in tmp_path.glob("work/*/*") if not path.suffix} == {"small", "large"}

    with pytest.raises(SystemExit):
        main([*work, "--write", str(page)], folder)
    assert "broken has no figures" in capsys.readouterr().err and page.read_text() == PAGE

    main(["good", *work, "--write", str(page)], folder)
    text = page.read_text()
    assert text.startswith("Before\n<!-- table -->\nMeasured on") and "stale" not in text
    assert text.endswith("- **Sums** (`good`). The method.\n\n<!-- /methods -->\nAfter\n")
    line = "| `sum` | few: **2 s** | many: **2 s** | 50 MB | a loop | 2.5x, 2.5x | 2x: met; 1 s: **missed** |"
    assert line in text


def test_a_target_without_its_measurement_is_missed():
    assert Row("", "", Timing(1, 1), target=Target(faster=2, mb=9)).aims() == {"2x": False, "9 MB": False}


def test_a_brief_peak_is_seen_and_does_not_count_against_the_next_work():
    """In a process of its own: this one's heap and workers change by more than that."""
    code = "from speed.timing import timed as t; print(t(lambda: b'x' * 200_000_000).peak_mb, t(int).peak_mb)"
    brief, following = map(float, subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).split())
    assert brief > following + 150


def test_a_command_gives_its_output_or_its_error():
    assert timed_command(sys.executable, "-c", "print(6 * 7)").output == "42\n"
    with pytest.raises(RuntimeError, match="status 1:\nNO"):
        timed_command(sys.executable, "-c", "raise SystemExit('no'.upper())")
