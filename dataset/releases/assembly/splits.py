"""Cutting whole days, or else photos at random, into train, dev, gap and test."""

from datetime import date

import numpy as np
import pandas as pd

from ....common.errors import CutlineError
from ..manifest import SPLITS
from ..settings import PAPER_PROPORTIONS, RANDOM_PROPORTIONS, BuildSettings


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


def split_starts(days: np.ndarray, last: np.datetime64, settings: BuildSettings) -> list[date]:
    """The first days of dev, gap and test. A split with no days starts when the next one does."""
    if settings.dates:
        starts = np.array(settings.dates, "datetime64[D]")
    elif settings.days:
        starts = last + 1 - np.cumsum(settings.days[:0:-1])[::-1]
    else:
        starts = _starts_by_proportion(days, np.array(settings.proportions or PAPER_PROPORTIONS))
    dev, gap, test = starts
    if not (days < dev).any():
        raise TooLittleData(f"train is empty: no usable photo is dated before {dev}")
    if dev < gap and not ((dev <= days) & (days < gap)).any():
        raise TooLittleData(f"dev is empty: no usable photo is dated from {dev} to {gap - 1}")
    if not (days >= test).any():
        raise TooLittleData(f"test is empty: no usable photo is dated {test} or later")
    return starts.tolist()


def split_of(days: np.ndarray, starts: list[date]) -> np.ndarray:
    """The name of the split in which each day lies."""
    return np.array(SPLITS)[np.searchsorted(np.array(starts, "datetime64[D]"), days, side="right")]


def random_split(hashes: np.ndarray, settings: BuildSettings) -> np.ndarray:
    """The name of each photo's split, dealt out in the order of their hashes. Train takes what is left."""
    shares = np.array(settings.proportions or RANDOM_PROPORTIONS)
    sizes = np.maximum((len(hashes) * shares / shares.sum()).round().astype(int), shares > 0)
    if (train := len(hashes) - sizes[1:].sum()) < 1:
        raise TooLittleData(f"{len(hashes)} usable photos leave none to train on")
    return np.repeat(SPLITS, [train, *sizes[1:]])[hashes.argsort().argsort()]


def _starts_by_proportion(days: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each split in turn takes the whole days that come nearest to its share of the photos that are left."""
    distinct, counts = np.unique(days, return_counts=True)
    if len(distinct) < (needed := np.count_nonzero(shares)):
        wanted = ", ".join(split for split, share in zip(SPLITS, shares, strict=True) if share)
        raise TooFewDays(
            f"a split in time needs photos from at least {needed} days ({wanted}), but the usable photos"
            f" come from {len(distinct)}; crawl on more days, or further back with 'crawl --since'"
        )
    starts, taken = [], 0
    for index, share in enumerate(shares[:-1]):
        if share:
            target = counts[taken:].sum() * share / shares[index:].sum()
            sizes = counts[taken : len(distinct) - np.count_nonzero(shares[index + 1 :])].cumsum()
            taken += 1 + int(np.abs(sizes - target).argmin())
        starts.append(taken)
    return distinct[starts]
