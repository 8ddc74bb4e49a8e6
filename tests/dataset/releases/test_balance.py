import numpy as np
import pandas as pd
import pytest

from cutline.dataset.releases import BuildSettings, TooLittleData, build
from cutline.dataset.releases.assembly import balance
from cutline.dataset.releases.assembly.selection import Selection
from cutline.dataset.releases.assembly.splits import days_of, split_of, split_starts
from tests.dataset.releases.archives import add, daily_rows, day, row


def selection_of(counts, **columns):
    """Rows that need no files: `counts` photos a day, each its own story."""
    names = [f"{n:06}" for n in range(sum(counts))]
    times = [day(int(n)) for n in np.repeat(np.arange(len(counts)), counts)]
    same = {"publisher": "desk", "source": "desk", "split": "test", "group_size": 1}
    return Selection(pd.DataFrame({"sha256": names, "story": names, "published": times} | same | columns))


def capped(column, sizes, **settings):
    selection = selection_of([sum(sizes)], **{column: np.repeat(np.arange(len(sizes)), sizes)})
    balance.cap_held_out(selection, BuildSettings(**settings))
    return selection.rows[column].value_counts().tolist()


@pytest.mark.parametrize(
    ("column", "sizes", "settings", "expected"),
    [
        ("story", [126] + [1] * 90, {}, [10] + [1] * 90),
        ("story", [126] + [1] * 90, {"max_story_share": 1}, [126] + [1] * 90),
        ("story", [9, 1, 1, 1, 1], {}, [3, 1, 1, 1, 1]),
        ("story", [40], {}, [40]),
        ("publisher", [70, 20, 10], {}, [30, 20, 10]),
        ("publisher", [97, 2, 1], {}, [97, 2, 1]),  # one paper, and a few strays
        ("publisher", [97, 2, 2], {"max_publisher_share": 0.6}, [6, 2, 2]),
    ],
)
def test_caps(column, sizes, settings, expected):
    assert capped(column, sizes, **settings) == expected


def test_a_flood_is_thinned_at_the_cost_of_its_source():
    sources = ["relaunch" if 44 <= n < 444 else "desk" for n in range(512)]
    selection = selection_of([4] * 10 + [404] + [4] * 17, source=sources)
    balance.thin_floods(selection)
    assert selection.rows["source"].value_counts().to_dict() == {"desk": 112, "relaunch": 16}
    assert "2024-03-11 has 404 photos" in selection.notes[0]


@pytest.mark.parametrize("counts", [[1] * 30 + [500] * 4, [20, 60] * 14, [1, 1, 9, 1]])
def test_a_first_crawl_and_a_busy_day_are_no_flood(counts):
    balance.thin_floods(selection := selection_of(counts))
    assert not selection.excluded


def checked(counts, **settings):
    selection, settings = selection_of(counts), BuildSettings(**settings)
    days = days_of(selection.rows)
    starts = split_starts(days, days.max(), settings)
    selection.rows["split"] = split_of(days, starts)
    balance.check_splits(selection, starts, settings)
    return selection.rows["split"].value_counts().to_dict(), selection.notes


def test_two_busy_days_are_refused_with_advice_that_works():
    counts = [3, 23, 1163, 482, 4]
    with pytest.raises(TooLittleData, match=r"98% of them come from 2024-03-03 and 2024-03-04.*1,0,0,1"):
        checked(counts)
    assert checked(counts, proportions=(1, 0, 0, 1)) == ({"train": 1189, "test": 486}, [])
    assert "lopsided" in checked(counts, days=(2, 1, 1, 1))[1][0]


def test_a_busy_day_goes_where_it_does_least_harm():
    assert checked([10, 10, 10, 100, 5, 10, 50, 50])[0] == {"train": 130, "dev": 5, "gap": 10, "test": 100}


def test_the_preset_names_its_own_trouble(tmp_path):
    with pytest.raises(TooLittleData, match=r"lopsided.*leave out the preset"):
        checked([20] * 17 + [1] * 11, preset="paper")
    add(tmp_path, [*daily_rows(6), row(90, published=day(-300)), row(91)])
    with pytest.raises(TooLittleData, match=r"train is empty.*--until, or leave out the preset[^.]*$"):
        build(tmp_path, preset="paper")


def test_the_card_tells_of_stories_publishers_and_rare_queries(tmp_path):
    gallery = [row(100 + n, published=day(7), page_url="https://www.big.example/a") for n in range(9)]
    add(tmp_path, daily_rows(8, each=3) + gallery)
    release = build(tmp_path, days=(4, 1, 1, 2), max_publisher_share=1)
    assert release.manifest.excluded == {"story-cap": 6}
    assert set(release.photos["publisher"]) == {"desk", "big.example"}
    card = release.file("README.md").read_text()
    assert "| test | 7 | 3 (33%) | 2 | desk | 6 (67%) |" in card
    assert "| keywords | 4 | 1 | 12 | 9 | 4 | 3 |" in card
