"""`cutline status`, `cutline verify` and `cutline remove`."""

import sys
from collections import Counter
from typing import Annotated

import typer

from ..common.errors import CutlineError
from .output import print_table, say
from .reports import AsJson, counts, print_json, some

MAX_LISTED = 50

app = typer.Typer()


@app.command()
def status(
    context: typer.Context,
    days: Annotated[int, typer.Option(min=1, max=3660, help="How many days to show.")] = 7,
    as_json: AsJson = False,
) -> None:
    """Show each source's photos by day and its drops, and flag the sources that need attention."""
    from ..crawler.sources.status import status as read_status

    found = read_status(context.obj, days=days)
    if as_json:
        print_json(found)
        return
    say(f"{found.photos:,} photos ({found.bytes / 1e6:,.1f} MB) in {found.sightings:,} sightings")
    named = [(source.name or source.source, source) for source in found.sources]
    for start in range(0, days, 14):
        shown = found.days[start : start + 14]
        print_table(
            f"Photos by the day they were first seen (UTC), {shown[0]} to {shown[-1]}",
            ("source", *(day[5:] for day in shown), "ever"),
            ((name, *(f"{s.by_day[day]:,}" for day in shown), f"{s.photos:,}") for name, s in named),
        )
    drops = [
        (name, counts(s.drops), counts(s.last_drops), counts(s.waiting))
        for name, s in named
        if s.drops or s.last_drops or s.waiting
    ]
    if drops:
        print_table(
            "Drops", ("source", "ever", "in the last crawl", "waiting for a retry"), drops, left=range(4)
        )
    if flags := [(name, flag, why) for name, s in named for flag, why in s.flags.items()]:
        print_table("Needs attention", ("source", "flag", "why"), flags, left=range(3))
    if found.removed_sources:
        say(f"\nTaken down: {', '.join(found.removed_sources)}")


@app.command()
def verify(context: typer.Context, as_json: AsJson = False) -> None:
    """Check the photos and pages against their hashes, the database, and the releases. Exits 1 on damage."""
    from ..dataset.archive.upkeep.verify import MENDS
    from ..workflows.verification import verify as verify_workspace

    found = verify_workspace(context.obj)
    kinds = Counter(damage.kind for damage in found.damage)
    if as_json:
        print_json(found)
    else:
        ending = "." if kinds else ": all is well."
        pages = f"{some(found.pages, 'page')}, " if found.pages else ""
        say(f"Checked {pages}{some(found.photos, 'photo')} and {some(found.releases, 'release')}{ending}")
        if found.stray_files:
            say(f"{found.stray_files:,} files in archive/photos belong to no row, and do no harm.")
        for kind, count in kinds.items():
            say("")
            for damage in [damage for damage in found.damage if damage.kind == kind][:MAX_LISTED]:
                say(f"{kind} {damage.item}: {damage.detail}")
            if count > MAX_LISTED:
                say(f"... and {count - MAX_LISTED:,} more, which --json lists")
            say(f"To mend: {MENDS[kind]}")
    if kinds:
        raise CutlineError(f"the workspace is damaged: {counts(kinds)}")


@app.command()
def remove(
    context: typer.Context,
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TARGET...",
            help="A source; or a photo's hash, id, URL or file, or the URL of the page that shows it.",
        ),
    ] = None,
    source: Annotated[
        list[str] | None, typer.Option(help="A source: its URL, its name, or the name of an import.")
    ] = None,
    publisher: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="A site and its subdomains, whichever source led to it."),
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Also remove their photos that others have too.")
    ] = False,
    lift: Annotated[bool, typer.Option("--lift", help="Let what is named return: undo its ban.")] = False,
    list_: Annotated[bool, typer.Option("--list", help="Only show what was taken down.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first on a terminal.")] = False,
) -> None:
    """Delete a photo, a source or a publisher, and keep it from returning."""
    from ..workflows.removal import lift_bans, list_bans, plan_removal, take_down

    named = [*(targets or ()), *(source or ()), *(publisher or ())]
    if list_:
        rows = [
            (ban.value, ban.kind.replace("sha256", "photo"), ban.removed_at[:10])
            for ban in list_bans(context.obj)
        ]
        return print_table("Taken down", ("what", "kind", "day"), rows, left=range(3))
    if not named:
        raise CutlineError(
            "say what to remove: a source, --publisher HOST, or a photo's hash, id, URL or file"
        )
    if lift:
        lifted = ", ".join(sorted(lift_bans(context.obj, named, dry_run=dry_run)))
        return say(
            f"{'Would lift' if dry_run else 'Lifted'} the ban on {lifted}. A crawl or import may add it."
        )
    removal = plan_removal(
        context.obj, targets or (), sources=source or (), publishers=publisher or (), everywhere=everywhere
    )
    what = f"{some(len(removal.photos), 'photo')} and {some(removal.sightings, 'sighting')}"
    what += "".join(f", and the source {name}" for name in sorted(removal.sources))
    what += "".join(f", and the publisher {name}" for name in sorted(removal.publishers))
    if thinned := removal.thinned:
        span = thinned[0] if len(thinned) == 1 else f"{thinned[0]} to {thinned[-1]}"
        say(
            f"After this, {len(thinned):,} thinned releases ({span}) keep their figures, but may not be made"
            " again. To keep one whole, first run 'cutline build --from NAME'."
        )
    if not dry_run:
        if not yes and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
            say(f"This removes {what}.")
            typer.confirm("What is deleted cannot be restored. Go on?", abort=True)
        take_down(context.obj, removal)
    say(f"{'Would remove' if dry_run else 'Removed'} {what}.")
    if removal.shared:
        say(f"{len(removal.shared):,} photos stay, because others have them too; see --everywhere.")
    if removal.releases:
        held = ", ".join(f"{name} ({some(count, 'photo')})" for name, count in removal.releases.items())
        say(
            f"Releases never change, so these keep the captions and URLs, but not the photos:"
            f" {held}. Run 'cutline build' for a release without them."
        )
