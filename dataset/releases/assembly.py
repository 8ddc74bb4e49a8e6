"""From archive rows and settings to the content of a release, whatever the order of the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from ..captions import Vocabulary, analyze_cached, caption_vocabularies, keyword_vocabulary
from ..workspace import Workspace
from . import selection as select
from .content import LABELS, PHOTOS, TERMS, Content
from .duplicates import group_copies, signatures_of
from .manifest import SPLITS, Split, VocabularySummary
from .selection import Selection
from .settings import BuildSettings
from .splits import TooLittleData, days_of, period, split_of, split_starts

Survey = Callable[[], tuple[dict[str, int], dict[str, str]]]


@dataclass(frozen=True)
class Assembly:
    content: Content
    selection: Selection  # its rows are the release's photos
    kind: Literal["time", "given"]
    starts: list[date]  # the first days of dev, gap and test, in a split by time
    copies: (
        pd.DataFrame
    )  # the rows that repeat an earlier photo, with its first_id, first_sha256 and first_split
    vocabularies: dict[str, VocabularySummary]


def assemble(workspace: Workspace, rows: pd.DataFrame, settings: BuildSettings) -> Assembly:
    """Choose, split and label the photos among the archive's `rows`."""
    if rows.empty:
        raise TooLittleData("the archive holds no photos yet; run 'cutline crawl' or 'cutline import'")
    selection = Selection(rows)
    try:
        select.choose_sources(selection, settings.sources)
        kind = select.kind_of_split(selection.rows, settings)
        starts, copies = (_by_time if kind == "time" else _as_given)(workspace, selection, settings)
        selection.rows = selection.rows.sort_values("split", key=lambda s: s.map(SPLITS.index), kind="stable")
        content, vocabularies = _label(selection, settings)
    except TooLittleData as error:
        if not selection.excluded:
            raise
        raise TooLittleData(f"{error} (left out of {len(rows):,} rows: {selection.account()})") from None
    return Assembly(content, selection, kind, starts, copies, vocabularies)


def _by_time(
    workspace: Workspace, selection: Selection, settings: BuildSettings
) -> tuple[list[date], pd.DataFrame]:
    select.keep_dated(selection)
    days = days_of(selection.rows)
    first, last = period(days, settings)
    selection.exclude((days < first) | (days > last), "outside-period")
    split_starts(days_of(selection.rows), last, settings)  # to fail before the long work, if it must

    survey = _survey(workspace, selection.rows)
    _read_captions(workspace, selection, settings, survey)
    selection.exclude(~selection.rows["in_language"], "other-language")
    rows = selection.rows
    selection.exclude((rows["clean_caption"] == "") & (rows["keywords"].map(len) == 0), "no-caption")
    _group_photos(selection, survey)

    rows = select.in_order_of_appearance(selection.rows)
    selection.rows = rows = rows.assign(id=select.photo_ids(rows))
    selection.exclude(selection.rows.duplicated("sha256"), "duplicate")
    selection.exclude(selection.rows.duplicated("group"), "near-duplicate")
    starts = split_starts(days_of(selection.rows), last, settings)
    rows = rows.assign(split=split_of(days_of(rows), starts))
    selection.rows = rows.loc[selection.rows.index]
    return starts, _copies(rows)


def _as_given(
    workspace: Workspace, selection: Selection, settings: BuildSettings
) -> tuple[list[date], pd.DataFrame]:
    select.keep_given(selection)
    rows = select.in_order_of_appearance(selection.rows)
    selection.rows = rows.assign(id=select.row_ids(rows))
    selection.exclude(selection.rows.duplicated("id"), "duplicate")
    survey = _survey(workspace, selection.rows)
    _read_captions(workspace, selection, settings, survey)
    listed = len(selection.rows)
    _group_photos(selection, survey)

    rows = selection.rows
    for split in ("train", "test"):
        if not (rows["split"] == split).any():
            raise TooLittleData(f"the given split has no {split} photos")
    copies = _copies(rows.sort_values("split", key=lambda s: s.map(SPLITS.index), kind="stable"))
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
    return [], copies


def _read_captions(
    workspace: Workspace, selection: Selection, settings: BuildSettings, meanwhile: Survey
) -> None:
    """Add the columns analysis, clean_caption and in_language. Without any caption, spaCy is not needed."""
    rows = selection.rows
    if not (rows["caption"] != "").any():
        selection.rows = rows.assign(analysis=None, clean_caption="", in_language=True)
        return
    nothing, *analyses = analyze_cached(
        workspace, ["", *rows["caption"].tolist()], settings.captions(), meanwhile
    )
    in_language = [one.in_language or not one.text for one in analyses]
    selection.rows = rows.assign(
        analysis=np.fromiter((one if one.in_language else nothing for one in analyses), object),
        clean_caption=[one.text for one in analyses],
        in_language=in_language,
    )


def _survey(workspace: Workspace, rows: pd.DataFrame) -> Survey:
    """Work on the photos, done once when first called: each sound file's group, and each other's problem."""

    @cache
    def survey() -> tuple[dict[str, int], dict[str, str]]:
        sizes = dict(zip(rows["sha256"].tolist(), rows["size"].tolist(), strict=True))
        signatures, problems = signatures_of(workspace, sizes)
        return group_copies(workspace, signatures) if signatures else {}, problems

    return survey


def _group_photos(selection: Selection, survey: Survey) -> None:
    """Leave out the rows whose file is unusable, and add the column group, which copies of a photo share."""
    groups, problems = survey()
    for reason in sorted(set(problems.values())):
        selection.exclude(selection.rows["sha256"].map(problems) == reason, reason)
    selection.rows = selection.rows.assign(
        group=[groups[sha256] for sha256 in selection.rows["sha256"].tolist()]
    )


def _copies(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.loc[rows.duplicated("group", keep=False)]
    firsts = rows.groupby("group")[["id", "sha256", "split"]].transform("first").add_prefix("first_")
    return rows.join(firsts).assign(identical=rows.duplicated("sha256")).loc[rows.duplicated("group")]


def _label(selection: Selection, settings: BuildSettings) -> tuple[Content, dict[str, VocabularySummary]]:
    rows = selection.rows
    in_split: dict[Split, np.ndarray] = {split: (rows["split"] == split).to_numpy() for split in SPLITS}
    is_train = in_split["train"]
    min_counts = settings.min_counts(int(is_train.sum()))
    found: dict[str, Vocabulary] = {}
    if (rows["clean_caption"] != "").any():
        found |= caption_vocabularies(rows["analysis"].tolist(), is_train, min_counts)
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

    photos = pa.Table.from_pandas(
        select.shareable(rows.reindex(columns=PHOTOS.names)), PHOTOS, preserve_index=False
    )
    terms, labels, summaries = {}, {}, {}
    for name, vocabulary in kept.items():
        counts = vocabulary.counts.sorted_indices()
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
