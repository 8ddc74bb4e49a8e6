"""`cutline daily`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from ..common.workspace import Workspace
from .bench import print_site
from .build import print_release
from .cluster import Scheduler
from .crawl import print_report
from .output import say

if TYPE_CHECKING:
    from ..workflows.daily import Step

app = typer.Typer()


@app.command()
def daily(context: typer.Context, scheduler: Scheduler = None) -> None:
    """Crawl the configured sources, then build, bench and report. Safe to run from cron."""
    from ..workflows.daily import daily

    print_steps(daily(Workspace(context.obj), scheduler))


def print_steps(steps: Iterable["Step"]) -> None:
    from ..crawler import CrawlReport
    from ..dataset import Release

    for step in steps:
        if isinstance(step, str):
            say(step)
        elif isinstance(step, CrawlReport):
            print_report(step)
        elif isinstance(step, Release):
            print_release(step)
        else:
            print_site(step)
