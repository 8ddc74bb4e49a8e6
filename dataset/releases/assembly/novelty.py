"""When each photo first appeared, and which are new enough for dev and test."""

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from ...archive.captures import capture_dates
from ...archive.tallies import Tallies
from ...captions import is_dated_before, is_file_photo
from ...urls.dates import is_date_doubtful
from ..manifest import HELD_OUT, SPLITS
from ..stories import page_numbers
from .selection import Selection
from .splits import days_of

FIRST_PHOTOGRAPH = pd.Timestamp("1826-01-01", tz="UTC")
UNIX_EPOCH = pd.Timestamp(0, tz="UTC")  # what software writes when it has no date
TIME_ZONE_SLACK = pd.Timedelta(days=1)
MAX_AGE = pd.Timedelta(days=30)  # between the capture of a new photo and its publication
SIGNS_OF_AGE = ("file-photo", "old-capture", "doubtful-date")


def has_impossible_date(tallies: Tallies, rows: pd.DataFrame, today: date) -> np.ndarray:
    """Whether each row is dated before photography, at the Unix epoch, or after it was archived."""
    published, archived = rows["published"], rows["first_seen"]
    is_future = days_of(rows) > np.datetime64(today) + 1  # as after a run whose clock was ahead
    is_early = (published - archived > TIME_ZONE_SLACK).to_numpy() & ~is_future
    if is_early.any():
        # A row that is stamped before an older row was archived under a clock that was behind.
        days = pd.Series(tallies.first_rows_by_day()).sort_values()
        days = days[days.index <= today.isoformat()]
        reached = np.maximum.accumulate(np.array([date.min, *days.index], "datetime64[D]"))
        stamped = archived.dt.tz_convert(None).to_numpy().astype("datetime64[D]")
        is_early &= stamped >= reached[np.searchsorted(days.to_numpy(), rows["row"].to_numpy())]
    return ((published < FIRST_PHOTOGRAPH) | (published == UNIX_EPOCH)).to_numpy() | is_future | is_early


def earlier_appearances(
    tallies: Tallies, rows: pd.DataFrame, groups: Mapping[str, int], today: date
) -> pd.DataFrame:
    """By group, the `sha256` and `published` of its earliest sighting in the archive that is not in `rows`.

    A sighting without a date to trust dates from when it was archived.
    """
    others = tallies.other_sightings(list(groups), rows["row"].tolist())
    is_dated = others["published"].notna() & ~others["is_restated"]
    is_dated &= ~has_impossible_date(tallies, others, today)
    archived = others["first_seen"] if is_dated.all() else _archived_by(tallies, others)
    others = others.assign(
        published=others["published"].where(is_dated, archived),
        group=np.array([groups[sha256] for sha256 in others["sha256"].tolist()], int),
    )
    earliest = others.sort_values(["published", "sha256"]).drop_duplicates("group")
    return earliest.set_index("group").loc[:, ["sha256", "published"]]


def _archived_by(tallies: Tallies, rows: pd.DataFrame) -> "pd.Series":
    """When each row was archived. One that a clock stamped ahead dates from the last right day before it."""
    first_rows = pd.Series(tallies.first_rows_by_day()).sort_values()
    days = np.array([FIRST_PHOTOGRAPH.date(), *first_rows.index, date.max], "datetime64[D]")
    earliest_from = np.minimum.accumulate(days[::-1])[::-1]
    last_right = np.maximum.accumulate(np.where(days == earliest_from, days, days[0]))
    places = np.searchsorted(first_rows.to_numpy(), rows["row"].to_numpy(), "right")
    stamps = rows["first_seen"].dt.tz_convert(None).to_numpy()
    times = np.where(stamps <= earliest_from[places + 1], stamps, last_right[places])
    return pd.Series(pd.DatetimeIndex(times, tz="UTC"), rows.index)


def exclude_seen_before(
    selection: Selection, earlier: pd.DataFrame, day: "np.datetime64 | np.ndarray"
) -> None:
    """Leave out the rows whose photo appeared before a day, which is one for all rows or one for each."""
    rows = selection.rows
    seen = earlier.reindex(rows["group"])
    is_old, is_identical = days_of(seen) < day, seen["sha256"].to_numpy() == rows["sha256"].to_numpy()
    selection.exclude(is_old & is_identical, "duplicate")
    selection.exclude(is_old[~(is_old & is_identical)], "near-duplicate")


def why_old(tallies: Tallies, rows: pd.DataFrame) -> np.ndarray:
    """For each row, the first of `SIGNS_OF_AGE` that its caption, its file or its page shows, else ''."""
    said = zip(rows["caption"].tolist(), rows["credit"].tolist(), strict=True)
    is_file = np.array([is_file_photo(caption) or is_file_photo(credit) for caption, credit in said])
    captured = capture_dates(tallies.archive, hashes := rows["sha256"].tolist())
    days = np.array([captured[one].date() if one in captured else None for one in hashes], "datetime64[D]")
    earliest = days_of(rows) - np.timedelta64(MAX_AGE.days, "D")
    dated = zip(rows["caption"].tolist(), earliest.tolist(), is_file.tolist(), strict=True)
    is_dated_old = [
        bool(day) and not known and is_dated_before(caption, day) for caption, day, known in dated
    ]
    pages = zip(rows["page_url"].tolist(), rows["published"], rows["published_source"].tolist(), strict=True)
    is_doubtful = np.array(
        [is_date_doubtful(url, time, found_in, MAX_AGE) for url, time, found_in in pages], bool
    )
    return np.select(
        [is_file, (days < earliest) | np.array(is_dated_old, bool), is_doubtful], SIGNS_OF_AGE, ""
    )


def keep_held_out_new(selection: Selection, earlier: pd.DataFrame, starts: list[date]) -> None:
    """Leave out of dev and test what is older than the split, and keep each page to its first split."""
    first_days = dict(zip(SPLITS[1:], starts, strict=True))
    days = [first_days[split] if split in HELD_OUT else None for split in selection.rows["split"].tolist()]
    exclude_seen_before(selection, earlier, np.array(days, "datetime64[D]"))
    for reason in SIGNS_OF_AGE:
        rows = selection.rows
        selection.exclude(rows["split"].isin(HELD_OUT) & (rows["why_old"] == reason), reason)
    rows = selection.rows
    is_later = rows["split"] != rows.groupby(page_numbers(rows))["split"].transform("first")
    selection.exclude(is_later, "page-in-earlier-split")
