"""Keeping one day, one story or one publisher from taking over a split."""

from datetime import date

import numpy as np
import pandas as pd

from ..manifest import HELD_OUT, SPLITS
from ..settings import BuildSettings
from .selection import Selection
from .splits import TooLittleData, check_filled, days_of, intended_shares, split_of, split_starts

FLOOD = 5  # a flood has this many times the photos of a usual day,
FLOOD_SHARE = 0.1  # more than this share of all the other days' together,
MIN_FLOOD = 10  # and more than this many
MIN_CAP = 3  # photos that any story or publisher may have
PUBLISHER_SHARE = 0.5
MIN_LEFT = 1 / 3  # of a split, for the default cap on a publisher to apply
SOUND = 1 / 3  # of its intended share, which train and test must each have
MIN_JUDGED = 100  # photos. A smaller release is only a trial, and gets a note in place of a refusal


def thin_floods(selection: Selection) -> None:
    """Thin each day that has far more photos than is usual, taking from its largest sources first."""
    days = days_of(selection.rows)
    distinct, counts = np.unique(days, return_counts=True)
    for at in np.flatnonzero((counts > FLOOD_SHARE * (len(days) - counts)) & (counts < len(days))):
        others = np.delete(counts, at)
        usual = np.median(np.repeat(others, others))  # the day of a typical photo, so quiet days do not count
        if counts[at] > (limit := int(max(FLOOD * usual, FLOOD_SHARE * others.sum(), MIN_FLOOD))):
            rows = selection.rows.loc[days_of(selection.rows) == distinct[at]]
            rows = _varied_first(_varied_first(rows.sort_values("sha256"), "story"), "publisher")
            dropped = _varied_first(rows, "source").iloc[limit:]
            selection.exclude(selection.rows.index.isin(dropped.index), "flood")
            selection.notes.append(
                f"{distinct[at]} has {counts[at]:,} photos, where a usual day has {usual:,.0f}."
                f" It is thinned to {limit:,}, so that it does not distort the splits."
            )


def held_out_weights(rows: pd.DataFrame, settings: BuildSettings) -> np.ndarray:
    """About the chance that each row would stay, were it in dev or test."""
    is_new = (rows["why_old"] == "").to_numpy()
    cap = max(MIN_CAP, settings.max_story_share * intended_shares(settings)[-1] * len(rows))
    return is_new * np.minimum(1, cap / rows.groupby("story")["id"].transform("size").to_numpy())


def check_splits(selection: Selection, starts: list[date], settings: BuildSettings) -> None:
    """Refuse a train or a test split far below its share. Days that the user chose get only a note."""
    rows, days = selection.rows, days_of(selection.rows)
    check_filled(days, np.array(starts, "datetime64[D]"))
    if settings.dates or _is_sound(rows["split"].to_numpy(), settings):
        return
    distinct, counts = np.unique(days, return_counts=True)
    busiest = np.sort(np.argsort(-counts, kind="stable")[:2])
    sizes = ", ".join(f"{(rows['split'] == split).sum():,} {split}" for split in SPLITS)
    cause = (
        f"the split is lopsided, with {sizes} photos: {counts[busiest].sum() / len(rows):.0%} of them come"
        f" from {' and '.join(map(str, distinct[busiest]))}"
    )
    if len(rows) < MIN_JUDGED or (settings.days and not settings.preset):
        selection.notes.append(f"T{cause[1:]}.")
        return
    halves = BuildSettings(proportions=(1, 0, 0, 1))
    if settings.preset:
        advice = "choose 28 fuller days with --until, or leave out the preset"
    elif _is_sound(split_of(days, split_starts(days, days.max(), halves)), halves):
        advice = "add more days, or do without dev and gap: '--proportions 1,0,0,1'"
    else:
        advice = "add more days, or fix the days yourself with --dates"
    raise TooLittleData(f"{cause}; {advice}")


def cap_held_out(selection: Selection, settings: BuildSettings) -> None:
    """Cap what one story and one publisher take of dev and of test."""
    for split in HELD_OUT:
        rows = _varied_first(
            selection.rows.loc[selection.rows["split"] == split].sort_values("sha256"), "story"
        )
        caps = {
            "story": settings.max_story_share,
            "publisher": settings.max_publisher_share or PUBLISHER_SHARE,
        }
        if not settings.max_publisher_share and _within(
            rows, "publisher", PUBLISHER_SHARE
        ).sum() < MIN_LEFT * len(rows):
            del caps["publisher"]
        count = 0
        while count != (count := len(rows)):  # each cap makes the split smaller, and so lowers the other
            for column, share in caps.items():
                stays = _within(rows, column, share)
                selection.exclude(selection.rows.index.isin(rows.index[~stays]), f"{column}-cap")
                rows = rows.loc[stays]


def _within(rows: pd.DataFrame, column: str, share: float) -> np.ndarray:
    """Which rows stay if no value of `column` may have more than `share` of those that stay."""
    ranks = rows.groupby(column).cumcount().to_numpy()
    totals = np.bincount(ranks, minlength=1).cumsum()  # what stays under a cap of 1, 2 and so on
    if totals[0] * share < 1:  # too few to meet it, so each may have twice an equal part
        share = 2 / max(totals[0], 1)
    caps = np.arange(1, len(totals) + 1)
    return ranks < caps[caps <= share * totals + 1e-9].max(initial=MIN_CAP)


def _varied_first(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """The first row of each value of `column`, then the second of each, and so on."""
    return rows.take(np.argsort(rows.groupby(column).cumcount().to_numpy(), kind="stable"))


def _is_sound(splits: np.ndarray, settings: BuildSettings) -> bool:
    train, *_, test = intended_shares(settings)
    return bool((splits == "train").mean() >= SOUND * train and (splits == "test").mean() >= SOUND * test)
