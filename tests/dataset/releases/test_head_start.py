import multiprocessing

import pytest

from cutline.common.workspace import Workspace
from cutline.dataset.captions import CaptionSettings, analysis, analyze, analyze_cached
from cutline.dataset.releases import head_start

CAPTIONS = ["Ann Lee feeds the goats.", "Tom Reed mends a fence."]


@pytest.fixture
def analysing(tmp_path, monkeypatch):
    monkeypatch.setattr(head_start, "MIN_CAPTIONS", 1)
    monkeypatch.setattr("joblib.externals.loky.cpu_count", lambda: 2)
    return head_start.analysing_new(Workspace(tmp_path), CAPTIONS, CaptionSettings())


def test_new_captions_are_cached_when_the_block_ends(tmp_path, analysing, monkeypatch):
    expected = analyze(CAPTIONS)
    monkeypatch.setattr(analysis, "_start_without_torch", None)  # this process can no longer analyse
    with analysing:
        pass
    assert analyze_cached(tmp_path, CAPTIONS) == expected


def test_an_interruption_leaves_no_process(analysing):
    before = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt), analysing:
        started = set(multiprocessing.active_children()) - before
        raise KeyboardInterrupt
    assert [process.is_alive() for process in started] == [False]
