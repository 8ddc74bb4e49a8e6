"""A manifest: a table with a row for each photo."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.request import url2pathname

from ...common.dates import OrderOfDates, read_date
from ...common.errors import CutlineError, Rejected
from ...common.tables import Cells, Header
from ...common.text import as_text
from ..archive import Sighting
from ..folders import SUFFIXES, Listings
from ..publishers import publisher_of
from ..urls import web_url
from .cells import class_names, is_class_number, named_classes, structure_of, texts_in
from .columns import Columns, manifest_headers
from .intake import ImportItem, read_file

MAX_HEADLINE_CHARACTERS = 1_000  # and a publisher's name
SPLITS = {
    "": "",
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
    "gap": "",
}
_NOTHING = {"n/a", "#n/a", "na", "nan", "nat", "null", "none", "-", "\\n"}
_WORDED = ("caption", "credit", "alt", "publisher", "headline", "text", "keywords", "split")
_URL = re.compile(r"https?://", re.IGNORECASE)

Record = dict[str, Any]


class ManifestReader:
    """A manifest that was read through once and found usable. Nothing is written meanwhile."""

    def __init__(
        self,
        path: Path,
        folder: Path,
        *,
        columns: Mapping[str, str],
        date_order: str | None,
        encoding: str | None,
    ) -> None:
        self._folder, self._listings = folder, Listings()
        self._headers = manifest_headers(path, encoding, columns)
        self._classes = class_names(path) if self._headers[0][0].table.unit == "row" else {}
        self._unreadable_dates: list[str] = []
        self._more_captions = self._class_numbers = 0  # rows that had them
        self.total = 0
        dates, found, first, refusal = OrderOfDates(), False, "", ""
        for where, record in self._records():
            self.total += 1
            if isinstance(record, Rejected):
                refusal = refusal or f"{where}: {record}"
            else:
                dates.observe(_text(record, "published"), f"{path.name}, {where}")
                found = found or self._has_photo(record)
                first = first or _place(record)
                self._more_captions += "more_captions" in record
                self._class_numbers += "class_number" in record
        if not self.total:
            raise CutlineError(f"{path.name} has a header but no rows")
        if not (found or first) and refusal:
            raise CutlineError(f"no row of {path.name} can be used; {refusal}")
        if not found:
            raise CutlineError(
                f"none of the photos in {path.name} is in {self._folder} (the first is '{first[:200]}'); "
                "name their folder with --images"
            )
        self._orders = dates.settle(date_order and date_order.lower())

    def items(self, source: str) -> Iterator[ImportItem]:
        for where, record in self._records():
            name = "" if isinstance(record, Rejected) else self._file_name(_place(record))[:200]
            yield ImportItem(
                f"{where} ({name})" if name else where,
                partial(self._read, source, record),
                text=_article(record),
            )

    def notes(self) -> list[str]:
        """What the user should know, once the items are read."""
        notes, (header, columns) = [], self._headers[0]
        if (encoding := header.table.assumed_encoding) and not encoding.startswith("utf"):
            notes.append(f"The file is not Unicode, and was read as {encoding}; --encoding names another.")
        if not columns.keys() & {"published", "split"}:
            notes.append("No column of dates or of splits was found; name one with --column published=NAME.")
        if dates := self._unreadable_dates:
            notes.append(f"Rows kept without their unreadable date: {len(dates):,}, such as '{min(dates)}'.")
        if self._more_captions:
            notes.append(f"Rows with several captions, of which the first was kept: {self._more_captions:,}.")
        if self._class_numbers:
            notes.append(
                f"Rows kept without their class numbers, which have no names: {self._class_numbers:,}."
            )
        return notes

    def _records(self) -> Iterator[tuple[str, Record | Rejected]]:
        for header, columns in self._headers:
            for number, cells in header.table.rows():
                where = f"{header.table.unit} {number}"
                if isinstance(cells, Rejected):
                    yield where, cells
                elif number > header.number and cells != header.cells and any(map(_filled, cells)):
                    yield where, _record(header, columns, cells, self._classes)

    def _has_photo(self, record: Record) -> bool:
        place = _place(record)
        with suppress(Rejected):
            is_named = _embedded(record) or _image_url(record)
            return bool(is_named or (place and os.path.isfile(self._listings.find(self._path(place)))))  # noqa: PTH113
        return True  # several files fit its name, which the row's rejection will say

    def _path(self, place: str) -> Path:
        if place.lower().startswith("file:"):
            place = url2pathname(place[len("file:") :].removeprefix("//").removeprefix("localhost"))
        return self._folder / os.path.expanduser(place.replace("\\", "/"))  # noqa: PTH111

    def _file_name(self, place: str) -> str:
        """The photo's path from the manifest's folder, or else its name: never a path of this machine."""
        if not place or _URL.match(place):
            return _url(place)
        path = self._path(place)
        inside = path.is_relative_to(self._folder) and not re.match(r"[A-Za-z]:[/\\]", place)
        return as_text(PurePosixPath(path.relative_to(self._folder)) if inside else path.name)

    def _read(self, source: str, record: Record | Rejected) -> tuple[Sighting, bytes | None]:
        if isinstance(record, Rejected):
            raise record
        place, url, data = _place(record), _image_url(record), _embedded(record)
        if not (place or data):
            raise Rejected("no-image", "the row names no photo")
        split = _text(record, "split").casefold()
        if split not in SPLITS:
            raise Rejected("unknown-split", f"'{split[:50]}' is not train, dev or test")
        caption, keywords = _text(record, "caption"), _keywords(record.get("keywords"))
        if not (caption or keywords or split):
            raise Rejected("no-caption", "the row has neither a caption nor keywords")
        local = not _URL.match(place)
        if not (local or url):
            raise Rejected("bad-url", "it has no valid host")
        if local and not data:
            try:
                data = read_file(self._listings.find(self._path(place)))
            except Rejected as error:
                if not (url and error.reason == "missing-file"):
                    raise
        date = _text(record, "published")
        published = read_date(date, self._orders)
        if date and not published:
            self._unreadable_dates.append(date[:50])
        page_url = _url(record.get("page_url")) or _stand_in_url(_article(record))
        return Sighting(
            source=source,
            image_url=url,
            page_url=page_url,
            file_name=self._file_name(place) if local else "",
            caption=caption,
            credit=_text(record, "credit"),
            alt=_text(record, "alt"),
            keywords=keywords,
            split=SPLITS[split],
            published=published,
            published_source="manifest" if published else "",
            publisher=_publisher(record, page_url),
            headline=_text(record, "headline")[:MAX_HEADLINE_CHARACTERS],
        ), data


def _filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _record(
    header: Header, columns: Columns, cells: Cells, classes: Mapping[int, Sequence[str]]
) -> Record | Rejected:
    if header.table.unit == "line" and any(map(_filled, cells[len(header.cells) :])):
        return Rejected("bad-row", f"{len(cells)} cells under {len(header.cells)} columns; check its quotes")
    record = {field: cells[index] for field, index in columns.items() if index < len(cells)}
    if url := record.pop("url", None):
        # It is the photo's if the table names photos in no other way, or if it ends like a photo's.
        alone = not columns.keys() & {"image", "image_url"}
        of_photo = alone or str(url).partition("?")[0].lower().endswith(tuple(SUFFIXES))
        record.setdefault("image_url" if of_photo else "page_url", url)
    try:
        for field in _WORDED:
            if field in record and columns[field] in classes:
                record[field] = named_classes(record[field], classes[columns[field]])
        # In a spreadsheet, a keyword such as 2016 becomes a number unasked.
        _flatten(record, numbers_are_classes=not header.table.unit.startswith("sheet"))
    except Rejected as error:
        return error
    return record


def _flatten(record: Record, *, numbers_are_classes: bool) -> None:
    """Replace each list or object by its text, and note in the record what that leaves out."""
    numbered = [
        field for field in ("caption", "keywords") if is_class_number(structure_of(record.get(field)))
    ]
    for field in numbered if numbers_are_classes else ():
        record["class_number"] = as_text(record.pop(field))
    for field in _WORDED:
        if isinstance(cell := structure_of(record.get(field)), list | tuple | set | dict):
            texts = texts_in(cell, field)
            if field in ("keywords", "text"):
                record[field] = texts
            elif field == "credit":
                record[field] = ", ".join(texts)
            elif field == "caption" and len(texts) > 2 and all(re.fullmatch(r"[!-~]+", t) for t in texts):
                record[field] = " ".join(texts)  # the words of one caption
            else:
                record[field] = texts[0] if texts else ""
                if field == "caption" and len(texts) > 1:
                    record["more_captions"] = True
    if "class_number" in record and not (_text(record, "caption") or _keywords(record.get("keywords"))):
        raise Rejected("class-number", f"'{record['class_number'][:50]}' has no name; give the class as text")


def _text(record: Record, field: str) -> str:
    text = as_text(record.get(field))
    return "" if text.casefold() in _NOTHING else text


def _article(record: Record | Rejected) -> str:
    """The text of a row's article, a paragraph to a line. A link or a number in its column is none."""
    cell = None if isinstance(record, Rejected) else record.get("text")
    paragraphs = cell.splitlines() if isinstance(cell, str) else cell if isinstance(cell, list) else ()
    text = "\n".join(filter(None, map(as_text, paragraphs)))
    is_link = _URL.match(text) and " " not in text
    return "" if is_link or text.isdigit() or text.casefold() in _NOTHING else text


def _stand_in_url(article: str) -> str:
    """What joins a photo to an article that has no address."""
    return article and f"urn:sha256:{hashlib.sha256(article.encode()).hexdigest()[:32]}"


def _publisher(record: Record, page_url: str) -> str:
    """A URL there may be that of a feed, which says less than the page's own."""
    if url := _url(record.get("publisher")):
        return "" if publisher_of(page_url) else publisher_of(url)
    return _text(record, "publisher").removeprefix("www.")[:MAX_HEADLINE_CHARACTERS]


def _embedded(record: Record) -> bytes | None:
    """The photo itself, which Parquet files from Hugging Face hold."""
    image = record.get("image")
    data = image.get("bytes") if isinstance(image, dict) else image
    return data if isinstance(data, bytes) else None


def _place(record: Record) -> str:
    """The path or URL of a row's photo. Spaces inside a path are part of it."""
    for cell in (record.get("image"), record.get("image_url")):
        value = cell.get("path") if isinstance(cell, dict) else cell
        if isinstance(value, str | int) and (place := str(value).strip()):
            return place.replace("\0", "").encode(errors="replace").decode()
    return ""


def _url(cell: object) -> str:
    """The web address in a cell, without any password in it, or ''."""
    with suppress(Rejected):
        if isinstance(cell, str) and _URL.match(text := as_text(cell)):
            return web_url(text)
    return ""


def _image_url(record: Record) -> str:
    return _url(record.get("image")) or _url(record.get("image_url"))


def _keywords(cell: object) -> tuple[str, ...]:
    """Keywords from a list, or separated by ; or | or commas."""
    if not isinstance(cell, list | tuple):
        text = cell if isinstance(cell, str) else as_text(cell)
        separator = next((mark for mark in ";|\n" if mark in text), ",")
        cell = [] if text.strip().casefold() in _NOTHING else text.split(separator)
    return tuple(filter(None, map(as_text, cell)))
