"""`cutline serve`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from .output import say
from .tagging import Embed, Encoding, Output, ShortSidecars, Trained, Trust

app = typer.Typer()


@app.command()
def serve(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Search and tag this folder, not the archive.")
    ] = None,
    model: Trained = None,
    subjects: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Suggest keywords from this list, not from a model.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="The encoder that searches, as for 'search'.")
    ] = None,
    trust: Trust = None,
    short_sidecars: ShortSidecars = False,
    embed: Embed = False,
    output: Output = None,
    encoding: Encoding = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 takes any free one.")] = 8765,
) -> None:
    """Search, view and tag photos in a browser, with the leaderboard and the crawl's health.

    The pages are served to this computer only.
    """
    from ..app.library import Options
    from ..app.server import server
    from ..common.code import users_modules

    sidecars = {"short": short_sidecars, "embed": embed, "output": output, "encoding": encoding}
    options = Options(
        folder=folder, model=model, subjects=subjects, encoder=encoder, trust=trust, sidecars=sidecars
    )
    with users_modules(context.obj):
        listening, address = server(context.obj, port, options)
    say(f"Serving at {address} until Ctrl-C")
    with users_modules(context.obj), suppress(KeyboardInterrupt):
        listening.serve_forever()
