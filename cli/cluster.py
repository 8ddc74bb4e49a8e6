"""The option that sends a command's heavy work to a Dask cluster."""

from typing import Annotated

import typer

Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Dask cluster, whose workers see the workspace."),
]
