"""What a release may show: no folder of this machine, no key in a URL, and no site that has opted out."""

import hashlib
import json
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from ...common.workspace import Workspace
from ..archive import Archive
from ..archive.bans import taken_down
from ..archive.signals import reserved
from ..publishers import publishing_host


def why_withheld(workspace: Workspace, rows: pd.DataFrame) -> "pd.Series":
    """For each row of a release's tables, 'taken-down' or 'opted-out' as the archive stands now, or ''."""
    is_reserved = np.zeros(len(rows), bool)
    if workspace.database.exists():
        with Archive(workspace) as archive:
            is_reserved = reserved(archive, rows)
    is_blank = (rows["size"] == 0).to_numpy() if "size" in rows else False  # in a release that was shared
    reasons = [taken_down(workspace, rows) | is_blank, is_reserved]
    return pd.Series(np.select(reasons, ["taken-down", "opted-out"], ""), rows.index, "str")


def publishing_hosts(rows: pd.DataFrame) -> "pd.Series":
    """The host of each row's page, or else of its photo, or ''. Publishers' signals are kept by it."""
    hosts = map(publishing_host, rows["page_url"].tolist(), rows["image_url"].tolist())
    return pd.Series(list(hosts), rows.index, "str")


def shareable(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with the names of their sources, publishers and files as they may be shared."""
    columns = [column for column in ("source", "publisher") if column in rows]
    public = {name: public_source(name) for column in columns for name in rows[column].unique()}
    names = [public_file_name(name) for name in rows["file_name"].tolist()]
    return rows.assign(
        **{column: rows[column].map(public).astype("str") for column in columns},
        file_name=pd.array(names, dtype="str"),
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


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]
