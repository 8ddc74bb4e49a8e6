"""`cutline crawl`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..common.errors import CutlineError
from .output import print_table, say

if TYPE_CHECKING:
    from ..crawler import CrawlReport

app = typer.Typer()


@app.command()
def crawl(
    context: typer.Context,
    urls: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[URL]...",
            help="Feeds, sitemaps, sections, articles or home pages. [default: the configured sources]",
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="DATE", help="Take all articles from this day on (YYYY-MM-DD), and none before."
        ),
    ] = None,
    delay: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The pause between requests to one host. [default: 1]"),
    ] = None,
    shard: Annotated[
        str | None,
        typer.Option(metavar="K/N", help="Take only share K of N of the sources, as one of N machines."),
    ] = None,
    retry: Annotated[
        list[str] | None,
        typer.Option(metavar="REASON", help="Also try again what was dropped for this reason; see status."),
    ] = None,
    reread: Annotated[
        bool,
        typer.Option("--reread", help="Extract again from the stored pages, and fetch only new photos."),
    ] = False,
) -> None:
    """Store the new captioned photos of some sources."""
    from .. import crawler

    report = crawler.crawl(
        context.obj, urls or (), since=since, delay=delay, shard=shard, retry=retry or (), reread=reread
    )
    print_report(report)
    if report.failed:
        first = report.sources[0]
        raise CutlineError(f"every source failed; {first.source}: {first.failure}")


def print_report(report: "CrawlReport", way_to_allow: str = "in allow under [crawl]") -> None:
    """A row for each source, then what the user may want to act on."""
    print_table(
        f"New photos: {report.photos:,}",
        ("source", "articles", "photos", "dropped"),
        (
            (
                source.source,
                f"{source.articles:,}",
                f"{source.photos:,}",
                ", ".join(f"{count:,} {reason}" for reason, count in source.drops.most_common()),
            )
            for source in report.sources
        ),
        left=(0, 3),
    )
    if report.elsewhere:
        total = len(report.sources) + len(report.elsewhere)
        say(f"Sources left to other shards: {len(report.elsewhere):,} of {total:,}")
    for source in report.sources:
        if source.strays:
            say(
                f"{source.source} leads to articles on {', '.join(source.strays)}, which another shard crawls"
                " too. Name that site as the source's publisher in every machine's cutline.toml."
            )
        if source.failure:
            say(f"Failed: {source.source}: {source.failure}")
        if source.gap:
            say(f"Probably missed: articles of {source.source}: {source.gap}. Crawl it more often.")
        if source.left_out:
            say(f"Left out: {source.left_out:,} older sitemaps and articles of {source.source}; see --since")
    if report.drops["non-public-address"]:
        say(f"A host on a non-public address was refused. If it is yours, name it {way_to_allow}.")
    if report.waiting:
        say(f"URLs left for the next run: {report.waiting:,}")
