"""The option that sends a command's heavy work to a Dask cluster."""

from typing import Annotated

import typer

Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Run on the Dask cluster at this address. Its workers must see the workspace."
    ),
]
