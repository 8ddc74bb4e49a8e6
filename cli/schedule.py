"""`cutline schedule`."""

from pathlib import Path
from typing import Annotated

import typer

from ..common.errors import CutlineError
from ..common.workspace import Workspace
from .cluster import Scheduler
from .output import say

app = typer.Typer()


@app.command()
def schedule(
    context: typer.Context,
    at: Annotated[str, typer.Option(metavar="HH:MM", help="The time of day, on the local clock.")] = "03:30",
    cron: Annotated[bool, typer.Option("--cron", help="Only print a crontab line.")] = False,
    systemd: Annotated[bool, typer.Option("--systemd", help="Only print a service and a timer.")] = False,
    into: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write the systemd files into this folder.")
    ] = None,
    crawl_every: Annotated[
        int | None,
        typer.Option(min=1, max=12, metavar="HOURS", help="Also crawl this often, for feeds that fill up."),
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run 'daily' every day, catching up after downtime; or print a cron line or a systemd timer."""
    from ..common.files import write_atomically
    from ..workflows.schedule import jobs, parse_time, run_in_foreground
    from ..workflows.timers import cron_line, systemd_units

    workspace = Workspace(context.obj)
    planned = jobs(workspace, parse_time(at), scheduler, crawl_every)
    if cron and (systemd or into):
        raise CutlineError("choose --cron or --systemd, not both")
    if cron:
        say("\n".join(cron_line(workspace, job) for job in planned))
    elif systemd or into:
        units = {name: text for job in planned for name, text in systemd_units(workspace, job).items()}
        for name, text in units.items():
            if into:
                write_atomically(into.expanduser() / name, text.encode())
            say(f"# Wrote {into / name}" if into else f"# ~/.config/systemd/user/{name}\n{text}")
        timers = " ".join(name for name in units if name.endswith(".timer"))
        say(f"# Start it with: systemctl --user daemon-reload && systemctl --user enable --now {timers}")
    else:
        run_in_foreground(workspace, planned)
