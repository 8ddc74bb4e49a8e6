"""Croissant 1.0 metadata (MLCommons) for an export's table and photos."""

from typing import Any

import pyarrow as pa

from ..images import PLAIN_FORMATS
from ..releases import Release
from .citation import ExportSettings, bibtex

TABLE = "photos.parquet"
IMAGES = "images"

# The specification's context, whole: its validator warns of any other.
_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes"
    " isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace"
    " samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
} | {term: f"cr:{term}" for term in _TERMS.split()}


def describe(
    release: Release, settings: ExportSettings, schema: pa.Schema, table_sha256: str
) -> dict[str, Any]:
    """The record set `photos` has a field for each column. If there are files, `images` joins it by id."""
    table = {"@type": "cr:FileObject", "@id": TABLE, "name": TABLE, "contentUrl": TABLE}
    files: list[dict[str, Any]] = [
        table | {"encodingFormat": "application/x-parquet", "sha256": table_sha256}
    ]
    records = [_record_set("photos", [_column(field) for field in schema])]
    if "file_name" in schema.names:
        images = {"@type": "cr:FileSet", "@id": "image-files", "name": "image-files"}
        media_types = [f"image/{format.lower()}" for format in PLAIN_FORMATS]
        files.append(images | {"includes": f"{IMAGES}/*", "encodingFormat": media_types})
        id = _file_field("id", "Text", "filename") | {"references": {"field": {"@id": "photos/id"}}}
        id["source"]["transform"] = {"regex": r"^([^.]+)\."}
        records.append(_record_set("images", [id, _file_field("image", "ImageObject", "content")]))
    creators = [{"@type": "sc:Person", "name": name} for name in settings.authors]
    creators += [{"@type": "sc:Organization", "name": name} for name in settings.organisations]
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": settings.title_of(release),
        # The specification requires these two, so each has a stand-in.
        "url": str(settings.url or f"urn:cutline:release:{release.fingerprint}"),
        "creator": creators or [{"@type": "sc:Person", "name": "Anonymous"}],
        "citeAs": bibtex(release, settings),
        "description": "News photos with captions and labels, built with Cutline. The photos and captions"
        " belong to their publishers. README.md is the card.",
        "identifier": release.fingerprint,
        "version": "1.0.0",  # a release never changes
        "datePublished": release.manifest.created.date().isoformat(),
        "license": str(settings.license),
        "distribution": files,
        "recordSet": records,
    }


def _record_set(name: str, fields: list[dict[str, Any]]) -> dict[str, Any]:
    key = {"@id": f"{name}/id"}
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "key": key, "field": fields}


def _column(field: pa.Field) -> dict[str, Any]:
    kind = {"int64": "Integer", "timestamp[us, tz=UTC]": "Date"}.get(str(field.type), "Text")
    source = {"fileObject": {"@id": TABLE}, "extract": {"column": field.name}}
    return _field("photos", field.name, kind, source) | {"repeated": pa.types.is_list(field.type)}


def _file_field(name: str, kind: str, part: str) -> dict[str, Any]:
    source = {"fileSet": {"@id": "image-files"}, "extract": {"fileProperty": part}}
    return _field("images", name, kind, source)


def _field(records: str, name: str, kind: str, source: dict[str, Any]) -> dict[str, Any]:
    identity = {"@type": "cr:Field", "@id": f"{records}/{name}", "name": name}
    return identity | {"dataType": f"sc:{kind}", "source": source}
