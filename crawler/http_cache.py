"""Emptying Scrapy's HTTP cache, whose pages and photos cannot be told from those that were taken down."""

import shutil

from ..common.workspace import Workspace
from .settings import CrawlSettings

FOLDER = "cache/http"
_ENTRIES = f"cutline/??/{'[0-9a-f]' * 40}"  # and nothing else of a folder that the user chose


def clear_http_cache(workspace: Workspace, settings: CrawlSettings) -> None:
    """Delete what Scrapy's file and DBM storages hold, in the usual folder and in `HTTPCACHE_DIR`."""
    for name in {FOLDER, str(settings.scrapy.get("HTTPCACHE_DIR", FOLDER))}:
        for entry in (workspace.root / name).glob(_ENTRIES):
            shutil.rmtree(entry, ignore_errors=True)
        for file in (workspace.root / name).glob("cutline.db*"):
            file.unlink(missing_ok=True)
