"""`cutline import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..common.errors import CutlineError
from .crawl import print_report
from .output import print_table, say

if TYPE_CHECKING:
    from ..dataset.importing import ImportReport

app = typer.Typer()

Delay = Annotated[
    float | None, typer.Option(min=0, metavar="SECONDS", help="Between requests to one host. [default: 1]")
]
Allow = Annotated[
    list[str] | None,
    typer.Option(metavar="HOST", help="Let photos come from this non-public host. Repeatable."),
]


@app.command("import")
def import_(
    context: typer.Context,
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", show_default=False, help="A manifest, folder, WARC file or workspace, or cc-news."
        ),
    ],
    images: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where a manifest's paths start. [default: its own folder]"),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=NAME", help="The column that holds a field, as in caption=Legende. Repeatable."
        ),
    ] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy|ymd", help="How to read a date such as 03/04/2024.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of text that is not Unicode or Windows-1252.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Record the photos under this name. [default: from PATH]"),
    ] = None,
    recheck: Annotated[
        bool, typer.Option("--recheck", help="Read all of a workspace merged before, to restore lost files.")
    ] = False,
    since: Annotated[str | None, typer.Option(metavar="DAY", help="For cc-news: the first day.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DAY", help="For cc-news: the last day.")] = None,
    language: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODE", help="For cc-news: only pages in this language, such as en. Repeatable."
        ),
    ] = None,
    host: Annotated[
        list[str] | None,
        typer.Option("--host", metavar="HOST", help="For cc-news: only this site's pages. Repeatable."),
    ] = None,
    max_photos: Annotated[
        int | None,
        typer.Option(
            "--max-photos",
            "--limit",
            min=1,
            metavar="N",
            help="For cc-news: the most photos of all the days.",
        ),
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="For cc-news: a server in Common Crawl's place.")
    ] = None,
    delay: Delay = None,
    allow: Allow = None,
) -> None:
    """Add photos from a manifest, a folder, a WARC file, another workspace, or Common Crawl (PATH: cc-news).

    A manifest is a CSV, TSV, JSON Lines, Parquet or xlsx table of image paths or URLs, with captions or
    keywords. A folder's photos need captions in them or in sidecars. Importing twice adds nothing.
    """
    from ..dataset.importing import ImportReport
    from ..workflows.importing import import_and_fetch

    columns = dict(map(_field_and_name, column or ()))
    manifest = {"images": images, "columns": columns, "date_order": date_order, "encoding": encoding}
    cc_news = {"since": since, "until": until, "mirror": mirror}
    cc_news |= {"languages": language or None, "hosts": host or None, "max_photos": max_photos}
    fetching = {"delay": delay, "allow": allow or (), "cc_news": cc_news}
    for report in import_and_fetch(context.obj, path, source=source, recheck=recheck, **fetching, **manifest):
        if isinstance(report, ImportReport):
            _print(report)
        else:
            print_report(report, "with --allow HOST")


def _field_and_name(option: str) -> tuple[str, str]:
    field, equals, name = option.partition("=")
    if not equals:
        raise CutlineError(f"--column takes FIELD=NAME, as in caption=Legende, not '{option}'")
    return field.strip().lower().replace("-", "_"), name


def _print(report: "ImportReport") -> None:
    counts = f"{report.added:,} added, {report.already_there:,} already there"
    counts += f", {report.rejected.total():,} rejected"
    say(f"Photos of {report.source}: {counts}" + (f", {report.queued:,} to fetch." if report.queued else "."))
    if report.rejected:
        rows = [
            (reason, f"{count:,}", report.examples[reason]) for reason, count in report.rejected.most_common()
        ]
        print_table("Rejected", ("reason", "count", "first"), rows, left=(0, 2))
    if report.corrected:
        say(f"Earlier statements that these supersede: {report.corrected:,}.")
    for note in report.notes:
        say(note)
