"""`cutline demo`."""

from pathlib import Path
from typing import Annotated

import typer

from .daily import print_steps

app = typer.Typer()


@app.command()
def demo(
    context: typer.Context,
    photos: Annotated[
        Path | None,
        typer.Option(metavar="MANIFEST", help="Publish these photos and captions, not synthetic ones."),
    ] = None,
) -> None:
    """Serve a newsroom on loopback, then crawl, build, bench and report on it."""
    from ..workflows.demo import demo

    print_steps(demo(context.obj, photos))
