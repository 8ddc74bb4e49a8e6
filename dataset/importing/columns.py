"""Finding a manifest's header, and what its columns hold."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from ...common.errors import CutlineError, Rejected
from ...common.tables import Cells, Table
from ...common.text import as_text

HEADER_WITHIN_ROWS = 100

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
    "alt": "alt alttext",
    "keywords": "keywords keyword tags tag labels label annotations",
    "split": "split subset set partition",
    "published": "published publishedat publishedon publisheddate datepublished publicationdate publishdate"
    " pubdate publishedtime publishtime publicationtime date datetime timestamp photodate datetaken"
    " datecreated createdate createdat created datetimeoriginal",
}


@dataclass(frozen=True)
class Header:
    table: Table
    number: int  # of its row
    cells: Cells
    columns: dict[str, int]  # by field


def find_headers(name: str, readings: list[list[Table]], chosen: Mapping[str, str]) -> list[Header]:
    """The header of each table that has one, in the reading that makes the most sense of the file."""
    if unknown := sorted(chosen.keys() - NAMES.keys()):
        raise CutlineError(f"--column: unknown field '{unknown[0]}'; use {', '.join(NAMES)}")
    options = [[_best_row(table, chosen) for table in tables] for tables in readings]
    headers = max(options, key=lambda option: max(map(_merit, option), default=()), default=[])
    usable = [header for header in headers if not _lack(header, chosen)]
    if usable:
        return usable
    best = max(headers, key=_merit, default=None)
    if not best or not any(map(as_text, best.cells)):
        raise CutlineError(f"{name} is empty")
    found = ", ".join(filter(None, map(as_text, best.cells)))[:200]
    raise CutlineError(f"{name} has {_lack(best, chosen)}. Its header reads: {found}")


def _best_row(table: Table, chosen: Mapping[str, str]) -> Header:
    rows = islice(table.rows(), HEADER_WITHIN_ROWS)
    best = Header(table, 0, (), {})
    for number, cells in rows:
        if not isinstance(cells, Rejected):
            header = Header(table, number, cells, _columns(cells, chosen))
            if len(header.columns) > len(best.columns) or not any(best.cells):
                best = header
    return best


def _merit(header: Header) -> tuple[int, ...]:
    return len(header.columns), len(header.cells)


def _key(name: object) -> str:
    """'Image URL', 'image_url' and 'Date (UTC)' without what differs between spellings."""
    return re.sub(r"\([^()]*\)|[\W_]", "", as_text(name).casefold())


def _columns(cells: Cells, chosen: Mapping[str, str]) -> dict[str, int]:
    keys = [_key(cell) for cell in cells]
    columns = {field: keys.index(_key(name)) for field, name in chosen.items() if name and _key(name) in keys}
    free = {key: index for index, key in reversed(list(enumerate(keys))) if index not in columns.values()}
    for field, names in NAMES.items():
        if field not in chosen and (name := next((n for n in names.split() if n in free), None)):
            columns[field] = free.pop(name)
    return columns


def _lack(header: Header, chosen: Mapping[str, str]) -> str:
    has = header.columns.keys()
    if absent := [name for field, name in chosen.items() if name and field not in has]:
        return f"no column '{absent[0]}'"
    if not has & {"image", "image_url", "url"}:
        return "no column of image paths or URLs; call it 'image', or name it with --column image=NAME"
    if not has & {"caption", "keywords"}:
        return "no column of captions or keywords; call it 'caption', or name it with --column caption=NAME"
    return ""
