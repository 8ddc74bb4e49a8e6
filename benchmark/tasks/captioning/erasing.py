"""Erasing what captioning has kept of photos that were taken down."""

from collections.abc import Collection

import pandas as pd

from ....common.cache import forget
from ....common.files import write_atomically
from ....common.workspace import Workspace
from ....dataset.archive import ID_DIGITS
from ...results.records import slug, table_bytes
from .captioners import BASELINES


def forget_captions(workspace: Workspace, sha256s: Collection[str]) -> None:
    """Erase the captions that models wrote for these photos, and all that the baselines quote.

    A baseline copies other photos' captions and articles, and its table does not say whose. No score changes.
    """
    if not sha256s:
        return
    forget(workspace.cache, sha256s)
    ids, baselines = {sha256[:ID_DIGITS] for sha256 in sha256s}, set(map(slug, BASELINES))
    for folder in (workspace.results, workspace.thinned):
        for path in sorted(folder.rglob("*.captioning*.photos.parquet")):
            try:
                table = pd.read_parquet(path)
            except ValueError:  # a damaged table is of no use, and may still hold the text
                path.unlink(missing_ok=True)
                continue
            goes = table["id"].isin(ids) | (path.name.partition(".")[0] in baselines)
            if (table["caption"][goes] != "").any():
                write_atomically(path, table_bytes(table.assign(caption=table["caption"].mask(goes, ""))))
