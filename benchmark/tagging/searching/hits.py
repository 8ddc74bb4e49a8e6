"""What a search gives."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Hit:
    """A photo that was found. Text that is not known is empty.

    Attributes
    ----------
    path : Path
        The file.
    score : float
        From 0 to 1. It orders the hits of one query, and is no probability.
    name : str
        The path within the folder. In the archive, the name of the imported file, or else the page's URL.
    caption, credit : str
    keywords : tuple of str
    date : str
        The day on which it was taken or published, as YYYY-MM-DD.
    source : str
        The subfolder, or the archive's source.
    page_url, sha256 : str

    Examples
    --------
    >>> best = search("workspace", "man at a podium", folder="photos/")[0]  # doctest: +SKIP
    >>> print(best.name, best.caption)  # doctest: +SKIP
    """

    path: Path
    score: float = 0.0
    name: str = ""
    caption: str = ""
    credit: str = ""
    keywords: tuple[str, ...] = ()
    date: str = ""
    source: str = ""
    page_url: str = ""
    sha256: str = ""


class Hits(list[Hit]):
    """One page of hits, best first.

    Attributes
    ----------
    total : int
        The photos that pass the query's filters, on all pages.
    notes : list of str
        Sentences on how the query was read, for the user to see.

    Examples
    --------
    >>> hits = search("workspace", "car not cuba")  # doctest: +SKIP
    >>> print(*hits.notes, f"{len(hits)} of {hits.total}")  # doctest: +SKIP
    """

    def __init__(self, hits: Iterable[Hit] = (), total: int = 0, notes: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.total, self.notes = total, list(notes)
