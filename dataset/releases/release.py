"""Reading a release. Its folder may come from a stranger, so whatever is read is checked."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from ...common.errors import CutlineError
from ...common.files import file_sha256
from ...common.workspace import Workspace, WorkspaceLike
from .content import (
    FORMAT_1_PHOTOS,
    LABELS,
    PHOTOS,
    PHOTOS_FILE,
    TERMS,
    Content,
    labels_file,
    list_lengths,
    terms_file,
)
from .manifest import MANIFEST, SHA256, SPLITS, check_name, read_manifest, release_names
from .privacy import why_withheld
from .stories import with_stories

ID = r"[0-9a-f][0-9a-f-]{0,63}"
MAX_ROWS = 20_000_000
MAX_TABLE_BYTES = 16_000_000_000


class Release:
    """A dataset that never changes: photos in four splits, with their vocabularies and labels.

    Parameters
    ----------
    path : str or path-like
        The release's folder, anywhere. `load` finds one by its name.
    workspace : str or path-like, default="."
        The folder whose archive holds the photos' bytes.

    Attributes
    ----------
    name, fingerprint : str
    vocabularies : list of str
        The names that `vocabulary` and `labels` take.
    manifest : Manifest
        Its settings, versions and counts.

    Examples
    --------
    >>> release = Release("download/release", "workspace")  # doctest: +SKIP
    >>> test = release.photos[release.photos.split == "test"]  # doctest: +SKIP
    """

    def __init__(self, path: str | os.PathLike[str], workspace: WorkspaceLike = ".") -> None:
        self.path = Path(path).resolve()
        self.workspace = Workspace(workspace)
        self.manifest = read_manifest(self.file(MANIFEST))
        installed = Path(path).absolute().parent.resolve() == self.workspace.releases.resolve()
        self.name = Path(path).absolute().name if installed else self.manifest.name
        self.fingerprint = self.manifest.fingerprint
        self.vocabularies = list(self.manifest.vocabularies)

    def __repr__(self) -> str:
        return f"<Release {self.name} {self.fingerprint[:12]}>"

    @cached_property
    def photos(self) -> pd.DataFrame:
        """One row for each photo, ordered by split and time.

        Returns
        -------
        pandas.DataFrame of shape (n_photos, 19)
            ``id``, ``split``, ``published``, ``story``, ``publisher``, ``headline``, ``caption``,
            ``clean_caption``, ``keywords``, ``credit``, ``image_url``, ``page_url``, ``source``,
            ``file_name``, and the file's ``sha256``, ``width``, ``height``, ``format`` and ``size``.

        Examples
        --------
        >>> release.photos.groupby("split")["story"].nunique()  # doctest: +SKIP
        """
        is_format_1 = self.manifest.format == 1
        photos = self._table(PHOTOS_FILE, FORMAT_1_PHOTOS if is_format_1 else PHOTOS).to_pandas()
        for column, pattern in (("id", ID), ("sha256", SHA256), ("split", "|".join(SPLITS))):
            if not photos[column].str.fullmatch(pattern).all():
                raise self._damaged(PHOTOS_FILE, f"has a bad {column}")
        if not photos["id"].is_unique:
            raise self._damaged(PHOTOS_FILE, "repeats an id")
        return with_stories(photos, str(self.manifest.settings.get("language"))) if is_format_1 else photos

    def articles(self) -> pd.DataFrame:
        """The article beside each photo, from the workspace's archive. A release's folder holds no text.

        Returns
        -------
        pandas.DataFrame of shape (n_pages, 3)
            ``page_url``, ``headline`` and ``text``, for each page of which either is known.

        Examples
        --------
        >>> release.photos.merge(release.articles(), on="page_url", how="left")  # doctest: +SKIP
        """
        from ..articles import article_texts

        shown = self.photos.loc[(self.withheld() == "") & (self.photos["page_url"] != "")]
        pages = shown.groupby("page_url", sort=False)["headline"].max()
        found = article_texts(self.workspace, pages.index, self.manifest.cutoff).set_index("page_url")
        found = found.reindex(pages.index, fill_value="")
        found["headline"] = pages.mask(pages == "", found["headline"])
        return found.loc[(found != "").any(axis=1)].reset_index()

    def withheld(self) -> "pd.Series":
        """Which photos may no longer be passed on or shown.

        Returns
        -------
        pandas.Series of str, of length n_photos
            "taken-down", "opted-out", or "" for a photo that may.

        Examples
        --------
        >>> shown = release.photos[release.withheld() == ""]  # doctest: +SKIP
        """
        return why_withheld(self.workspace, self.photos)

    def content(self) -> Content:
        """Its tables."""
        return Content(
            pa.Table.from_pandas(self.photos, PHOTOS, preserve_index=False),
            {name: self._terms(name) for name in self.vocabularies},
            {name: self._table(labels_file(name), LABELS) for name in self.vocabularies},
        )

    def vocabulary(self, name: str) -> list[str]:
        """The terms of a vocabulary.

        Parameters
        ----------
        name : str
            One of `vocabularies`.

        Returns
        -------
        list of str, of length n_terms
            In the order of the columns of `labels`.

        Examples
        --------
        >>> release.vocabulary("named-entity")[:2]  # doctest: +SKIP
        ['Angela Merkel', 'Barack Obama']
        """
        return self._terms(name)["term"].to_pylist()

    def keys(self, name: str) -> list[str]:
        """For each term, the stem or folded spelling by which captions were matched to it."""
        return self._terms(name)["key"].to_pylist()

    def labels(self, name: str, split: str, counts: bool = False) -> sparse.csr_matrix:
        """Which photo of a split has which term.

        Parameters
        ----------
        name : str
            One of `vocabularies`.
        split : {"train", "dev", "gap", "test"}
        counts : bool, default=False
            Give how often each term occurs, in place of 0 or 1.

        Returns
        -------
        sparse matrix of shape (n_photos, n_terms)
            Its rows follow ``photos[photos.split == split]``, and its columns ``vocabulary(name)``.

        Examples
        --------
        >>> words_a_photo = release.labels("entire-caption", "test").sum(axis=1)  # doctest: +SKIP
        """
        if split not in SPLITS:
            raise CutlineError(f"there is no split '{split}'; use {', '.join(SPLITS)}")
        labels = self.occurrences(name)[np.flatnonzero(self.photos["split"] == split)]
        return labels if counts else labels.sign()

    def verify(self) -> list[str]:
        """Check the files against the manifest, and the tables against the fingerprint.

        Returns
        -------
        list of str
            The problems, one a line.

        Examples
        --------
        >>> release.verify()  # doctest: +SKIP
        []
        """
        problems = []
        for name, expected in self.manifest.files.items():
            try:
                if file_sha256(self.file(name)) != expected:
                    raise self._damaged(name, "does not match its hash in the manifest")
            except CutlineError as error:
                problems.append(str(error))
        if not problems:
            try:
                self._check_tables()
            except CutlineError as error:
                problems.append(str(error))
        return problems

    def file(self, name: str) -> Path:
        """The path of one of the release's files, which must be a plain file inside its folder."""
        path = self.path / name
        if not path.is_file():
            raise self._damaged(name, "is missing")
        if path.resolve() != path:
            raise self._damaged(name, "is a link")
        return path

    def _check_tables(self) -> None:
        stated = {name: split.photos for name, split in self.manifest.splits.items()}
        if stated != {split: (self.photos["split"] == split).sum() for split in SPLITS}:
            raise self._damaged(MANIFEST, "does not give the sizes that the splits have")
        for name in self.vocabularies:
            self.occurrences(name)
        content = self.content()
        found = content.format_1_fingerprint() if self.manifest.format == 1 else content.fingerprint()
        if found != self.fingerprint:
            raise self._damaged(MANIFEST, "has a fingerprint that is not that of the tables")

    def _terms(self, name: str) -> pa.Table:
        if name not in self.vocabularies:
            raise CutlineError(
                f"the release {self.name} has no vocabulary '{name}'; it has {', '.join(self.vocabularies)}"
            )
        return self._table(terms_file(name), TERMS)

    def occurrences(self, name: str) -> sparse.csr_matrix:
        """(photos, terms): how often each photo, of any split, has each term of a vocabulary."""
        shape = len(self.photos), len(self._terms(name))
        table = self._table(labels_file(name), LABELS)
        terms, counts = (table[column].combine_chunks() for column in ("terms", "counts"))
        lengths = list_lengths(terms)
        try:
            if table["id"].to_pylist() != self.photos["id"].tolist():
                raise ValueError("its ids are not those of the photos")
            parts = counts.flatten().to_numpy(), terms.flatten().to_numpy(), np.r_[0, lengths.cumsum()]
            matrix = sparse.csr_matrix(parts, shape=shape, copy=True)
            matrix.check_format()
            if (matrix.data < 1).any() or (list_lengths(counts) != lengths).any():
                raise ValueError("its counts do not fit its terms")
            if not matrix.has_canonical_format:
                raise ValueError("its terms are out of order")
        except ValueError as error:
            raise self._damaged(labels_file(name), f"is not valid: {error}") from error
        return matrix

    def _table(self, name: str, schema: pa.Schema) -> pa.Table:
        path = self.file(name)
        if file_sha256(path) != self.manifest.files.get(name):
            raise self._damaged(name, "does not match its hash in the manifest")
        try:
            with pq.ParquetFile(path) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                if (
                    file.metadata.num_rows > MAX_ROWS
                    or sum(g.total_byte_size for g in groups) > MAX_TABLE_BYTES
                ):
                    raise ValueError(f"the limits are {MAX_ROWS:,} rows and {MAX_TABLE_BYTES:,} bytes")
                table = file.read().select(schema.names).cast(schema)
            table.validate(full=True)
        except (pa.ArrowException, OSError, KeyError, ValueError) as error:
            raise self._damaged(name, f"cannot be read: {error}") from error
        if empty := [column for column in schema.names if column != "published" and table[column].null_count]:
            raise self._damaged(name, f"has a row with no {empty[0]}")
        return table

    def _damaged(self, name: str, problem: str) -> CutlineError:
        return CutlineError(f"{self.path / name} {problem}")


def load(workspace: WorkspaceLike, name: str | None = None) -> Release:
    """Open one of a workspace's releases.

    Parameters
    ----------
    workspace : str or path-like
        The folder that holds ``releases/``.
    name : str, optional
        By default the newest.

    Returns
    -------
    Release

    Examples
    --------
    >>> load("workspace", "spring").labels("entire-caption", "train").shape  # doctest: +SKIP
    (25000, 4073)
    """
    workspace = Workspace(workspace)
    if name is not None and (workspace.releases / check_name(name)).is_dir():
        return Release(workspace.releases / name, workspace)
    if name is not None and (workspace.thinned / name).is_dir():
        raise CutlineError(f"the release '{name}' was thinned; 'cutline build --from {name}' makes it again")
    names = release_names(workspace)
    if not names:
        raise CutlineError(f"{workspace.root} has no release; run 'cutline build'")
    if name is not None:
        raise CutlineError(f"there is no release '{name}'; the newest are {', '.join(names[:-6:-1])}")
    return Release(workspace.releases / names[-1], workspace)
