from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.dataset import CutlineError
from cutline.dataset.releases import BuildSettings, TooLittleData, build
from cutline.dataset.releases.assembly.splits import split_of, split_starts
from tests.dataset.releases.archives import add, daily_rows, day, row


def sizes(release):
    return [split.photos for split in release.manifest.splits.values()]


def splits_of(counts, **settings):
    days = np.repeat(np.datetime64("2024-01-01") + np.arange(len(counts)), counts)
    return days, split_of(days, split_starts(days, days.max(), BuildSettings(**settings)))


@given(st.lists(st.integers(0, 500), min_size=4, max_size=60).filter(lambda c: np.count_nonzero(c) >= 4))
def test_any_four_days_give_four_splits_of_whole_days_in_order(counts):
    days, splits = splits_of(counts)
    parts = [days[splits == name] for name in ("train", "dev", "gap", "test")]
    assert all(len(part) for part in parts)
    assert all(parts[n].max() < parts[n + 1].min() for n in range(3))


def test_default_proportions_are_the_papers():
    _, splits = splits_of([56] * 1002)
    assert np.isin(splits, ["train", "dev"]).sum() == pytest.approx(25_000, abs=56)
    assert (splits == "gap").sum() == pytest.approx(6_117, abs=56)
    assert (splits == "test").sum() == pytest.approx(25_000, abs=56)


def test_a_share_of_zero_leaves_a_split_empty():
    assert splits_of([3, 3], proportions=(1, 0, 0, 1))[1].tolist() == ["train"] * 3 + ["test"] * 3


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("month")
    add(workspace, daily_rows(30, each=1))
    return workspace


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"preset": "paper"}, [13, 1, 3, 11]),
        ({"days": "5, 2, 1, 4"}, [5, 2, 1, 4]),
        ({"days": (5, 2, 1, 4), "until": "2024-03-12"}, [5, 2, 1, 4]),
        ({"dates": "2024-03-11,2024-03-13,2024-03-16"}, [10, 2, 3, 15]),
        ({"proportions": (6, 1, 1, 2)}, [18, 3, 3, 6]),
        ({"proportions": (6, 1, 1, 2), "window": 10}, [6, 1, 1, 2]),
        ({"proportions": (6, 1, 1, 2), "since": "2024-03-06", "until": "2024-03-25"}, [12, 2, 2, 4]),
    ],
)
def test_ways_to_split(month, settings, expected):
    release = build(month, **settings)
    assert sizes(release) == expected
    assert release.manifest.excluded.get("outside-period", 0) == 30 - sum(expected)
    assert release.photos["published"].is_monotonic_increasing


def test_the_papers_preset(month):
    manifest = build(month, "paper", preset="paper").manifest
    assert manifest.splits["dev"].first_day == date(2024, 3, 16)  # the 14th of the last 28 days
    settings = BuildSettings(**manifest.settings)
    assert not settings.clean
    assert list(settings.min_counts(300).values())[:3] == [50, 50, 10]


def test_default_thresholds_scale_with_the_training_set():
    thresholds = [list(BuildSettings().min_counts(n).values()) for n in (10, 350, 25_000)]
    assert thresholds == [[2, 2, 2, 1, 2, 2], [6, 6, 2, 1, 2, 2], [50, 50, 10, 1, 10, 10]]


def test_an_option_replaces_the_configured_way_to_split(tmp_path):
    add(tmp_path, daily_rows(10, each=1))
    (tmp_path / "cutline.toml").write_text('[build]\npreset = "paper"\nmin_keyword_count = 3\n')
    release = build(tmp_path, days=(4, 1, 1, 2))
    assert sizes(release) == [4, 1, 1, 2]
    assert release.manifest.settings["clean"]
    assert release.vocabulary("keywords") == ["sky"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"days": "1,2,3"}, "give 4 values"),
        ({"days": "0,1,1,1"}, "above zero"),
        ({"days": "1,1,1,1", "proportions": "1,1,1,1"}, "not both"),
        ({"proportions": "nan,1,1,1"}, "proportions"),
        ({"dates": "2024-03-09,2024-03-05,2024-03-10"}, "in order"),
        ({"since": "03/04/2024"}, "since"),
        ({"preset": "paper", "min_word_count": 3}, "fixes 'min_word_count'"),
        ({"preset": "paper", "window": 7}, "needs 28 days"),
        ({"windw": 7}, "'windw': unknown name"),
        ({"sources": "wire"}, "no source 'wire'; it has desk"),
        ({"split": "given"}, "no photo has a given split"),
    ],
)
def test_bad_settings_name_the_cause(month, settings, message):
    with pytest.raises(CutlineError, match=message):
        build(month, **settings)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([], {}, "holds no photos"),
        ([row(1), row(2)], {}, "has no date"),
        ([*daily_rows(3), row(99)], {}, r"at least 4 days.* come from 3.*1 no-date"),
        (daily_rows(6), {"preset": "paper"}, "needs 28 days.* cover 6"),
        (daily_rows(6), {"dates": "2024-03-03,2024-03-04,2024-04-01"}, "test is empty"),
        (daily_rows(6), {"dates": "2024-03-01,2024-03-04,2024-03-05"}, "train is empty"),
        (daily_rows(6), {"min_keyword_count": 99}, "every vocabulary is empty"),
        ([row(1, published=day(n)) for n in range(6)], {}, "come from 1.*5 duplicate"),
    ],
)
def test_too_little_data_says_what_is_missing(tmp_path, rows, settings, message):
    add(tmp_path, rows)
    with pytest.raises(TooLittleData, match=message):
        build(tmp_path, **settings)
    assert not (tmp_path / "releases").exists()


def test_missing_and_impossible_dates_are_counted(tmp_path):
    wrong = [datetime(year, 1, 1, tzinfo=UTC) for year in (1, 1970, 2936)]
    add(tmp_path, [*daily_rows(5), row(90), *(row(91 + n, published=when) for n, when in enumerate(wrong))])
    release = build(tmp_path)
    assert release.manifest.excluded == {"no-date": 1, "impossible-date": 3}
    assert len(release.photos) == 10


def test_days_are_in_utc(tmp_path):
    late = datetime.fromisoformat("2024-03-01T22:00:00-08:00")
    *_, sha256 = add(tmp_path, [*daily_rows(4), row(50, published=late)])
    assert build(tmp_path).photos.set_index("sha256").loc[sha256, "split"] == "dev"
