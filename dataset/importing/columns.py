"""Finding a manifest's header, and what its columns hold."""

import re
from collections.abc import Mapping
from pathlib import Path

from ...common.errors import CutlineError
from ...common.tables import Cells, Header, find_headers
from ...common.text import as_text

Columns = dict[str, int]  # the position of each field

# The usual names of each field, the likeliest first, without case, spaces or punctuation.
NAMES = {
    "image": "image imagepath imagefile imagefilename imgpath imgfile photopath photofile filepath filename"
    " path file localpath img photo picture imagename photoname",
    "image_url": "imageurl imgurl photourl pictureurl imagelink imglink photolink imagesrc imgsrc mediaurl"
    " contenturl src",
    "url": "url link",  # of the photo or of its page
    "page_url": "pageurl articleurl storyurl sourceurl weburl articlelink pagelink permalink",
    "caption": "caption imagecaption photocaption captiontext captions cutline captionabstract"
    " imagedescription description text",
    "credit": "credit photocredit imagecredit creditline credits photographer byline creator agency",
    "publisher": "publisher publication outlet newspaper sitename site domain source",
    "headline": "headline articleheadline articletitle title",
    "text": "articletext articlebody article fulltext bodytext body text content",
    "alt": "alt alttext",
    "keywords": "keywords keyword tags tag labels label annotations",
    "split": "split subset set partition",
    "published": "published publishedat publishedon publisheddate datepublished publicationdate publishdate"
    " pubdate publishedtime publishtime publicationtime date datetime timestamp photodate datetaken"
    " datecreated createdate createdat created datetimeoriginal",
}


def manifest_headers(
    path: Path, encoding: str | None, chosen: Mapping[str, str]
) -> list[tuple[Header, Columns]]:
    """The header of each table in the file that is a manifest, with the column of each field."""
    if unknown := sorted(chosen.keys() - NAMES.keys()):
        raise CutlineError(f"--column: unknown field '{unknown[0]}'; use {', '.join(NAMES)}")
    headers = find_headers(path, lambda cells: len(_columns(cells, chosen)), encoding=encoding)
    found = [(header, _columns(header.cells, chosen)) for header in headers]
    if usable := [(header, columns) for header, columns in found if not _lack(columns, chosen)]:
        return usable
    best = max(headers, key=Header.rank, default=None)
    if not best or not any(map(as_text, best.cells)):
        raise CutlineError(f"{path.name} is empty")
    names = ", ".join(filter(None, map(as_text, best.cells)))[:200]
    raise CutlineError(
        f"{path.name} has {_lack(_columns(best.cells, chosen), chosen)}. Its header reads: {names}"
    )


def column_key(name: object) -> str:
    """'Image URL', 'image_url' and 'Date (UTC)' without what differs between spellings."""
    return re.sub(r"\([^()]*\)|[\W_]", "", as_text(name).casefold())


def _columns(cells: Cells, chosen: Mapping[str, str]) -> Columns:
    keys = [column_key(cell) for cell in cells]
    columns = {
        field: keys.index(column_key(name))
        for field, name in chosen.items()
        if name and column_key(name) in keys
    }
    free = {key: index for index, key in reversed(list(enumerate(keys))) if index not in columns.values()}
    for field, names in NAMES.items():
        if field not in chosen and (name := next((n for n in names.split() if n in free), None)):
            columns[field] = free.pop(name)
    return columns


def _lack(columns: Columns, chosen: Mapping[str, str]) -> str:
    has = columns.keys()
    if absent := [name for field, name in chosen.items() if name and field not in has]:
        return f"no column '{absent[0]}'"
    if not has & {"image", "image_url", "url"}:
        return "no column of image paths or URLs; call it 'image', or name it with --column image=NAME"
    if not has & {"caption", "keywords"}:
        return "no column of captions or keywords; call it 'caption', or name it with --column caption=NAME"
    return ""
