"""Duygulu's blob tokens for Corel5k, as the Mulan project publishes them: two ARFF files and a label list."""

from pathlib import Path
from typing import NamedTuple

import arff
import numpy as np
from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from scipy import sparse

from ..common.errors import CutlineError


class BlobData(NamedTuple):
    train_blobs: sparse.csr_array  # (photos, blobs)
    train_labels: sparse.csr_array  # (photos, words)
    test_blobs: sparse.csr_array
    test_labels: sparse.csr_array
    words: list[str]


def read_blobs(folder: Path | str) -> BlobData:
    """Read blob tokens and words in Mulan's format.

    Parameters
    ----------
    folder : str or Path
        It holds `*train*.arff`, `*test*.arff` and `*.xml`. Attributes listed in the last are words, and the
        rest are blobs.

    Returns
    -------
    BlobData
        `train_blobs` and `test_blobs`, sparse (photos, blobs); `train_labels` and `test_labels`, sparse
        (photos, words); and `words`.

    Examples
    --------
    >>> from cutline.benchmark.arff import read_blobs
    >>> from cutline.models import CMRM
    >>> data = read_blobs("corel5k-blobs")  # doctest: +SKIP
    >>> model = CMRM().fit(data.train_blobs, data.train_labels)  # doctest: +SKIP
    """
    folder = Path(folder)
    labels = _label_names(_only(folder, "*.xml"))
    names, train = _table(_only(folder, "*train*.arff"))
    test_names, test = _table(_only(folder, "*test*.arff"))
    if names != test_names:
        raise CutlineError(f"The two ARFF files in {folder} have different attributes.")
    is_word = np.isin(names, labels)
    if is_word.all() or not is_word.any() or not set(labels) <= set(names):
        raise CutlineError(
            f"The XML file in {folder} must list some of the ARFF attributes, and nothing else."
        )
    words = [name for name in names if name in labels]
    return BlobData(train[:, ~is_word], train[:, is_word], test[:, ~is_word], test[:, is_word], words)


def _only(folder: Path, pattern: str) -> Path:
    found = list(folder.glob(pattern))
    if len(found) != 1:
        raise CutlineError(f"{folder} must hold one file named like {pattern}, and holds {len(found)}.")
    return found[0]


def _label_names(path: Path) -> list[str]:
    try:
        tree = etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False))
    except (OSError, etree.XMLSyntaxError) as error:
        raise CutlineError(f"{path} is not a Mulan label list: {error}") from error
    return [label.get("name", "") for label in tree.iter("{*}label")]


def _table(path: Path) -> tuple[list[str], sparse.csr_array]:
    """Attribute names and (rows, attributes) counts, from sparse or dense rows."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = arff.load(file)
        names = [name for name, _ in content["attributes"]]
        counts = np.array(content["data"], dtype=np.float64)
    except (OSError, ValueError, arff.ArffException) as error:
        raise CutlineError(f"{path} is not an ARFF file of counts: {error}") from error
    if not counts.size or not (np.isfinite(counts) & (counts >= 0)).all():
        raise CutlineError(f"{path} must have at least one row, and a count of zero or more in every cell.")
    return names, sparse.csr_array(counts)
