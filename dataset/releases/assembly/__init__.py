"""From archive rows and settings to the content of a release, whatever the order of the rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import pandas as pd
import pyarrow as pa

from ...archive import ID_DIGITS
from ...archive.tallies import Tallies
from ...duplicates.grouping import Survey, file_problems, survey
from ...duplicates.index import signing_ahead
from ..content import Content
from ..manifest import SPLITS, FixedTerms, Kind, VocabularySummary
from ..settings import BuildSettings
from ..stories import find_stories
from . import balance, novelty
from . import selection as select
from .labelling import label, read_captions
from .selection import Selection
from .splits import TooFewDays, TooLittleData, days_of, period, random_split, split_of, split_starts


@dataclass(frozen=True)
class Assembly:
    content: Content
    selection: Selection  # its rows are the release's photos
    kind: Kind
    starts: list[date]  # the first days of dev, gap and test, in a split by time
    copies: pd.DataFrame  # the rows that repeat an earlier photo, with its first_id and first_split
    vocabularies: dict[str, VocabularySummary]


def assemble(
    tallies: Tallies, settings: BuildSettings, fixed: Mapping[str, FixedTerms], today: date
) -> Assembly:
    """Choose, split and label the photos among the archive's rows, as of the day `today`."""
    selection, starts = _everything(tallies), []
    try:
        select.choose_sources(selection, settings.sources)
        kind = select.kind_of_split(selection.rows, settings)
        if kind == "time":
            starts, copies, analyses = _by_time(tallies, selection, settings, today)
        else:
            copies, analyses = (_at_random if kind == "random" else _as_given)(tallies, selection, settings)
        selection.rows = _in_order_of_splits(selection.rows)
        content, vocabularies = label(selection, analyses, settings, fixed)
    except TooLittleData as error:
        account = f" (left out of {len(tallies):,} rows: {selection.account()})" if selection.excluded else ""
        lacks_dates = isinstance(error, TooFewDays) or 2 * selection.excluded["no-date"] > len(tallies)
        hint = ". To tag photos, dates are not needed: use 'build --split random'" if lacks_dates else ""
        raise TooLittleData(f"{error}{account}{hint}") from None
    return Assembly(content, selection, kind, starts, copies, vocabularies)


def assemble_unsplit(tallies: Tallies, settings: BuildSettings, fixed: Mapping[str, FixedTerms]) -> Content:
    """Choose and label the photos as `assemble` does, but put them all in train, whatever their dates."""
    selection = _everything(tallies)
    select.choose_sources(selection, settings.sources)
    select.read_permitted(tallies, selection, settings)
    _, analyses, _ = _first_appearances(tallies, selection, settings)
    selection.rows = selection.rows.assign(split="train")
    return label(selection, analyses, settings, fixed)[0]


def _everything(tallies: Tallies) -> Selection:
    if not len(tallies):
        raise TooLittleData("the archive holds no photos yet; run 'cutline crawl' or 'cutline import'")
    return Selection(tallies.samples())


def _by_time(
    tallies: Tallies, selection: Selection, settings: BuildSettings, today: date
) -> tuple[list[date], pd.DataFrame, pa.Table | None]:
    selection.exclude(selection.rows["published"].isna(), "no-date")
    selection.exclude(novelty.has_impossible_date(tallies, selection.rows, today), "impossible-date")
    days = days_of(selection.rows)
    first, last = period(days, settings)
    selection.exclude((days < first) | (days > last), "outside-period")
    select.read_permitted(tallies, selection, settings)
    split_starts(days_of(selection.rows), last, settings)  # to fail before the long work, if it must

    rows, analyses, seen = _first_appearances(tallies, selection, settings, with_age=True)
    earlier = novelty.earlier_appearances(tallies, rows, seen.groups, today)
    novelty.exclude_seen_before(selection, earlier, first)
    if settings.thin_floods:
        balance.thin_floods(selection)
    kept = selection.rows
    starts = split_starts(days_of(kept), last, settings, balance.held_out_weights(kept, settings))
    selection.rows = kept.assign(split=split_of(days_of(kept), starts))
    novelty.keep_held_out_new(selection, earlier, starts)
    balance.check_splits(selection, starts, settings)
    balance.cap_held_out(selection, settings)

    # A photo that is out for having been seen before repeats that sighting, which lies in no split.
    rows = rows.assign(split=split_of(days_of(rows), starts))
    firsts = rows.drop_duplicates("group")
    repeats = firsts.loc[firsts.index.isin(selection.left_out_as("duplicate", "near-duplicate"))]
    before = earlier.loc[repeats["group"]].reset_index()
    before = before.assign(id=before["sha256"].str[:ID_DIGITS], split="")
    return starts, _copies(rows, before), analyses


def _at_random(
    tallies: Tallies, selection: Selection, settings: BuildSettings
) -> tuple[pd.DataFrame, pa.Table | None]:
    select.read_permitted(tallies, selection, settings)
    rows, analyses, _ = _first_appearances(tallies, selection, settings)
    kept = selection.rows = selection.rows.assign(split=random_split(selection.rows, settings))
    selection.notes.append(
        "Photos of one story may lie on both sides of a random split, which flatters every model."
    )
    return _copies(rows.assign(split=rows["group"].map(kept.set_index("group")["split"]))), analyses


def _first_appearances(
    tallies: Tallies, selection: Selection, settings: BuildSettings, *, with_age: bool = False
) -> tuple[pd.DataFrame, pa.Table | None, Survey]:
    """Keep each usable photo once. Returns the usable rows, copies included, and what was found out.

    `with_age` adds the column why_old.
    """
    workspace, problems = tallies.archive.workspace, dict[str, str]()

    def check_files() -> None:
        problems.update(file_problems(workspace, selection.rows["sha256"].unique().tolist()))
        if with_age:
            selection.rows = selection.rows.assign(why_old=novelty.why_old(tallies, selection.rows))

    with signing_ahead(workspace, tallies.files):
        analyses = read_captions(workspace, selection, settings, meanwhile=check_files)
        selection.exclude(~selection.rows["in_language"], "other-language")
        rows = selection.rows
        selection.exclude((rows["clean_caption"] == "") & (rows["keywords"].map(len) == 0), "no-caption")
        selection.rows = select.in_order_of_appearance(selection.rows)
    seen = _group_photos(tallies, selection, problems)
    if not settings.keep_graphics:
        selection.exclude(selection.rows["sha256"].isin(seen.graphics), "not-a-photograph")

    rows = selection.rows.assign(id=select.photo_ids(selection.rows))
    selection.rows = rows = rows.assign(story=find_stories(rows, rows["group"], settings.language))
    selection.exclude(selection.rows.duplicated("sha256"), "duplicate")
    selection.exclude(selection.rows.duplicated("group"), "near-duplicate")
    return rows, analyses, seen


def _as_given(
    tallies: Tallies, selection: Selection, settings: BuildSettings
) -> tuple[pd.DataFrame, pa.Table | None]:
    selection.exclude(~selection.rows["split"].isin(SPLITS), "no-split")
    select.read_permitted(tallies, selection, settings)
    select.check_given(selection)
    rows = select.in_order_of_appearance(selection.rows)
    selection.rows = rows.assign(id=select.row_ids(rows))
    selection.exclude(selection.rows.duplicated("id"), "duplicate")
    analyses = read_captions(tallies.archive.workspace, selection, settings)
    _group_photos(tallies, selection)

    rows = selection.rows
    selection.rows = rows.assign(story=find_stories(rows, rows["group"], settings.language))
    for split in ("train", "test"):
        if not (rows["split"] == split).any():
            raise TooLittleData(f"the given split has no {split} photos")
    copies = _copies(_in_order_of_splits(rows))
    lost = len(selection.left_out_as("missing-file", "damaged-photo", "opted-out", "other-signal"))
    notes = {
        "The given split is not whole: {:,} of its photos are missing, damaged or not to be used.": lost,
        "Captions in another language, which give their photos no words: {:,}.": (~rows["in_language"]).sum(),
        "Photos that repeat a photo of another split, and stay because the split is given: {:,}.": (
            copies["split"] != copies["first_split"]
        ).sum(),
    }
    selection.notes += [note.format(count) for note, count in notes.items() if count]
    if settings.window:
        selection.notes.append("The window does not apply to a given split.")
    return copies, analyses


def _in_order_of_splits(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("split", key=lambda splits: splits.map(SPLITS.index), kind="stable")


def _group_photos(tallies: Tallies, selection: Selection, problems: dict[str, str] | None = None) -> Survey:
    """Leave out the rows whose file is unusable, and add the column group, which copies of a photo share."""
    wanted = selection.rows["sha256"].unique().tolist()
    seen = survey(tallies.archive.workspace, wanted, tallies.files, problems)
    for reason in sorted(set(seen.problems.values())):
        selection.exclude(selection.rows["sha256"].map(seen.problems) == reason, reason)
    selection.rows = selection.rows.assign(
        group=[seen.groups[one] for one in selection.rows["sha256"].tolist()]
    )
    return seen


def _copies(rows: pd.DataFrame, before: pd.DataFrame | None = None) -> pd.DataFrame:
    """The rows that repeat the first of their group, which may be one of the sightings `before`."""
    known = pd.concat([before, rows.loc[:, ["id", "sha256", "split", "group"]]], ignore_index=True)
    firsts = known.groupby("group")[["id", "split"]].transform("first").add_prefix("first_")
    found = firsts.assign(identical=known.duplicated("sha256"), is_copy=known.duplicated("group"))
    rows = rows.join(found.iloc[len(known) - len(rows) :].set_axis(rows.index))
    return rows.loc[rows["is_copy"]]
