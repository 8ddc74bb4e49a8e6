"""One photo: its page, and its pixels."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from flask import Blueprint, Response, abort, request

from ...benchmark.site.explorer import THUMBNAIL_SIDE, thumbnail
from ...common.cache.hashes import file_stamp
from ...common.errors import CutlineError, Rejected
from ...common.files import write_atomically
from ...dataset.archive import photo_path
from ...dataset.images import inspect_photo, open_photo
from ..library import NOT_HERE, library
from ..photos import is_hash
from ..rendering import address, current_view, render
from .keywords import review_of
from .lists import PAGE_PHOTOS

LARGE_SIDE = 2560

blueprint = Blueprint("photo", __name__)


@blueprint.get("/photo.html")
def page() -> Response:
    if not (sightings := library.sightings(request.args.get("photo", ""))):
        abort(404, NOT_HERE)
    photo, info = sightings[0], None
    with suppress(Rejected):
        info = inspect_photo(photo.path, decode=False)
    review = None if photo.is_archived else review_of(photo, library.writer())
    return render("photo", photo=photo, others=sightings[1:], info=info, review=review, **_place())


def _place() -> dict[str, object]:
    """Links to the list from which the photo was opened, and to its neighbours there."""
    view, name = current_view(), request.args.get("list")
    name = name if name in ("archive", "duplicates") else "search"
    back = address(name, **view, page=request.args.get("page"))
    links: dict[str, object] = {"page": name, "back": back, "position": ""}
    at, around = min(request.args.get("at", -1, type=int), 2**40), {}
    if at >= 0:
        with suppress(CutlineError):
            first = max(at - 1, 0)
            listing = (library.browse if name == "archive" else library.search)(view, first, 3)
            around = dict(enumerate(listing.photos, first))
            links["position"] = f"{at + 1:,} of {listing.total:,}"
        number = at // PAGE_PHOTOS + 1
        links["back"] = f"{address(name, **view, page=number if number > 1 else None)}#at-{at}"
    for link, place in {"previous": at - 1, "next": at + 1}.items():
        links[link] = place in around and address(
            "photo", photo=around[place].id, list=name, at=place, **view
        )
    return links


@blueprint.get("/archive/photos/<string(length=2):_folder>/<sha256>")
def archived_picture(_folder: str, sha256: str) -> Response:
    if not is_hash(sha256):
        abort(404)
    return _picture(photo_path(library.workspace, sha256), sha256)  # `remove` deletes what bears this name


@blueprint.get("/folder/picture")
def folder_picture() -> Response:
    found = library.sightings(request.args.get("photo", ""))
    if not found or found[0].is_archived:
        abort(404)
    path = found[0].path
    return _picture(path, hashlib.sha256(os.fsencode(f"{path}\0{file_stamp(path)}")).hexdigest())


def _picture(path: Path, version: str) -> Response:
    """A JPEG that is made here: a browser shows no raw or HEIC file, and is never sent a file's own bytes."""
    if not path.is_file():
        abort(404)
    response = Response(mimetype="image/jpeg", headers={"Cache-Control": "private, no-cache"})
    response.set_etag(version)
    if version not in request.if_none_match:
        try:
            response.data = _scaled(path, LARGE_SIDE) if "large" in request.args else _small(path, version)
        except Rejected:
            abort(404)
    return response.make_conditional(request)  # pyright: ignore[reportReturnType]


def _small(path: Path, version: str) -> bytes:
    kept = library.workspace.cache / "thumbnails" / f"{version}.jpg"
    with suppress(OSError):
        return kept.read_bytes()
    data = _scaled(path, THUMBNAIL_SIDE)
    with suppress(OSError):  # it can be shown from a full disk too
        write_atomically(kept, data)
    return data


def _scaled(path: Path, side: int) -> bytes:
    return thumbnail(open_photo(path, min_side=side * 2 // 3), side)
