"""`cutline search`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from ..common.code import users_modules
from .cluster import Scheduler
from .output import say
from .tagging import Trained, Trust, archived

app = typer.Typer()


@app.command()
def search(
    context: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="WORDS...")],
    folder: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Search this folder, not the archive.")
    ] = None,
    model: Trained = None,
    top: Annotated[int, typer.Option(min=1, help="Photos to show.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    trust: Trust = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank photos by how well they show some words."""
    from ..benchmark.tagging import searching
    from ..benchmark.tagging.saved import open_model
    from ..common.cluster import use_cluster

    with users_modules(context.obj), use_cluster(scheduler, context.obj):
        saved = open_model(context.obj, model, trust=trust)
        hits = searching.search(context.obj, " ".join(words), folder=folder, model=saved, top=top)
    if as_json:
        print(json.dumps([dataclasses.asdict(hit) for hit in hits], default=str, indent=1))
    else:
        say("rank   score  photo")  # not a boxed table, which would cut a long path in pieces
        for rank, hit in enumerate(hits, 1):
            say(f"{rank:4}  {hit.score:.4f}  {hit.path if folder else archived(context.obj, hit.path)}")
