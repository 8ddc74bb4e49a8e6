import numpy as np
import pandas as pd

from cutline.dataset.releases.stories import find_stories
from tests.dataset.releases.archives import day

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprstvz" for b in "aeiou" for c in ("ck", "mp", "nt", "sh", "x")]


def stories(*rows, background=None):
    """The story of each (day, caption, other fields), among ten photos a day with unrelated captions."""
    chance = np.random.default_rng(0)
    background = background or (lambda _: "A " + " ".join(chance.choice(WORDS, 8)) + " in the town.")
    others = [(n // 10, background(n), {}) for n in range(400)]
    plain = {"page_url": "", "publisher": "wire"}
    table = pd.DataFrame(
        plain | {"id": str(n), "group": n, "published": day(number), "clean_caption": caption} | fields
        for n, (number, caption, fields) in enumerate([*rows, *others])
    ).sort_values("published", kind="stable")
    found = pd.Series(find_stories(table, table["group"], "en"), table.index).sort_index()
    assert found[len(rows) :].nunique() >= 390
    return pd.factorize(found[: len(rows)])[0].tolist()


def test_like_captions_are_one_story_only_when_near_in_time():
    first = "Rescuers search the wreck of the ferry Aurora off Bergen."
    second = "The wreck of the Aurora, a ferry, is towed to Bergen."
    assert stories((5, first, {}), (7, second, {}), (30, first, {}), (5, "A choir sings.", {})) == [
        0,
        0,
        1,
        2,
    ]


def test_a_page_joins_its_photos_and_a_recent_copy_joins_two_pages():
    said = [(5, "a", -1), (5, "a", -2), (6, "b", -1), (6, "b", -3), (30, "c", -1)]
    assert stories(*((n, "", {"page_url": page, "group": group}) for n, page, group in said)) == [
        0,
        0,
        0,
        0,
        1,
    ]


def test_a_package_is_one_story_although_its_captions_differ():
    own = {"publisher": "local"}
    package = [(10 + n // 4, f"{' '.join(WORDS[9 * n : 9 * n + 9])} in Havana", own) for n in range(24)]
    assert stories(*package, (12, "A choir sings.", own)) == [0] * 24 + [1]


def test_dates_and_stock_phrases_join_nothing():
    chance = np.random.default_rng(0)

    def dated(n):
        return f"{' '.join(chance.choice(WORDS, 12))} on {day(n // 10):%A, %B %d, %Y}."

    def stock(_):
        return "A {} stands near the {} beside a {}.".format(*chance.choice(WORDS[:12], 3, replace=False))

    def phrased(_):
        phrases = (WORDS[5 * n : 5 * n + 5] for n in chance.choice(12, 2, replace=False))
        return ". ".join(map(" ".join, phrases))

    assert stories(background=dated) == stories(background=stock) == stories(background=phrased) == []


def test_the_press_photos_have_their_package(shared):
    rows = (
        pd.read_csv(shared / "press-photos/manifest.csv").dropna(subset="published").sort_values("published")
    )
    rows = rows.assign(id=rows["image"], page_url="", publisher=rows["source"], clean_caption=rows["caption"])
    rows["published"] = pd.to_datetime(rows["published"], utc=True)
    rows["story"] = find_stories(rows, rows["id"], "en")
    largest = rows[rows["story"] == rows["story"].mode()[0]]
    assert len(largest) >= 110 and largest["publisher"].nunique() == 1
    assert rows["story"].nunique() > 400
