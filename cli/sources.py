"""`cutline init` and `cutline sources`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..common.errors import CutlineError
from ..common.workspace import validated
from .importing import Allow
from .output import print_table, say
from .reports import AsJson, counts, print_json

if TYPE_CHECKING:
    from ..dataset.archive.signals import Signal

app = typer.Typer()
sources = typer.Typer(rich_markup_mode=None)
app.add_typer(sources, name="sources", help="Add, list and check sources, and review their publishers.")


@app.command()
def init(
    context: typer.Context,
    contact: Annotated[
        str | None, typer.Option(help="Your e-mail address or web page, which sites will see.")
    ] = None,
    starter: Annotated[
        bool, typer.Option("--starter", help="Switch on the starter list of English-language sources.")
    ] = False,
) -> None:
    """Write a commented cutline.toml. An existing one is never overwritten."""
    from ..benchmark.settings import BenchSettings
    from ..crawler.settings import CrawlSettings
    from ..crawler.sources.starter import write_config
    from ..dataset.exporting.citation import ExportSettings
    from ..dataset.releases import BuildSettings
    from ..dataset.releases.retention import DailySettings

    crawl = validated(CrawlSettings, {"contact": contact} if contact else {}, "crawl setting")
    path = write_config(
        context.obj,
        {
            "crawl": crawl,
            "build": BuildSettings.model_validate({}),
            "bench": BenchSettings(),
            "export": ExportSettings(),
            "daily": DailySettings(),
        },
        starter=starter,
    )
    say(f"Wrote {path}")
    if not contact:
        say("Set 'contact' in it, so that the sites that you crawl can reach you.")
    if starter:
        say("Its starter sources are unverified: run 'cutline sources check'.")
    else:
        say("Add a source with 'cutline sources add URL', or a starter list with 'sources add --starter'.")


@sources.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_sources(context)


@sources.command()
def add(
    context: typer.Context,
    urls: Annotated[
        list[str] | None, typer.Argument(metavar="[URL]...", help="Feeds, sitemaps, sections or home pages.")
    ] = None,
    name: Annotated[str, typer.Option(help="What to call the source in tables.")] = "",
    starter: Annotated[
        bool, typer.Option("--starter", help="Add the starter list, which is unverified.")
    ] = False,
) -> None:
    """Add sources to cutline.toml, keeping its comments. Nothing is fetched."""
    from ..crawler.sources.configuration import add_sources, source_at
    from ..crawler.sources.starter import starter_sources

    if name and len(urls or ()) != 1:
        raise CutlineError("--name needs exactly one URL")
    wanted = [source_at(url, name) for url in urls or ()]
    wanted += [source_at(each["url"], each["name"]) for each in starter_sources() if starter]
    if not wanted:
        raise CutlineError("give a URL, or --starter")
    added = add_sources(context.obj, wanted)
    for source in wanted:
        say(f"Added {source.url}" if source in added else f"Already there: {source.url}")


@sources.command("list")
def list_sources(context: typer.Context, as_json: AsJson = False) -> None:
    """List the configured sources."""
    from ..crawler.sources.configuration import load_sources

    configured = load_sources(context.obj)
    if as_json:
        print_json([source.model_dump(exclude_none=True) for source in configured])
    elif configured:
        rows = ((s.url, s.name, ", ".join(s.selectors.model_dump(exclude_none=True))) for s in configured)
        print_table("Sources", ("URL", "name", "selectors"), rows, left=range(3))
    else:
        say("There are no sources; add one with 'cutline sources add URL'.")


@sources.command()
def check(
    context: typer.Context,
    urls: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL]...", help="The sources to try. [default: the configured ones]"),
    ] = None,
    articles: Annotated[int, typer.Option(min=1, help="Articles to try from each source.")] = 5,
    delay: Annotated[float | None, typer.Option(min=0, help="Seconds between requests to one host.")] = None,
    as_json: AsJson = False,
) -> None:
    """Try each source, and report its permission and yield. The archive is left untouched."""
    from ..crawler.sources.check import check_sources

    checks = check_sources(context.obj, urls or (), articles=articles, delay=delay)
    if as_json:
        print_json(checks)
    else:
        print_table(
            "Trial crawl",
            ("source", "kind", "permission", "articles", "photos", "dated", "problems"),
            (
                (c.source, c.kind, c.permission, c.articles, c.photos, c.dated, c.failure or counts(c.drops))
                for c in checks
            ),
            left=(0, 1, 2, 6),
        )
        if examples := [(c.source, c.example[:200]) for c in checks if c.example]:
            print_table("One caption from each", ("source", "caption"), examples, left=(0, 1))
        _print_signals("What the publishers say", {n: said for c in checks for n, said in c.signals.items()})
    if all(c.failure for c in checks):
        raise CutlineError("no source could be read")


@sources.command()
def review(context: typer.Context, allow: Allow = None) -> None:
    """Ask every site that gave photos whether it has opted out since, or has lifted an opt-out."""
    from ..crawler.sources.check import review_publishers

    if opt_outs := review_publishers(context.obj, allow=allow or ()):
        _print_signals("Opted out", opt_outs)
        say("'cutline status' counts their photos, which stay out of new releases and exports.")
    else:
        say("No publisher is known to have opted out.")


def _print_signals(title: str, signals: "dict[str, list[Signal]]") -> None:
    rows = dict.fromkeys(
        (publisher, each.name, each.effect, each.detail)
        for publisher, said in signals.items()
        for each in said
    )
    if rows:
        print_table(title, ("publisher", "signal", "effect", "detail"), rows, left=range(4))
