"""Tagging photos that are dropped on the page. They are not kept."""

import base64
import tempfile
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, request

from ...benchmark.site.explorer import THUMBNAIL_SIDE, thumbnail
from ...benchmark.tagging.saved import SavedModel
from ...common.errors import CutlineError
from ...dataset.images import open_photo
from ..library import library
from ..rendering import render

blueprint = Blueprint("tag", __name__)


@blueprint.route("/tag.html", methods=["GET", "POST"])
def page() -> Response:
    subjects, model, results, problem = request.args.get("subjects", ""), None, [], ""
    has_uploads = bool(request.files)  # read first, so that one which is too large is always refused
    try:
        model = library.tagger(subjects) if library.can_tag(subjects) or has_uploads else None
        results = _tagged(model) if model and has_uploads else []
    except CutlineError as error:
        problem = str(error)
    values = {"subjects": subjects, "max_bytes": request.max_content_length, "problem": problem}
    return render("tag", model=model, results=results, **values)


def _tagged(model: SavedModel) -> list[dict[str, Any]]:
    uploads = request.files.getlist("photo")
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, str(number)) for number in range(len(uploads))]
        for upload, path in zip(uploads, paths, strict=True):
            upload.save(path)
        annotations = library.annotate(model, paths, explain=model.spec.has_nearest)
        return [
            {"name": upload.filename, "annotation": one, "preview": "" if one.error else _preview(one.path)}
            for upload, one in zip(uploads, annotations, strict=True)
        ]


def _preview(path: Path) -> str:
    return base64.b64encode(thumbnail(open_photo(path, min_side=THUMBNAIL_SIDE))).decode()
