"""Choosing the importer for a path, and fetching the photos that it names by URL."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import crawler
from ..common.errors import CutlineError
from ..common.workspace import WorkspaceLike
from ..crawler.warc.framing import is_warc
from ..dataset.importing import ImportReport, import_path

if TYPE_CHECKING:
    from ..crawler.report import CrawlReport

CC_NEWS = "cc-news"


def import_and_fetch(
    workspace: WorkspaceLike,
    path: Path,
    *,
    delay: float | None,
    allow: Sequence[str],
    cc_news: Mapping[str, Any] | None = None,
    **options: Any,
) -> Iterator["ImportReport | CrawlReport"]:
    """Yield the report of each step as it ends, and then raise if no photo got in.

    `options` are those of `import_path`, and `cc_news` those of `import_cc_news`, for the path "cc-news".
    """
    cc_news = {name: value for name, value in (cc_news or {}).items() if value is not None}
    if cc_news or (str(path) == CC_NEWS and not path.exists()):
        if str(path) != CC_NEWS or any(options.values()):
            raise CutlineError("the options for CC-NEWS go only with 'import cc-news', and no others do")
        if not cc_news.keys() >= {"since", "until"}:
            raise CutlineError("'import cc-news' needs --since DAY and --until DAY")
        yield (crawled := crawler.import_cc_news(workspace, delay=delay, allow=allow, **cc_news))
        if crawled.failed and not any(day.articles for day in crawled.sources):
            raise CutlineError("no file of those days could be read")
        return
    if is_warc(path):
        from ..crawler.warc.importing import import_warc

        if any(options.values()):
            raise CutlineError("a WARC file takes no options but --delay and --allow")
        yield (crawled := import_warc(workspace, path, delay=delay, allow=allow))
        if crawled.failed:
            raise CutlineError(f"nothing in {path} could be read")
        return
    yield (report := import_path(workspace, path, **options))
    stored = report.added + report.already_there
    if report.queued:
        yield (fetched := crawler.fetch_wanted(workspace, delay=delay, allow=allow, source=report.source))
        stored += fetched.photos or not (fetched.drops or fetched.waiting)
    if not stored and (report.rejected or report.queued):
        raise CutlineError(f"no photo of {path} could be imported")
