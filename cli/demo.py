"""`cutline demo`."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from .daily import print_steps
from .output import say

app = typer.Typer()


@app.command()
def demo(
    context: typer.Context,
    photos: Annotated[
        Path | None,
        typer.Option(metavar="MANIFEST", help="Publish these photos and captions, not synthetic ones."),
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Only run the news site, for you to crawl, until Ctrl-C.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port for --serve. 0 takes any free one.")
    ] = 8700,
    practice: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", file_okay=False, help="Only write synthetic photos to search and tag here."
        ),
    ] = None,
) -> None:
    """Run a small news site on this computer, then crawl it, build a dataset and rank models on it."""
    if practice and (photos or serve):
        raise typer.BadParameter("--practice only writes photos; leave out --photos and --serve")
    if practice:
        from ..workflows.newsroom import write_practice_photos

        write_practice_photos(practice)
        return say(f"Wrote synthetic photos to {practice / 'captioned'} and {practice / 'new'}")

    from ..workflows import demo

    if serve:
        with demo.published(photos, port) as (front_page, stories), suppress(KeyboardInterrupt):
            say(f"Serving {stories:,} practice stories at {front_page} until Ctrl-C")
            threading.Event().wait()
    else:
        print_steps(demo.demo(context.obj, photos))
