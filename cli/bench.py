"""`cutline bench`, `submit` and `report`."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..common.code import users_modules
from ..common.tasks import TASK_NAMES
from .cluster import Scheduler
from .output import print_table, say
from .reports import AsJson, print_json

if TYPE_CHECKING:
    from ..benchmark.results.leaderboard import Board
    from ..benchmark.site.pages import Report

app = typer.Typer()

ReleaseName = Annotated[str | None, typer.Option(metavar="NAME", help="The release. [default: the newest]")]
EncoderName = Annotated[
    str | None, typer.Option(metavar="NAME", help="A hub model or a folder, for 2pknn, neural and zero-shot.")
]
TrainingDataEnds = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The last day of the model's pretraining data."),
]
TaskName = Annotated[
    str, typer.Option("--task", metavar="TASK", help=f"The task: one of {', '.join(TASK_NAMES)}.")
]
AllowMissing = Annotated[
    bool, typer.Option("--allow-missing", help="Accept a file that lacks some photos; they score worst.")
]
WithArticle = Annotated[
    bool, typer.Option("--with-article", help="Captioning: models are shown each photo's article too.")
]
Prompt = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Captioning: what the model is asked; may hold {article}.")
]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Captioning: score a sample, drawn by --seed.")]
Endpoint = Annotated[
    str | None, typer.Option(metavar="URL", help="Captioning: an OpenAI-compatible server of the models.")
]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="Captioning: requests to the endpoint at a time. [default: 8]")
]
_MODELS = typer.Option(
    metavar="NAME", help="A model, 'all' or module:Class; repeatable. [default: the quick ones]"
)
_VOCABULARIES = typer.Option(
    metavar="NAME", help="A vocabulary to score, or 'visual'; repeatable. [default: all of the release's]"
)


@app.command()
def bench(
    context: typer.Context,
    model: Annotated[list[str] | None, _MODELS] = None,
    vocabulary: Annotated[list[str] | None, _VOCABULARIES] = None,
    task: TaskName = "annotation",
    release: ReleaseName = None,
    encoder: EncoderName = None,
    categories: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of words and categories, which overrides Cutline's."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of samples and models. [default: 0]")] = None,
    seeds: Annotated[
        int | None, typer.Option(help="How many times a random model is run. [default: 3]")
    ] = None,
    training_data_ends: TrainingDataEnds = None,
    force: Annotated[bool, typer.Option("--force", help="Run again what is already recorded.")] = False,
    with_article: WithArticle = False,
    prompt: Prompt = None,
    limit: Limit = None,
    endpoint: Endpoint = None,
    concurrency: Concurrency = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Tune models on dev, score them on test, and record the results.

    Train, dev and test are the splits of a release. A result that is already recorded is reused.
    """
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
            **_for_captioning(task, with_article=with_article, prompt=prompt, limit=limit),
            **_for_captioning(task, endpoint=endpoint, concurrency=concurrency),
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
        Path, typer.Argument(metavar="FILE", help="Scores, embeddings or captions, in a table or a TREC run.")
    ],
    task: TaskName = "annotation",
    name: Annotated[
        str | None, typer.Option(help="The model's name on the leaderboard. [default: the file's]")
    ] = None,
    vocabulary: Annotated[
        str | None, typer.Option(metavar="NAME", help="The vocabulary that the scores are for.")
    ] = None,
    release: ReleaseName = None,
    training_data_ends: TrainingDataEnds = None,
    allow_missing: AllowMissing = False,
    with_article: WithArticle = False,
    prompt: Prompt = None,
    limit: Limit = None,
    seed: Annotated[
        int | None, typer.Option(help="Captioning: the seed of the --limit sample. [default: 0]")
    ] = None,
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
        **_for_captioning(task, with_article=with_article, prompt=prompt, limit=limit, seed=seed),
    )
    if as_json:
        return print_json([result.model_dump(mode="json")])
    print_boards(result.release, boards_with(load(context.obj, result.release), result))


@app.command()
def report(
    context: typer.Context,
    release: ReleaseName = None,
    photos: Annotated[
        bool, typer.Option("--photos", help="Write a copy that shows photos and captions, for you alone.")
    ] = False,
) -> None:
    """Print the leaderboard, and write it as a static site."""
    from ..benchmark.site import pages

    print_site(pages.report(context.obj, release=release, photos=photos))


def print_site(written: "Report") -> None:
    print_boards(written.release, written.boards)
    say(f"\nThe leaderboard is at {written.page}")


def _for_captioning(task: str, **options: object) -> dict[str, Any]:
    """Those of the options that were given. Another task would ignore them."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    if given and task.lower() != "captioning":
        raise typer.BadParameter(f"--{next(iter(given)).replace('_', '-')} needs --task captioning")
    return given


def print_boards(release: str, boards: Iterable["Board"]) -> None:
    for board in boards:
        title = f"{board.title}, release {release}: {board.summary}"
        spare = ("seconds", "encoder", "contamination", *board.columns[-4:4:-1])
        left = (1, 4, len(board.columns) - 3, len(board.columns) - 2)
        print_table(title, board.columns, board.rows(), left=left, spare=spare)
        for note in board.notes:
            say(note)
