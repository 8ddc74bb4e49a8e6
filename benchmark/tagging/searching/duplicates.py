"""`search --duplicates`: the photos of a folder, or the archive, that are copies of each other."""

import logging
import os

from ....common.workspace import Workspace, WorkspaceLike
from .hits import Hit
from .holdings import holdings_of

log = logging.getLogger(__name__)


def find_duplicates(
    workspace: WorkspaceLike, *, folder: str | os.PathLike[str] | None = None
) -> list[list[Hit]]:
    """Group the files that show one photograph, even if resized, cropped, mirrored or saved again.

    It compares pixels, as `build` does, and needs neither an encoder nor a trained model.

    Parameters
    ----------
    workspace : str, Path or Workspace
        Its cache keeps the work, so that a later call reads only the new photos.
    folder : str or Path, optional
        The photos in and below it. The default is the archive.

    Returns
    -------
    list of list of Hit
        Groups of two or more, each with its largest file first.

    Examples
    --------
    >>> from cutline.benchmark import find_duplicates
    >>> for group in find_duplicates("workspace", folder="photos/"):  # doctest: +SKIP
    ...     print([hit.name for hit in group])
    """
    from ....dataset.duplicates.grouping import find_copies  # a query does without its SciPy and pandas

    workspace = Workspace(workspace)
    holdings = holdings_of(workspace, folder)
    names, same_bytes = list(holdings.listing().values()), dict[str, list[str]]()
    for name, sha256 in zip(names, holdings.hashes(names), strict=True):
        if sha256:
            same_bytes.setdefault(sha256, []).append(name)
    files = {sha256: holdings.path(named[0]) for sha256, named in same_bytes.items()}
    groups = [[name for one in group for name in same_bytes[one]] for group in find_copies(workspace, files)]
    for name in sorted(set(names).difference(*groups)):
        log.warning("%s is left out: it cannot be read as a photo", holdings.path(name))
    repeated = [group for group in groups if len(group) > 1]
    hits = iter(photo.hit for photo in holdings.describe([name for group in repeated for name in group]))
    found = [sorted((next(hits) for _ in group), key=_largest_first) for group in repeated]
    return sorted(found, key=lambda group: group[0].name)


def _largest_first(hit: Hit) -> tuple[int, str]:
    return -hit.path.stat().st_size, hit.name
