"""The four kinds of word in Jeon and Manmatha's Table 2, assigned from the training split or by the user."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ....common.errors import CutlineError
from ....common.tables import open_table, position
from ....common.text import as_text
from ....dataset.captions import Analysis, CaptionSettings, fold, name_key, stems
from ....dataset.captions.analysis import cached_analyses
from ....dataset.releases import Release

CATEGORIES = ("visual", "mixture", "person", "non-visual")
OF_WORDS = ("keywords", "first-sentence", "entire-caption")  # the other vocabularies are of names
VISUAL_FROM, MIXTURE_FROM = 0.3, 0.1

_WORD_COLUMNS, _CATEGORY_COLUMNS = ("word", "term", "keyword"), ("category", "class", "type", "kind")
_SPELLINGS = {fold(name).replace(" ", ""): name for name in CATEGORIES} | dict.fromkeys(
    ("personsname", "personname", "name", "people"), "person"
)


def caption_settings(release: Release) -> CaptionSettings:
    """How the release's captions were analysed."""
    settings = release.manifest.settings
    return CaptionSettings(**{k: v for k, v in settings.items() if k in CaptionSettings.model_fields})


def overridden(words: pd.DataFrame, release: Release, theirs: Mapping[str, str]) -> pd.DataFrame:
    """The table of `assign_categories`, with a user's categories in place of ours."""
    settings = caption_settings(release)
    by_stem = {" ".join(stems(word, settings)): category for word, category in theirs.items()}
    chosen = [
        theirs.get(fold(term)) or (vocabulary != "keywords" and by_stem.get(key)) or ours
        for vocabulary, term, key, ours in words[["vocabulary", "term", "key", "category"]].to_numpy()
    ]
    return words.assign(category=chosen)


def read_categories(path: Path) -> dict[str, str]:
    """A user's table of words and their categories, keyed by each word in folded form."""
    table = open_table(
        path, lambda row: None not in (position(row, _WORD_COLUMNS), position(row, _CATEGORY_COLUMNS))
    )
    if not table:
        raise CutlineError(f"{path} needs a header with the columns 'word' and 'category'")
    header, rows = table
    word_at, category_at = position(header, _WORD_COLUMNS) or 0, position(header, _CATEGORY_COLUMNS) or 0
    found: dict[str, str] = {}
    for where, cells in rows:
        word, given = fold(as_text(cells[word_at])), as_text(cells[category_at])
        if not (word and given) or given.casefold() == header[category_at].casefold():
            continue
        if not (category := _SPELLINGS.get(fold(given).replace(" ", ""))):
            raise CutlineError(f"{where}: '{given}' is not one of {', '.join(CATEGORIES)}")
        if found.setdefault(word, category) != category:
            raise CutlineError(f"{where}: '{word}' is already in the category {found[word]}")
    if not found:
        raise CutlineError(f"{path} has no row with both a word and a category")
    return found


def assign_categories(
    release: Release,
    photos: pd.DataFrame,
    labels: Mapping[str, sparse.csr_array],
    regions: Callable[[], np.ndarray],
) -> pd.DataFrame:
    """A row for each term of each vocabulary, in its order: vocabulary, term, key, visualness, category.

    `photos`, `labels` and the grid features that `regions` gives are those of the training split.
    """
    from .visualness import visualness

    labels = {name: matrix for name, matrix in labels.items() if matrix.nnz}
    if not labels:
        return pd.DataFrame(columns=["vocabulary", "term", "key", "visualness", "category"], dtype=str)
    names = _names(release, photos["caption"].tolist()) if labels.keys() - {"keywords"} else set()
    tables = []
    for vocabulary, scores in visualness(regions(), labels, photos).items():
        keys = release.keys(vocabulary)
        is_name = np.array([vocabulary != "keywords" and key in names for key in keys])
        tests = [is_name, scores >= VISUAL_FROM, scores >= MIXTURE_FROM]
        category = np.select(tests, ["person", "visual", "mixture"], "non-visual")
        table = pd.DataFrame({"vocabulary": vocabulary, "term": release.vocabulary(vocabulary), "key": keys})
        tables.append(table.assign(visualness=scores, category=category))
    return pd.concat(tables, ignore_index=True)


def _names(release: Release, captions: Sequence[str]) -> set[str]:
    """The keys of people's names.

    A release that keeps names whole gives them capitals. In any other, they are the stems that are part of a
    name in most of the captions that have them.
    """
    settings = caption_settings(release)
    anywhere, in_name, parts = Counter[str](), Counter[str](), dict[str, list[str]]()
    keys, entries = cached_analyses(release.workspace, captions, settings)
    repeats = Counter(keys)
    for key, value in entries:
        analysis = Analysis.from_bytes(value)
        parts |= {name: stems(name, settings) for name in analysis.people if name not in parts}
        named = {stem for name in analysis.people for stem in parts[name]}
        anywhere.update([*named.union(analysis.stems)] * repeats[key])
        in_name.update([*named] * repeats[key])
    captioned = (name for name in release.vocabularies if name in OF_WORDS and name != "keywords")
    if any(key != key.lower() for name in captioned for key in release.keys(name)):
        return set(map(name_key, parts))
    return {stem for stem, count in in_name.items() if 2 * count > anywhere[stem]}
