"""`cutline reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from .output import print_table, say

app = typer.Typer()


@app.command()
def reproduce(
    context: typer.Context,
    manifest: Annotated[
        Path, typer.Argument(metavar="MANIFEST", help="Corel5k's images, keywords and split.")
    ],
    blobs: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Duygulu's blob tokens, as Mulan publishes them.")
    ] = None,
) -> None:
    """Rerun the two papers' experiments on Corel5k, and print our figures beside theirs."""
    from ..benchmark import reproduction

    for table in reproduction.reproduce(context.obj, manifest, blobs=blobs):
        print_table(table.title, table.columns, table.rows)
        say(table.note)
