"""The ids of a hidden test split. They are random, and only the organiser's workspace can map them."""

import secrets
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...common.errors import CutlineError
from ...common.files import write_atomically
from ...common.formats import check_format
from ...common.locks import exclusive
from ...common.workspace import Workspace, WorkspaceLike
from ..archive import ID_DIGITS
from ..releases import Release

FORMAT_VERSION = 1


class HiddenTest(BaseModel):
    format: int = FORMAT_VERSION
    ids: dict[str, str] = {}  # each photo's own id, by its hidden one
    hashes: list[str] = []


def hide_test_of(release: Release) -> dict[str, str]:
    """Record that the release's test is hidden, and give `hidden_ids`, which stay the same ever after."""
    path = _path(release)
    path.parent.mkdir(parents=True, exist_ok=True)
    with exclusive(path.with_name("lock"), "Waiting for another export.", wait=True):
        if not path.exists():
            test = release.photos.loc[release.photos["split"] == "test"]
            ids = {secrets.token_hex(ID_DIGITS // 2): id for id in test["id"].tolist()}
            write_atomically(
                path, HiddenTest(ids=ids, hashes=test["sha256"].tolist()).model_dump_json().encode()
            )
    return hidden_ids(release)


def hidden_ids(release: Release) -> dict[str, str]:
    """Map the ids under which a release's test photos were hidden back to their own.

    Parameters
    ----------
    release : Release
        In the workspace that exported it.

    Returns
    -------
    dict of str to str
        Each test photo's id, by its hidden id. It is empty if the test was never hidden.

    Examples
    --------
    >>> predictions["id"].map(hidden_ids(load("workspace")))  # doctest: +SKIP
    """
    return _read(path).ids if (path := _path(release)).exists() else {}


def hidden_photos(workspace: WorkspaceLike) -> set[str]:
    """The hashes of the photos in any test split that was exported hidden. Show none of their labels."""
    return {sha256 for path in _folder(Workspace(workspace)).glob("*.json") for sha256 in _read(path).hashes}


def _folder(workspace: Workspace) -> Path:
    """Beside the archive, since these ids cannot be made again either."""
    return workspace.archive / "hidden-tests"


def _path(release: Release) -> Path:
    return _folder(release.workspace) / f"{release.fingerprint}.json"


def _read(path: Path) -> HiddenTest:
    try:
        test = HiddenTest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise CutlineError(f"{path}, with the ids of a hidden test, is damaged; restore it") from error
    check_format(path, test.format, FORMAT_VERSION)
    return test
