"""`cutline serve`."""

from contextlib import suppress
from typing import Annotated

import typer

from .output import say

app = typer.Typer()


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
) -> None:
    """Browse the site with its photos, search, tag and watch the crawl, on this computer only."""
    from ..app.server import server
    from ..common.code import users_modules

    listening, address = server(context.obj, port)
    say(f"Serving at {address} until Ctrl-C")
    with users_modules(context.obj), suppress(KeyboardInterrupt):
        listening.serve_forever()
