"""`cutline bench` and `cutline report`."""

import json
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..dataset.errors import CutlineError
from .output import print_table, say

if TYPE_CHECKING:
    from ..benchmark.leaderboard import Board
    from ..benchmark.runner import BenchReport

app = typer.Typer()

ReleaseName = Annotated[str | None, typer.Option(metavar="NAME", help="The release. [default: the newest]")]


@app.command()
def bench(
    context: typer.Context,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A model, 'all' or module:Class; repeatable. [default: the quick ones]"
        ),
    ] = None,
    vocabulary: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeatable. [default: all]")
    ] = None,
    release: ReleaseName = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Of held-out photos and intervals.")] = 0,
    force: Annotated[bool, typer.Option("--force", help="Run again what is already recorded.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print only a JSON list of the results.")] = False,
) -> None:
    """Tune models on dev, score them on test, and record the results."""
    from ..benchmark import runner
    from ..benchmark.leaderboard import leaderboards
    from ..dataset.releases import load

    sys.path += [str(Path.cwd()), str(context.obj)]  # where a user's module:Class usually is
    with redirect_stdout(sys.stderr):  # whatever a model prints is no result
        done = runner.bench(
            context.obj, model or (), vocabulary or (), release=release, seed=seed, force=force
        )
    if as_json:
        print(json.dumps([result.model_dump(mode="json") for result in done.results], indent=1))
    else:
        print_boards(done.release, leaderboards(load(context.obj, done.release), done.results))
    raise_failures(done)


@app.command()
def report(context: typer.Context, release: ReleaseName = None) -> None:
    """Print the leaderboard, and write it as a static site."""
    write_report(context.obj, release)


def write_report(workspace: Path, release: str | None) -> None:
    from ..benchmark import site

    written = site.report(workspace, release=release)
    print_boards(written.release, written.boards)
    say(f"\nThe leaderboard is at {written.page}")


def print_boards(release: str, boards: Iterable["Board"]) -> None:
    from ..benchmark.leaderboard import COLUMNS

    for board in boards:
        rows = [standing.cells() for standing in board.standings]
        print_table(f"{board.vocabulary}, release {release}: {board.summary}", COLUMNS, rows, left=(1, 4))
        for note in board.notes:
            say(note)


def raise_failures(done: "BenchReport") -> None:
    if done.failures:
        raise CutlineError("; ".join(f"{name} failed: {cause}" for name, cause in done.failures.items()))
