"""Cutting whole days, or else photos at random, into train, dev, gap and test."""

from datetime import date

import numpy as np
import pandas as pd

from ....common.errors import CutlineError
from ..manifest import SPLITS
from ..settings import PAPER_PROPORTIONS, RANDOM_PROPORTIONS, BuildSettings
from ..stories import page_numbers


class TooLittleData(CutlineError):
    """The archive does not yet hold enough for a release. The message says what is missing."""


class TooFewDays(TooLittleData):
    """There may be photos enough, but not for a split in time."""


def days_of(photos: pd.DataFrame) -> np.ndarray:
    """The day in UTC on which each photo was published, as datetime64[D]."""
    return photos["published"].dt.tz_convert(None).to_numpy().astype("datetime64[D]")


def period(days: np.ndarray, settings: BuildSettings) -> tuple[np.datetime64, np.datetime64]:
    """The first and the last day that the settings allow, given the days of all dated photos."""
    last = np.datetime64(settings.until) if settings.until else days.max()
    first = np.datetime64(settings.since) if settings.since else days.min()
    if settings.days:
        needed, covered = sum(settings.days), int((last - max(first, days.min())).astype(int)) + 1
        if covered < needed:
            raise TooLittleData(
                f"the split needs {needed} days, but the photos up to {last} cover {max(covered, 0)}"
            )
        return last - (needed - 1), last
    return (max(first, last - (settings.window - 1)) if settings.window else first), last


def split_starts(
    days: np.ndarray, last: np.datetime64, settings: BuildSettings, weights: np.ndarray | None = None
) -> list[date]:
    """The first days of dev, gap and test. A split with no days starts when the next one does.

    `weights` say how much each photo would count in dev or test, which leave some out.
    """
    if settings.dates:
        starts = np.array(settings.dates, "datetime64[D]")
    elif settings.days:
        starts = last + 1 - np.cumsum(settings.days[:0:-1])[::-1]
        if not (days < starts[0]).any():
            raise TooLittleData(
                f"train is empty: it takes the {settings.days[0]} days before {starts[0]}, and no usable"
                f" photo is dated then; choose {sum(settings.days)} fuller days with --until, or leave out"
                f" {'the preset' if settings.preset else '--days'}"
            )
    else:
        starts = _best_starts(days, intended_shares(settings), weights)
    check_filled(days, starts)
    return starts.tolist()


def check_filled(days: np.ndarray, starts: np.ndarray) -> None:
    """Raise if train or test has no photo, or if dev has days and no photo."""
    dev, gap, test = starts
    if not (days < dev).any():
        raise TooLittleData(f"train is empty: no usable photo is dated before {dev}")
    if dev < gap and not ((dev <= days) & (days < gap)).any():
        raise TooLittleData(f"dev is empty: no usable photo is dated from {dev} to {gap - 1}")
    if not (days >= test).any():
        raise TooLittleData(f"test is empty: no usable photo is dated {test} or later")


def intended_shares(settings: BuildSettings) -> np.ndarray:
    """The shares of train, dev, gap and test in a split by time, which sum to 1."""
    shares = np.array(settings.days or settings.proportions or PAPER_PROPORTIONS, float)
    return shares / shares.sum()


def split_of(days: np.ndarray, starts: list[date]) -> np.ndarray:
    """The name of the split in which each day lies."""
    return np.array(SPLITS)[np.searchsorted(np.array(starts, "datetime64[D]"), days, side="right")]


def random_split(rows: pd.DataFrame, settings: BuildSettings) -> np.ndarray:
    """Each photo's split. Whole pages are dealt out by their hashes, and train takes what is left."""
    shares = np.array(settings.proportions or RANDOM_PROPORTIONS)
    room = np.maximum((len(rows) * shares / shares.sum()).round().astype(int), shares > 0).tolist()
    if len(rows) <= sum(room[1:]):
        raise TooLittleData(f"{len(rows)} usable photos leave none to train on")
    _, page_of, sizes = np.unique(
        rows["sha256"].groupby(page_numbers(rows)).transform("min"), return_inverse=True, return_counts=True
    )
    places = np.zeros(len(sizes), int)
    for page, size in reversed(list(enumerate(sizes.tolist()))):
        places[page] = place = next((split for split in (3, 2, 1) if size <= room[split]), 0)
        room[place] -= size
    if 3 not in places:
        raise TooLittleData(f"test has room for {room[3]:,} photos, but every page has more, and stays whole")
    return np.array(SPLITS)[places[page_of]]


def _best_starts(days: np.ndarray, shares: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The whole days that bring the four splits nearest to their shares, each weighing as its share."""
    distinct, day_of = np.unique(days, return_inverse=True)
    if len(distinct) < (needed := np.count_nonzero(shares)):
        wanted = ", ".join(split for split, share in zip(SPLITS, shares, strict=True) if share)
        raise TooFewDays(
            f"a split in time needs photos from at least {needed} days ({wanted}), but the usable photos"
            f" come from {len(distinct)}; crawl on more days, or further back with 'crawl --since'"
        )
    before, held = (np.r_[0, np.bincount(day_of, counted).cumsum()] for counted in (None, weights))

    def ends(start: np.ndarray, split: int) -> np.ndarray:
        """The two ends that come nearest to the split's part of what is left."""
        if not shares[split]:
            return np.array([start, start])
        part = (held[-1] - held[start]) * shares[split] / shares[split:].sum()
        latest = len(distinct) - np.count_nonzero(shares[split + 1 :])
        end = np.searchsorted(held, held[start] + part)
        return np.clip([end - 1, end], start + 1, latest)

    dev = np.arange(1, len(distinct) - needed + 2)  # every end of train is tried
    gap = ends(dev, 1)
    dev, gap, test = (each.ravel() for each in np.broadcast_arrays(dev, gap, ends(gap, 2)))
    sizes = np.array([before[dev], held[gap] - held[dev], before[test] - before[gap], held[-1] - held[test]])
    errors = np.log((sizes / sizes.sum(axis=0) + 1e-30) / (shares[:, None] + 1e-30)) ** 2
    best = (shares @ errors).round(9).argmin()
    return distinct[[dev[best], gap[best], test[best]]]
