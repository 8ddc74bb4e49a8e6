"""`cutline search`."""

import dataclasses
import json
import os
import re
import shlex
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..common.code import users_modules
from ..common.errors import CutlineError
from .cluster import Scheduler
from .output import plain, say
from .tagging import Trust

if TYPE_CHECKING:
    from ..benchmark.tagging.searching import Hit

CAPTION_CHARACTERS = 160

app = typer.Typer()


# So that `car -cuba` and `man -hat` need no quotes.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def search(
    context: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="Any words, or a whole sentence.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Search this folder, not the archive.")
    ] = None,
    like: Annotated[Path | None, typer.Option(metavar="PHOTO", help="Find photos that look like it.")] = None,
    excluded: Annotated[
        list[str] | None,
        typer.Option("--not", metavar="WORDS", help="Exclude this, as 'car not cuba' does. May be repeated."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="From this year, month or day on, such as 2017-03.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to the end of this one.")] = None,
    credit: Annotated[str | None, typer.Option(metavar="WORDS", help="The credit must hold these.")] = None,
    source: Annotated[
        str | None, typer.Option(metavar="WORDS", help="The source, or the subfolder, must hold these.")
    ] = None,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="List the groups of near-duplicates, with no query.")
    ] = False,
    top: Annotated[int, typer.Option(min=1, help="Photos to show.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list, with whole captions.")] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A trained model, or its file, whose scores join in.")
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A CLIP-like model or folder, or 'none' for the trained model alone. [default: SigLIP 2]",
        ),
    ] = None,
    trust: Trust = None,
    scheduler: Scheduler = None,
) -> None:
    """Find photos by a sentence, or by a photo that they look like.

    It needs no import or training. The first search indexes the photos, and later ones only those that are
    new. Captions are searched too, and teach it the names and words that they use.
    """
    from ..benchmark.tagging import searching
    from ..common.cluster import use_cluster

    if "-h" in (words := words or []):
        return say(context.get_help())
    if option := next((word for word in words if re.fullmatch(r"--\w.*|-[A-Za-z]", word)), None):
        raise typer.BadParameter(f"there is no option {option}", param_hint="TEXT")
    text = _query_text(words, excluded or [])
    options = {"like": like, "since": since, "until": until, "credit": credit, "source": source}
    if duplicates == bool(text.strip() or any(options.values())):
        raise CutlineError("give words, --like or a filter, or else --duplicates alone")
    for word in words:
        # A bare word such as "photos" may well be meant as one.
        if not folder and os.sep in word and os.path.isdir(word):  # noqa: PTH112 (`Path` raises if it is long)
            raise CutlineError(f"{word} is a folder; to search it, write --folder {shlex.quote(word)}")
    context.with_resource(use_cluster(scheduler, context.obj))
    if duplicates:
        return _print_groups(searching.find_duplicates(context.obj, folder=folder), as_json, folder)
    with users_modules(context.obj):
        hits = searching.search(
            context.obj, text, folder=folder, model=model, encoder=encoder, trust=trust, top=top, **options
        )
    for note in hits.notes:
        print(plain(note), file=sys.stderr)
    if as_json:
        return _print_json(hits)
    if hits:
        say("rank   score  photo")  # not a boxed table, which would cut a long path in pieces
    for rank, hit in enumerate(hits, 1):
        say(f"{rank:4}  {hit.score:.4f}  {_place(hit, folder)}")
        if said := hit.caption or "; ".join(hit.keywords):
            say(f"{'':14}{textwrap.shorten(said, CAPTION_CHARACTERS, placeholder='...')}")


def _query_text(words: list[str], excluded: list[str]) -> str:
    """The shell takes the quotes from `car -"new york"`, so they are put back."""
    if len(words) > 1:
        words = [re.sub(r'^-([^\s"]+(?: [^\s"-][^\s"]*)+)$', r'-"\1"', word) for word in words]
    return " ".join([*words, *('-"{}"'.format(each.replace('"', " ")) for each in excluded)])


def _print_groups(groups: list[list["Hit"]], as_json: bool, folder: Path | None) -> None:
    if as_json:
        return _print_json(groups)
    say(f"Groups of near-duplicates: {len(groups):,}")
    for group in groups:
        say("".join(f"\n{_place(hit, folder)}" for hit in group))


def _print_json(hits: object) -> None:
    def plain_data(value: "Hit | Path") -> object:
        return str(value) if isinstance(value, Path) else dataclasses.asdict(value)

    print(json.dumps(hits, default=plain_data, indent=1))


def _place(hit: "Hit", folder: Path | None) -> str:
    """A file in the archive is named by its hash, so the name that a person knows follows."""
    return str(hit.path) if folder else f"{hit.path}  {hit.name}"
