"""`cutline export` and `cutline hydrate`."""

from pathlib import Path
from typing import Annotated

import typer

from ..common.errors import CutlineError
from .bench import ReleaseName
from .importing import Allow, Delay
from .output import print_table, say

app = typer.Typer()


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.", show_default=False)
    ],
    format: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="NAME",
            help="imagefolder, webdataset, csv, croissant, urls (no photos), qrels, mteb, clip-benchmark"
            " or lmms-eval.",
        ),
    ] = "imagefolder",
    release: ReleaseName = None,
    hide_test: Annotated[
        bool, typer.Option("--hide-test", help="Give the test photos without captions, labels or URLs.")
    ] = False,
) -> None:
    """Write a release in a format that other tools read."""
    from ..dataset import exporting, load

    chosen = load(context.obj, release)
    report = exporting.export(chosen, folder, format, hide_test=hide_test)
    counts = ", ".join(f"{count:,} {split}" for split, count in report.photos.items())
    say(f"Exported the release {chosen.name} to {report.folder} as {format}: {counts}.")
    if report.left_out:
        print_table("Left out", ("reason", "photos"), report.left_out.most_common())
    for note in report.notes:
        say(note)


@app.command()
def hydrate(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="What 'export --format urls' wrote.", show_default=False)
    ],
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="The release's name in this workspace. [default: its own]"
        ),
    ] = None,
    articles: Annotated[
        bool | None,
        typer.Option(
            "--articles/--no-articles",
            help="Also fetch the photos' pages, for their text. [default: those that have a headline]",
        ),
    ] = None,
    delay: Delay = None,
    allow: Allow = None,
) -> None:
    """Fetch the photos of a shared release, and check each hash.

    Run it again to resume, or to retry the photos that failed.
    """
    from ..workflows import hydrating

    hydration = hydrating.hydrate(context.obj, folder, name, delay, allow or (), articles)
    release, coverage = hydration.release, hydration.coverage()
    counts = [(split, total, coverage.present[split]) for split, total in coverage.photos.items()]
    counts.append(("all", sum(coverage.photos.values()), sum(coverage.present.values())))
    # Rounded down, so that only a whole split shows 100%.
    rows = [(split, f"{n:,}", f"{held:,}", f"{1000 * held // max(n, 1) / 10}%") for split, n, held in counts]
    print_table(
        f"Release {release.name} ({release.fingerprint[:12]})",
        ("split", "photos", "present", "coverage"),
        rows,
    )
    if coverage.articles:
        say(f"\nArticles present: {coverage.articles_present:,} of {coverage.articles:,}.")
    if coverage.absent:
        print_table("Absent", ("reason", "photos"), coverage.absent.most_common())
        if "non-public-address" in coverage.absent:
            say("\nTo fetch from a host on a private network that you trust, name it with --allow HOST.")
        if not any(coverage.present.values()):
            raise CutlineError("none of the release's photos could be fetched")
        say("\nResults on this release will be marked as partial. Run 'cutline hydrate' again to retry.")
