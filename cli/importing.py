"""`cutline import`."""

from pathlib import Path
from typing import Annotated

import typer

from .output import say

app = typer.Typer()


@app.command("import")
def import_(context: typer.Context, path: Annotated[Path, typer.Argument()]) -> None:
    """Add photos from a manifest."""
    from ..dataset.importing import import_path

    report = import_path(context.obj, path)
    say(
        f"Added {report.added:,} photos; {report.already_there:,} were already there; {dict(report.rejected)}"
    )
