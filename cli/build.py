"""`cutline build`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..common.errors import CutlineError
from .cluster import Scheduler
from .output import print_table, say

if TYPE_CHECKING:
    from ..dataset.releases import Release

app = typer.Typer()


def _option(metavar: str, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def _flag(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, show_default=False)


@app.command()
def build(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="The release's name. [default: today's date]")] = None,
    preset: Annotated[
        str | None,
        _option("paper", "As in Jeon and Manmatha's paper: 28 days, and uncleaned captions.", "--preset"),
    ] = None,
    sources: Annotated[
        list[str] | None,
        _option("SOURCE", "Use only this source, file name or host. May be repeated.", "--source"),
    ] = None,
    split: Annotated[
        str | None, _option("time|random|given", "Split by time, at random, or as imported.")
    ] = None,
    proportions: Annotated[
        str | None, _option("A,B,C,D", "Shares of the photos for train, dev, gap and test.")
    ] = None,
    days: Annotated[str | None, _option("A,B,C,D", "Numbers of days for train, dev, gap and test.")] = None,
    dates: Annotated[str | None, _option("DEV,GAP,TEST", "First days of dev, gap and test.")] = None,
    since: Annotated[str | None, _option("YYYY-MM-DD", "The first day to use.")] = None,
    until: Annotated[str | None, _option("YYYY-MM-DD", "The last day to use.")] = None,
    window: Annotated[int | None, _option("N", "Use only the last N days.")] = None,
    min_word_count: Annotated[int | None, _option("N", "Occurrences in train that a word needs.")] = None,
    min_name_count: Annotated[int | None, _option("N", "Occurrences in train that a name needs.")] = None,
    min_keyword_count: Annotated[int | None, _option("N", "Photos in train that a keyword needs.")] = None,
    vocabulary_from: Annotated[
        str | None, _option("RELEASE|FILE", "Use this release's terms, or those of a file, one on each line.")
    ] = None,
    max_story_share: Annotated[
        float | None, _option("SHARE", "The most of dev or test that one story may take. [default: 0.1]")
    ] = None,
    max_publisher_share: Annotated[
        float | None, _option("SHARE", "The most of dev or test that one publisher may take. [default: 0.5]")
    ] = None,
    thin_floods: Annotated[
        bool | None, _flag("Thin a day with far more photos than usual. [default: thin]")
    ] = None,
    keep_graphics: Annotated[bool | None, _flag("Keep charts, screenshots and logos.")] = None,
    honour_all_signals: Annotated[
        bool | None, _flag("Leave out publishers that turn other robots away, or declare a licence.")
    ] = None,
    language: Annotated[str | None, _option("CODE", "The release's language. [default: en]")] = None,
    spacy_model: Annotated[str | None, _option("MODEL", "A spaCy model's name or folder.")] = None,
    stemmer: Annotated[str | None, _option("NAME", "A Snowball stemmer, or 'none'.")] = None,
    clean: Annotated[
        bool | None, typer.Option("--clean/--no-clean", help="Remove credits and notes. [default: clean]")
    ] = None,
    old: Annotated[
        str | None, _option("RELEASE", "Make this release (a name, folder or manifest.json) again.", "--from")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Make a release: splits, vocabularies and a dataset card.

    A release is a dataset made from the archive, and never changes. Options override [build] in
    cutline.toml. Give at most one of --proportions, --days, --dates and --preset; it replaces the file's.
    """
    from ..common.cluster import use_cluster
    from ..dataset import releases

    options = {key: value for key, value in context.params.items() if key not in ("name", "old", "scheduler")}
    options["sources"] = sources or None
    if old is not None and any(value is not None for value in options.values()):
        raise CutlineError("--from uses the settings in the release's manifest; leave out the other options")
    with use_cluster(scheduler, context.obj):
        if old is None:
            print_release(releases.build(context.obj, name, **options))
        else:
            print_release(releases.regenerate(context.obj, old, name))
            say("The fingerprint matches.")


def print_release(release: "Release") -> None:
    """Print a release's splits, vocabularies, exclusions and notes."""
    manifest = release.manifest
    print_table(
        f"Release {release.name}, fingerprint {release.fingerprint[:12]}",
        ["split", "photos", "stories", "publishers", "days"],
        [
            [
                name,
                *(f"{count:,}" for count in (split.photos, split.stories, split.publishers)),
                f"{split.first_day} to {split.last_day}" if split.first_day else manifest.split,
            ]
            for name, split in manifest.splits.items()
            if split.photos
        ],
        left=(0, 4),
    )
    print_table(
        "Vocabularies",
        ["vocabulary", "terms", "least occurrences"],
        [[name, f"{one.terms:,}", one.min_count or "given"] for name, one in manifest.vocabularies.items()],
    )
    say("")
    if manifest.excluded:
        say("Left out: " + ", ".join(f"{count:,} {reason}" for reason, count in manifest.excluded.items()))
    for note in manifest.notes:
        say(note)
    say(f"Dataset card: {release.path / 'README.md'}")
