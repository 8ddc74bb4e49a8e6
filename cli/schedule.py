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
    scheduler: Scheduler = None,
) -> None:
    """Run 'daily' every day, catching up after downtime; or print a cron line or a systemd timer."""
    from ..common.files import write_atomically
    from ..workflows import schedule as scheduling

    workspace, time = Workspace(context.obj), scheduling.parse_time(at)
    if cron and (systemd or into):
        raise CutlineError("choose --cron or --systemd, not both")
    if cron:
        say(scheduling.cron_line(workspace, time, scheduler))
    elif systemd or into:
        units = scheduling.systemd_units(workspace, time, scheduler)
        for name, text in units.items():
            if into:
                write_atomically(into.expanduser() / name, text.encode())
            say(f"# Wrote {into / name}" if into else f"# ~/.config/systemd/user/{name}\n{text}")
        say(f"# Start it with: systemctl --user daemon-reload && systemctl --user enable --now {max(units)}")
    else:
        scheduling.run_in_foreground(workspace, time, scheduler)
