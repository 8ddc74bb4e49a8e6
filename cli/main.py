"""The `cutline` command. Modules here import heavy libraries only inside the command that needs them."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..common.errors import CutlineError, explain
from . import (
    archive,
    bench,
    build,
    comparing,
    crawl,
    daily,
    demo,
    extract,
    importing,
    reproduce,
    schedule,
    search,
    serve,
    sharing,
    sources,
    tagging,
)
from .output import plain, start_logging

app = typer.Typer(
    help="Crawl news photos and captions, build datasets split by time, and rank vision models on them."
    " Search and tag your own photos. To see it work, run 'cutline demo'.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for module in (
    demo,
    sources,
    crawl,
    extract,
    importing,
    build,
    bench,
    comparing,
    serve,
    daily,
    schedule,
    archive,
    sharing,
    tagging,
    search,
    reproduce,
):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cutline {version('cutline')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    workspace: Annotated[
        Path | None,
        typer.Option(
            "-C",
            "--workspace",
            file_okay=False,
            help="The folder that holds your settings and data. [default: the current folder]",
        ),
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    from ..common.formats import refuse_newer

    context.obj = workspace or Path()
    start_logging()
    refuse_newer(context.obj)


def main() -> None:
    """Run the command. What the user can mend ends in one line, with no traceback."""
    import sqlite3

    # Importing the scientific libraries makes many objects and little garbage. Searching them for cycles, as
    # they load and again at exit, would add a second, or half, to a small `bench`.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a caption must not crash an ASCII terminal
    try:
        app(prog_name="cutline")
    except (CutlineError, MemoryError, OSError, sqlite3.DatabaseError) as error:
        if os.environ.get("CUTLINE_DEBUG"):
            raise
        sys.exit(plain(f"error: {explain(error)}"))
