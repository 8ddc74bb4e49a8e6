"""`cutline bench`, `submit` and `report`."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..common.code import users_modules
from .cluster import Scheduler
from .output import print_table, say
from .reports import print_json

if TYPE_CHECKING:
    from ..benchmark.results.leaderboard import Board

app = typer.Typer()

ReleaseName = Annotated[str | None, typer.Option(metavar="NAME", help="The release. [default: the newest]")]
EncoderName = Annotated[
    str | None, typer.Option(metavar="NAME", help="A hub model or a folder, for 2pknn, neural and zero-shot.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print only a JSON list of the results.")]
TrainingDataEnds = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The last day of the model's pretraining data."),
]
TaskName = Annotated[str, typer.Option("--task", metavar="TASK", help="annotation, retrieval or captioning.")]
AllowMissing = Annotated[bool, typer.Option("--allow-missing", help="Rank photos with no score last.")]
_MODELS = typer.Option(
    metavar="NAME", help="A model, 'all' or module:Class; repeatable. [default: the quick ones]"
)
_VOCABULARIES = typer.Option(metavar="NAME", help="Repeatable; also 'visual'. [default: the release's]")


@app.command()
def bench(
    context: typer.Context,
    model: Annotated[list[str] | None, _MODELS] = None,
    vocabulary: Annotated[list[str] | None, _VOCABULARIES] = None,
    task: TaskName = "annotation",
    release: ReleaseName = None,
    encoder: EncoderName = None,
    categories: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own words' categories.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Of held-out photos and models. [default: 0]")] = None,
    seeds: Annotated[int | None, typer.Option(help="Runs of a model that is random. [default: 3]")] = None,
    training_data_ends: TrainingDataEnds = None,
    force: Annotated[bool, typer.Option("--force", help="Run again what is already recorded.")] = False,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Tune models on dev, score them on test, and record the results."""
    from ..benchmark import runner
    from ..benchmark.results.leaderboard import leaderboards
    from ..common.cluster import use_cluster
    from ..dataset.releases import load

    with users_modules(context.obj), use_cluster(scheduler, context.obj):
        done = runner.bench(
            context.obj,
            model or (),
            vocabulary or (),
            task=task,
            release=release,
            encoder=encoder,
            categories=categories,
            seed=seed,
            seeds=seeds,
            training_data_ends=training_data_ends and training_data_ends.date(),
            force=force,
        )
    if as_json:
        print_json([result.model_dump(mode="json") for result in done.results])
    else:
        print_boards(done.release, leaderboards(load(context.obj, done.release), done.results))
    done.raise_failures()


@app.command()
def submit(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Scores by photo id and term: Parquet, CSV or a TREC run.")
    ],
    task: TaskName = "annotation",
    name: Annotated[str | None, typer.Option(help="On the leaderboard. [default: the file's]")] = None,
    vocabulary: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one that the scores are for.")
    ] = None,
    release: ReleaseName = None,
    training_data_ends: TrainingDataEnds = None,
    allow_missing: AllowMissing = False,
    as_json: AsJson = False,
) -> None:
    """Score predictions that were made elsewhere."""
    from ..benchmark import submission
    from ..benchmark.results.leaderboard import boards_with
    from ..dataset.releases import load

    result = submission.submit(
        context.obj,
        file,
        task=task,
        name=name,
        vocabulary=vocabulary,
        release=release,
        training_data_ends=training_data_ends and training_data_ends.date(),
        allow_missing=allow_missing,
    )
    if as_json:
        return print_json([result.model_dump(mode="json")])
    print_boards(result.release, boards_with(load(context.obj, result.release), result))


@app.command()
def report(
    context: typer.Context,
    release: ReleaseName = None,
    photos: Annotated[
        bool, typer.Option("--photos", help="Write the private form, which shows the photos.")
    ] = False,
) -> None:
    """Print the leaderboard, and write it as a static site."""
    from ..benchmark.site import pages

    written = pages.report(context.obj, release=release, photos=photos)
    print_boards(written.release, written.boards)
    say(f"\nThe leaderboard is at {written.page}")


def print_boards(release: str, boards: Iterable["Board"]) -> None:
    for board in boards:
        title = f"{board.title}, release {release}: {board.summary}"
        spare = ("seconds", "encoder", "contamination", *board.columns[-4:4:-1])
        left = (1, 4, len(board.columns) - 3, len(board.columns) - 2)
        print_table(title, board.columns, board.rows(), left=left, spare=spare)
        for note in board.notes:
            say(note)
