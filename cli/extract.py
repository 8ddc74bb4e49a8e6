"""`cutline extract`: what the crawler would take from one page."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from .output import say

app = typer.Typer()


@app.command()
def extract(
    context: typer.Context,
    target: Annotated[str, typer.Argument(metavar="FILE|URL", help="A saved page (.html or .gz), or a URL.")],
    url: Annotated[
        str | None, typer.Option(help="The address of a saved page. [default: the one that it states]")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(help="The source whose selectors apply, by name or URL. [default: one on that site]"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show the photos, captions, credits and date of one page."""
    from ..crawler.preview import preview

    url, page = preview(target, context.obj, url=url, source=source)
    published = page.published and page.published.isoformat()
    if as_json:
        fields = {"url": url} | asdict(page) | {"directives": sorted(page.directives)}
        print(json.dumps(fields, indent=2, default=datetime.isoformat))
        return
    say(url)
    say(f"published: {published} (from {page.published_source})" if published else "published: not found")
    for name, text in (
        ("headline", page.headline),
        ("next page", page.next_url),
        ("moved to", page.refresh_url),
    ):
        if text:
            say(f"{name + ':':10} {text}")
    if page.directives:
        say(f"robots:    {', '.join(sorted(page.directives))}")
    if page.tdm_reserved:
        say("mining:    rights reserved (TDMRep)")
    for number, photo in enumerate(page.photos, start=1):
        say(f"\n{number}. {photo.image_url}")
        for name in ("caption", "credit", "alt", "published"):
            if text := getattr(photo, name):
                say(f"   {name + ':':8} {text}")
    if page.wall:
        say(f"\nA {page.wall} page stands in for the article.")
    elif not page.photos:
        say("\nNo captioned photo." + (" The page is an empty shell for scripts." if page.is_shell else ""))
