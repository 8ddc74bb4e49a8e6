"""Reading the captions of the chosen photos, and making the vocabularies and labels."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ....common.workspace import Workspace
from ... import captions
from ...captions import Vocabulary
from ...captions.analysis import analysing_ahead
from ..content import LABELS, PHOTOS, TERMS, Content
from ..manifest import SPLITS, VOCABULARIES, FixedTerms, Split, VocabularySummary
from ..privacy import shareable
from ..settings import BuildSettings
from .selection import Selection
from .splits import TooLittleData

FEW_PHOTOS = 3  # a query with fewer relevant photos is mostly luck
PAPER_LEAST_WORDS = 5  # the protocol gives each photo this many
PAPER_LEAST_TEST = 20


def read_captions(
    workspace: Workspace,
    selection: Selection,
    settings: BuildSettings,
    meanwhile: Callable[[], None] = lambda: None,
) -> pa.Table | None:
    """The analyses. Adds the columns analysis (a row of those), clean_caption and in_language.

    Without any caption there are none, and spaCy is not needed. `meanwhile` is called while the workers
    analyse the newest captions, and may add columns.
    """
    rows = selection.rows
    if not any(texts := rows["caption"].tolist()):
        meanwhile()
        selection.rows = selection.rows.assign(clean_caption="", in_language=True)
        return None
    if settings.clean:
        texts, tails = captions.split_recurring_credits(texts, rows["publisher"].tolist())
        credits = rows["credit"].mask(rows["credit"] == "", pd.Series(tails, rows.index))
        selection.rows = rows.assign(credit=credits)
    with analysing_ahead(workspace, texts, settings.captions()):
        meanwhile()
    analyses, numbers = captions.analysis_table(workspace, ["", *texts], settings.captions())
    nothing, numbers = numbers[0], numbers[1:]
    joined = pc.call_function("binary_join", [analyses["sentences"], pa.scalar(" ", pa.large_string())])
    clean, in_language = pd.array(joined.take(numbers), "str"), analyses["in_language"].to_numpy()[numbers]
    selection.rows = selection.rows.assign(
        analysis=np.where(in_language, numbers, nothing),
        clean_caption=clean,
        in_language=in_language | (clean == ""),
    )
    return analyses.drop_columns("sentences")


def label(
    selection: Selection, analyses: pa.Table | None, settings: BuildSettings, fixed: Mapping[str, FixedTerms]
) -> tuple[Content, dict[str, VocabularySummary]]:
    """The release's tables, and a summary of each vocabulary."""
    rows = selection.rows
    in_split: dict[Split, np.ndarray] = {split: (rows["split"] == split).to_numpy() for split in SPLITS}
    training = int(in_split["train"].sum())
    min_counts = {name: count for name, count in settings.min_counts(training).items() if name not in fixed}
    found = _vocabularies(rows, analyses, settings, min_counts, fixed)
    kept = {name: vocabulary for name, vocabulary in found.items() if vocabulary.counts.nnz}
    reasons = [
        f"no photo has any of the terms given for {name}"
        if name in fixed
        else f"no term of {name} occurs {min_counts[name]} times in the {training:,} training photos"
        for name in found
        if name not in kept
    ]
    if settings.preset and "entire-caption" in min_counts.keys() & found.keys():
        _check_for_paper(len(found["entire-caption"].terms), training, int(in_split["test"].sum()))
    if not kept:
        raise TooLittleData(f"every vocabulary is empty: {reasons[0] if reasons else 'no photo has words'}")
    selection.notes += [f"A vocabulary is left out: {reason}." for reason in reasons]
    selection.notes += _unused_terms([kept[name] for name in kept if name in fixed and not fixed[name].keys])

    photos = pa.Table.from_pandas(shareable(rows.reindex(columns=PHOTOS.names)), PHOTOS, preserve_index=False)
    terms, labels, summaries = {}, {}, {}
    for name, vocabulary in kept.items():
        counts = vocabulary.counts
        lists = (pa.ListArray.from_arrays(counts.indptr, values) for values in (counts.indices, counts.data))
        terms[name] = pa.table([vocabulary.terms, vocabulary.keys], schema=TERMS)
        labels[name] = pa.table([photos["id"], *lists], schema=LABELS)
        has_terms, relevant = np.diff(counts.indptr) > 0, in_split["test"].astype(int) @ counts.minimum(1)
        summaries[name] = VocabularySummary(
            terms=len(vocabulary.terms),
            min_count=min_counts.get(name, 0),
            labelled={split: int(has_terms[inside].sum()) for split, inside in in_split.items()},
            queries=int((relevant > 0).sum()),
            rare_queries=int(((relevant > 0) & (relevant < FEW_PHOTOS)).sum()),
        )
    return Content(photos, terms, labels), summaries


def _vocabularies(
    rows: pd.DataFrame,
    analyses: pa.Table | None,
    settings: BuildSettings,
    min_counts: Mapping[str, int],
    fixed: Mapping[str, FixedTerms],
) -> dict[str, Vocabulary]:
    is_train, found = (rows["split"] == "train").to_numpy(), {}
    fixed = {name: given for name, given in fixed.items() if given.terms}
    if analyses is not None and (rows["clean_caption"] != "").any():
        table, plain = analyses.take(rows["analysis"].to_numpy()), settings.captions()
        found |= captions.caption_vocabularies(table, is_train, min_counts, clean=settings.clean)
        for name in fixed.keys() - {"keywords"}:
            found[name] = captions.fixed_vocabulary(table, name, fixed[name].terms, plain, fixed[name].keys)
    if any(keywords := rows["keywords"].tolist()):
        if "keywords" in fixed:
            found["keywords"] = captions.fixed_keywords(keywords, fixed["keywords"].terms)
        elif "keywords" in min_counts:
            found["keywords"] = captions.keyword_vocabulary(keywords, is_train, min_counts["keywords"])
    return {name: found[name] for name in VOCABULARIES if name in found}


def _unused_terms(listed: list[Vocabulary]) -> list[str]:
    """A note on the terms of a user's list that no photo has, such as its heading or a misspelling."""
    used = {one.terms[column] for one in listed for column in np.unique(one.counts.indices).tolist()}
    unused = [term for one in listed[:1] for term in one.terms if term not in used]
    examples = ", ".join(f"'{term}'" for term in unused[:5])
    return [f"Terms of the list that no photo has: {len(unused):,}, such as {examples}."] if unused else []


def _check_for_paper(words: int, training: int, test: int) -> None:
    if words < PAPER_LEAST_WORDS or test < PAPER_LEAST_TEST:
        raise TooLittleData(
            f"the preset 'paper' is made for 25,000 training photos, and needs at least {PAPER_LEAST_WORDS}"
            f" words and {PAPER_LEAST_TEST} test photos; these 28 days give {training:,} training photos,"
            f" {words:,} of its words and {test:,} test photos. Leave out the preset, and the thresholds and"
            " the days follow the archive"
        )
