"""From archive rows and settings to the content of a release, whatever the order of the rows."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ....common.workspace import Workspace
from ...archive.tallies import Tallies
from ...captions import Vocabulary, analysis_table, caption_vocabularies, keyword_vocabulary
from ...duplicates.grouping import group_copies, signatures_of
from ..content import LABELS, PHOTOS, TERMS, Content
from ..manifest import SPLITS, Kind, Split, VocabularySummary
from ..privacy import shareable
from ..settings import BuildSettings
from . import selection as select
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


def assemble(workspace: Workspace, tallies: Tallies, settings: BuildSettings) -> Assembly:
    """Choose, split and label the photos among the archive's rows."""
    if not len(tallies):
        raise TooLittleData("the archive holds no photos yet; run 'cutline crawl' or 'cutline import'")
    selection = Selection(tallies.samples())
    try:
        select.choose_sources(selection, settings.sources)
        kind = select.kind_of_split(selection.rows, settings)
        arrange = {"time": _by_time, "random": _at_random, "given": _as_given}[kind]
        starts, copies, analyses = arrange(workspace, tallies, selection, settings)
        selection.rows = _in_order_of_splits(selection.rows)
        content, vocabularies = _label(selection, analyses, settings)
    except TooLittleData as error:
        account = f" (left out of {len(tallies):,} rows: {selection.account()})" if selection.excluded else ""
        lacks_dates = isinstance(error, TooFewDays) or selection.excluded["no-date"]
        hint = ". To tag photos, dates are not needed: use 'build --split random'" if lacks_dates else ""
        raise TooLittleData(f"{error}{account}{hint}") from None
    return Assembly(content, selection, kind, starts, copies, vocabularies)


def _by_time(
    workspace: Workspace, tallies: Tallies, selection: Selection, settings: BuildSettings
) -> tuple[list[date], pd.DataFrame, pa.Table | None]:
    select.keep_dated(selection)
    days = days_of(selection.rows)
    first, last = period(days, settings)
    selection.exclude((days < first) | (days > last), "outside-period")
    selection.rows = tallies.rows_like(selection.rows)
    split_starts(days_of(selection.rows), last, settings)  # to fail before the long work, if it must

    rows, analyses = _first_appearances(workspace, selection, settings)
    starts = split_starts(days_of(selection.rows), last, settings)
    rows = rows.assign(split=split_of(days_of(rows), starts))
    selection.rows = rows.loc[selection.rows.index]
    return starts, _copies(rows), analyses


def _at_random(
    workspace: Workspace, tallies: Tallies, selection: Selection, settings: BuildSettings
) -> tuple[list[date], pd.DataFrame, pa.Table | None]:
    selection.rows = tallies.rows_like(selection.rows)
    rows, analyses = _first_appearances(workspace, selection, settings)
    kept = selection.rows
    kept = selection.rows = kept.assign(split=random_split(kept["sha256"].to_numpy(), settings))
    selection.notes.append(
        "Photos of one story may lie on both sides of a random split, which flatters every model."
    )
    return [], _copies(rows.assign(split=rows["group"].map(kept.set_index("group")["split"]))), analyses


def _first_appearances(
    workspace: Workspace, selection: Selection, settings: BuildSettings
) -> tuple[pd.DataFrame, pa.Table | None]:
    """Keep each usable photo once. Returns the usable rows, copies included, and the captions' analyses."""
    hashes = selection.rows["sha256"].unique().tolist()
    analyses = _read_captions(workspace, selection, settings)
    selection.exclude(~selection.rows["in_language"], "other-language")
    rows = selection.rows
    selection.exclude((rows["clean_caption"] == "") & (rows["keywords"].map(len) == 0), "no-caption")
    _group_photos(workspace, selection, hashes)

    rows = select.in_order_of_appearance(selection.rows)
    selection.rows = rows = rows.assign(id=select.photo_ids(rows))
    selection.exclude(selection.rows.duplicated("sha256"), "duplicate")
    selection.exclude(selection.rows.duplicated("group"), "near-duplicate")
    return rows, analyses


def _as_given(
    workspace: Workspace, tallies: Tallies, selection: Selection, settings: BuildSettings
) -> tuple[list[date], pd.DataFrame, pa.Table | None]:
    selection.rows = tallies.rows_like(selection.rows)
    select.keep_given(selection)
    rows = select.in_order_of_appearance(selection.rows)
    selection.rows = rows.assign(id=select.row_ids(rows))
    selection.exclude(selection.rows.duplicated("id"), "duplicate")
    hashes = selection.rows["sha256"].unique().tolist()
    analyses = _read_captions(workspace, selection, settings)
    listed = len(selection.rows)
    _group_photos(workspace, selection, hashes)

    rows = selection.rows
    for split in ("train", "test"):
        if not (rows["split"] == split).any():
            raise TooLittleData(f"the given split has no {split} photos")
    copies = _copies(_in_order_of_splits(rows))
    notes = {
        "The given split is not whole: {:,} of its photos are missing or damaged.": listed - len(rows),
        "Captions in another language, which give their photos no words: {:,}.": (~rows["in_language"]).sum(),
        "Photos that repeat a photo of another split, and stay because the split is given: {:,}.": (
            copies["split"] != copies["first_split"]
        ).sum(),
    }
    selection.notes += [note.format(count) for note, count in notes.items() if count]
    if settings.window:
        selection.notes.append("The window does not apply to a given split.")
    return [], copies, analyses


def _in_order_of_splits(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("split", key=lambda splits: splits.map(SPLITS.index), kind="stable")


def _read_captions(workspace: Workspace, selection: Selection, settings: BuildSettings) -> pa.Table | None:
    """The analyses. Adds the columns analysis (a row of those), clean_caption and in_language.

    Without any caption there are none, and spaCy is not needed.
    """
    rows = selection.rows
    if not (rows["caption"] != "").any():
        selection.rows = rows.assign(clean_caption="", in_language=True)
        return None
    analyses, numbers = analysis_table(workspace, ["", *rows["caption"].tolist()], settings.captions())
    nothing, numbers = numbers[0], numbers[1:]
    texts = pc.call_function("binary_join", [analyses["sentences"], pa.scalar(" ", pa.large_string())])
    clean, in_language = pd.array(texts.take(numbers), "str"), analyses["in_language"].to_numpy()[numbers]
    selection.rows = rows.assign(
        analysis=np.where(in_language, numbers, nothing),
        clean_caption=clean,
        in_language=in_language | (clean == ""),
    )
    return analyses.drop_columns("sentences")


def _group_photos(workspace: Workspace, selection: Selection, hashes: list[str]) -> None:
    """Leave out the rows whose file is unusable, and add the column group, which copies of a photo share."""
    signatures, problems = signatures_of(workspace, hashes)
    groups = group_copies(workspace, signatures) if signatures else {}
    for reason in sorted(set(problems.values())):
        selection.exclude(selection.rows["sha256"].map(problems) == reason, reason)
    selection.rows = selection.rows.assign(
        group=[groups[sha256] for sha256 in selection.rows["sha256"].tolist()]
    )


def _copies(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.loc[rows.duplicated("group", keep=False)]
    firsts = rows.groupby("group")[["id", "split"]].transform("first").add_prefix("first_")
    return rows.join(firsts).assign(identical=rows.duplicated("sha256")).loc[rows.duplicated("group")]


def _label(
    selection: Selection, analyses: pa.Table | None, settings: BuildSettings
) -> tuple[Content, dict[str, VocabularySummary]]:
    rows = selection.rows
    in_split: dict[Split, np.ndarray] = {split: (rows["split"] == split).to_numpy() for split in SPLITS}
    is_train = in_split["train"]
    min_counts = settings.min_counts(int(is_train.sum()))
    found: dict[str, Vocabulary] = {}
    if analyses is not None and (rows["clean_caption"] != "").any():
        found |= caption_vocabularies(analyses.take(rows["analysis"].to_numpy()), is_train, min_counts)
    if any(keywords := rows["keywords"].tolist()):
        found["keywords"] = keyword_vocabulary(keywords, is_train, min_counts["keywords"])

    kept = {name: vocabulary for name, vocabulary in found.items() if vocabulary.terms}
    reasons = [
        f"no term of {name} occurs {min_counts[name]} times in the {is_train.sum():,} training photos"
        for name in found
        if name not in kept
    ]
    if not kept:
        raise TooLittleData(
            f"every vocabulary is empty: {reasons[0] if reasons else 'no photo has any words'}"
        )
    selection.notes += [f"A vocabulary is left out: {reason}." for reason in reasons]

    photos = pa.Table.from_pandas(shareable(rows.reindex(columns=PHOTOS.names)), PHOTOS, preserve_index=False)
    terms, labels, summaries = {}, {}, {}
    for name, vocabulary in kept.items():
        counts = vocabulary.counts
        lists = (pa.ListArray.from_arrays(counts.indptr, values) for values in (counts.indices, counts.data))
        terms[name] = pa.table([vocabulary.terms, vocabulary.keys], schema=TERMS)
        labels[name] = pa.table([photos["id"], *lists], schema=LABELS)
        has_terms = np.diff(counts.indptr) > 0
        labelled: dict[Split, int] = {
            split: int(has_terms[inside].sum()) for split, inside in in_split.items()
        }
        summaries[name] = VocabularySummary(
            terms=len(vocabulary.terms), min_count=min_counts[name], labelled=labelled
        )
    return Content(photos, terms, labels), summaries
