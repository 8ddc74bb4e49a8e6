"""All the archive's usable photos with their labels, for a model that is to be used and not ranked."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ...common.workspace import Workspace
from ..archive import Archive
from ..archive.tallies import Tallies
from ..captions import CaptionSettings, Vocabulary
from .assembly import assemble_unsplit
from .assembly.fixed_terms import fixed_terms
from .content import Content, list_lengths
from .settings import PAPER_PRESET, BuildSettings, build_settings

FEW_ROWS = 50  # with fewer, so few words recur that each is kept


class Unsplit(NamedTuple):
    photos: pd.DataFrame  # with a release's columns
    vocabularies: dict[str, Vocabulary]
    settings: CaptionSettings
    fingerprint: str


def unsplit(workspace: Workspace, language: str | None = None) -> Unsplit:
    """What a release would hold if every photo were in train, dated or not. Nothing is written.

    `language` is used unless cutline.toml names one.
    """
    configured = build_settings(workspace, {})
    paper = {"preset", *PAPER_PRESET} if configured.preset else None  # its thresholds are for 25,000 photos
    with Archive(workspace) as archive:
        tallies = Tallies(archive, archive.cutoff())
        defaults = {"min_word_count": 1, "min_name_count": 1} if len(tallies) < FEW_ROWS else {}
        given = configured.model_dump(exclude_unset=True, exclude=paper)
        settings = BuildSettings.model_validate(defaults | {"language": language or "en"} | given)
        fixed = fixed_terms(workspace, settings.vocabulary_from)
        content = assemble_unsplit(tallies, settings, fixed)
    vocabularies = {name: _vocabulary(content, name) for name in content.terms}
    return Unsplit(content.photos.to_pandas(), vocabularies, settings.captions(), content.fingerprint())


def _vocabulary(content: Content, name: str) -> Vocabulary:
    terms, labels = content.terms[name].to_pydict(), content.labels[name]
    parts = (labels[column].combine_chunks().flatten().to_numpy() for column in ("counts", "terms"))
    starts, shape = np.r_[0, list_lengths(labels["terms"]).cumsum()], (len(labels), len(terms["term"]))
    return Vocabulary(terms["term"], terms["key"], sparse.csr_matrix((*parts, starts), shape, copy=True))
