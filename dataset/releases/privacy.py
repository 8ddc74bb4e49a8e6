"""Names of files and sources as a release may show them: no folder of this machine, and no key in a URL."""

import hashlib
import json
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

import pandas as pd


def shareable(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with the names of their sources and files as they may be shared."""
    sources = {source: public_source(source) for source in rows["source"].unique()}
    names = [public_file_name(name) for name in rows["file_name"].tolist()]
    return rows.assign(
        source=rows["source"].map(sources).astype("str"), file_name=pd.array(names, dtype="str")
    )


def public_file_name(name: str) -> str:
    """A file's name as it may be shared: without the folders of an absolute path."""
    absolute = name.startswith(("/", "\\", "~")) or name[1:3] in (":\\", ":/")
    return PureWindowsPath(name).name if absolute else name


def public_source(source: str) -> str:
    """A source's name as it may be shared: without a URL's password, and with a hash for its query."""
    if not source.startswith(("http://", "https://")):
        return public_file_name(source)
    parts = urlsplit(source)
    query = f"#{short_hash(parts.query)}" if parts.query else parts.fragment and f"#{parts.fragment}"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}{query}"


def short_hash(value: object, digits: int = 8) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:digits]
