"""Which rows of the archive a release is made from, and the reason for each that is left out."""

import itertools
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from ....common.errors import CutlineError
from ...archive import ID_DIGITS
from ...archive.signals import PERMISSION, reserved, signals_at
from ...archive.tallies import Tallies
from ..manifest import Kind
from ..privacy import public_source, publishing_hosts, shareable, short_hash
from ..settings import CUTS, BuildSettings
from .splits import TooLittleData

REASONS = {
    "other-source": "its source is not among those chosen",
    "no-split": "the split is given, but not for this row",
    "no-date": "it has no date",
    "impossible-date": "it is dated before photography, at the Unix epoch, or later than is possible",
    "outside-period": "it is dated outside the days chosen",
    "opted-out": "its publisher has reserved its rights",
    "other-signal": "its publisher turns other robots away, or declares a licence",
    "no-caption": "it has no keywords, and no caption once credits and notes are removed",
    "other-language": "its caption is in another language",
    "missing-file": "its file is not in the archive",
    "damaged-photo": "its file no longer matches its hash, or cannot be decoded",
    "not-a-photograph": "it is a chart, a screenshot or a logo",
    "duplicate": "the same bytes appeared earlier",
    "near-duplicate": "it is an altered copy of a photo that appeared earlier",
    "flood": "its day has far more photos than is usual",
    "file-photo": "it would be in dev or test, but its caption calls it a file photo",
    "old-capture": "it would be in dev or test, but was taken over 30 days before it was published",
    "doubtful-date": "it would be in dev or test, but its date is a guess, or its address is far older",
    "page-in-earlier-split": "its page has a photo in an earlier split",
    "story-cap": "its story has its full share of dev or test",
    "publisher-cap": "its publisher has its full share of dev or test",
}
# Rows left out for these are counted but not listed, so that a release does not grow with the archive.
OUT_OF_SCOPE = ("other-source", "outside-period")

STRAY_FILES = 5  # a manifest may list this many files, or one in 20, in two splits: that is a leak to audit
FILE = ["sha256", "file_name", "image_url"]


class Selection:
    """The rows that are still in, and an account of the rest. Each row counts as its `group_size`."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows
        self.excluded: Counter[str] = Counter()
        self._listed = [rows.iloc[:0].assign(reason="")]
        self.notes: list[str] = []

    def exclude(self, which: "pd.Series | np.ndarray", reason: str) -> None:
        which = np.asarray(which, bool)
        if count := int(self.rows["group_size"][which].sum()):
            self.excluded[reason] += count
            if reason not in OUT_OF_SCOPE:
                self._listed.append(self.rows.loc[which].assign(reason=reason))
            self.rows = self.rows.loc[~which]
        if self.rows.empty:
            raise TooLittleData(f"no photo is left: the last {count:,} are out because {REASONS[reason]}")

    def left_out_as(self, *reasons: str) -> pd.Index:
        """The index of the rows that are out for these reasons."""
        listed = pd.concat(part["reason"] for part in self._listed)
        return listed.index[listed.isin(reasons)]

    def excluded_rows(self) -> pd.DataFrame:
        return pd.concat(self._listed).sort_values(["reason", "published", *FILE, "page_url"])

    def account(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.excluded.most_common())


def choose_sources(selection: Selection, wanted: Iterable[str]) -> None:
    """Keep the sources with these names, or else these file names or hosts."""
    present = sorted(selection.rows["source"].unique())
    chosen = []
    for name in wanted:
        matches = [name] if name in present else [source for source in present if name in _aliases(source)]
        if not matches:
            raise CutlineError(f"the archive has no source '{name}'; it has {_some(present)}")
        chosen += matches
    if chosen:
        selection.exclude(~selection.rows["source"].isin(chosen), "other-source")


def kind_of_split(rows: pd.DataFrame, settings: BuildSettings) -> Kind:
    """How to split. Where by time or as given could both be meant, the user must say."""
    if settings.split in ("time", "random"):
        return settings.split
    given = sorted(set(rows["source"][rows["split"] != ""]))
    if not given:
        if settings.split == "given":
            raise CutlineError("no photo has a given split; import a manifest with a 'split' column")
        return "time"
    dated = sorted(set(rows["source"][rows["published"].notna()]) - set(given))
    if dated and settings.split == "auto":
        raise CutlineError(
            f"the archive mixes a given split ({_some(given)}) with dated photos ({_some(dated)});"
            " choose with '--split given', '--split time' or '--source NAME'"
        )
    if temporal := [name for name in ("preset", *CUTS, "since", "until") if getattr(settings, name)]:
        raise CutlineError(
            f"'{temporal[0]}' is for a split in time, but {_some(given)} gives its own split;"
            " leave it out, or add '--split time'"
        )
    return "given"


def read_permitted(tallies: Tallies, selection: Selection, settings: BuildSettings) -> None:
    """Read all the rows that the samples stand for, and leave out the publishers that are not to be used."""
    rows = tallies.rows_like(selection.rows)
    selection.rows = rows.assign(publisher=rows["publisher"].mask(rows["publisher"] == "", rows["source"]))
    selection.exclude(reserved(tallies.archive, rows, tallies.cutoff), "opted-out")
    if settings.honour_all_signals:
        signalling = [
            host
            for host, signals in signals_at(tallies.archive, tallies.cutoff).items()
            if any(not one.binding for one in signals) and all(one.name != PERMISSION for one in signals)
        ]
        selection.exclude(publishing_hosts(selection.rows).isin(signalling), "other-signal")


def check_given(selection: Selection) -> None:
    """Raise unless the rows are of one given split. Two accounts of the same files are never blended."""
    rows = selection.rows.assign(keywords=selection.rows["keywords"].map(json.dumps))
    rows = rows.loc[:, ["source", *FILE, "split", "caption", "keywords"]]
    sources = {str(source): part.drop(columns="source") for source, part in rows.groupby("source")}
    files = {source: set(part["sha256"].tolist()) for source, part in sources.items()}
    for one, other in itertools.combinations(sources, 2):
        # A few shared photos are a leak between the parts of one set, such as train.csv and test.csv.
        same_photos = 2 * len(files[one] & files[other]) > min(len(files[one]), len(files[other]))
        if same_photos and not pd.concat([sources[one], sources[other]]).duplicated(keep=False).all():
            raise CutlineError(f"{one} and {other} give splits of the same photos; choose one with --source")

    # An archive of format 1 kept the old rows of a manifest that was edited and imported again.
    rows = rows.drop_duplicates([*FILE, "split", "caption", "keywords"])
    places = rows.drop_duplicates([*FILE, "split"])
    relabelled, moved = (
        rows.loc[rows.duplicated([*FILE, "split", "caption"])],
        places.loc[places.duplicated(FILE)],
    )
    if len(relabelled) or len(moved) > max(STRAY_FILES, len(places) // 20):
        row = (relabelled if len(relabelled) else moved).iloc[0]
        problem = (
            "with different keywords" if len(relabelled) else f"in two splits, like {len(moved) - 1:,} others"
        )
        raise CutlineError(
            f"{row['source']} lists {row['file_name'] or row['image_url']} {problem}; if it was edited and"
            " imported again, import it under a new file name, and choose that with --source"
        )
    if repeats := len(rows) - len(places):
        selection.notes.append(f"Rows that give a file a further caption, each kept as a photo: {repeats:,}.")


def in_order_of_appearance(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows by time. Ties go to the larger photo, and then by content, never by arrival."""
    keys = rows.assign(smaller=-rows["width"] * rows["height"], words=rows["keywords"].map(";".join))
    content = ["sha256", "caption", "words", "credit", "page_url", "image_url", "file_name"]
    return rows.loc[keys.sort_values(["published", "smaller", *content]).index]


def photo_ids(rows: pd.DataFrame) -> "pd.Series":
    """The start of the file's hash, which is the same in every release and workspace."""
    return rows["sha256"].str[:ID_DIGITS]


def row_ids(rows: pd.DataFrame) -> list[str]:
    """Ids for a given split, which may hold the same bytes twice: the photo's id and a hash of its row."""
    said = shareable(rows).loc[:, ["file_name", "split", "caption", "image_url"]]
    return (photo_ids(rows) + "-" + [short_hash(row) for row in said.to_numpy().tolist()]).tolist()


def _aliases(source: str) -> set[str]:
    if source.startswith(("http://", "https://")):
        host = urlsplit(source).hostname or ""
        return {public_source(source), host, host.removeprefix("www.")}
    path = PureWindowsPath(source)
    return {path.name, path.stem}


def _some(sources: list[str]) -> str:
    return ", ".join(sources[:6]) + (f" and {len(sources) - 6} more" if len(sources) > 6 else "")
