"""`cutline compare`, `drift` and `score`."""

from pathlib import Path
from typing import Annotated

import typer

from ..common.code import users_modules
from .bench import AllowMissing, ReleaseName, TaskName
from .cluster import Scheduler
from .output import print_table, say
from .reports import AsJson, print_json

app = typer.Typer()

Vocabulary = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The vocabulary of the leaderboard. [default: keywords, else first-sentence]",
    ),
]


@app.command()
def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(metavar="A", help="A model, as the leaderboard names it.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The model to compare it with.")],
    task: TaskName = "annotation",
    vocabulary: Vocabulary = None,
    release: Annotated[
        str | None, typer.Option(metavar="NAME", help="The release. [default: the newest that has both]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test whether A beats B on photos that are newer than both."""
    from ..benchmark import comparison

    found = comparison.compare(context.obj, a, b, task=task, vocabulary=vocabulary, release=release)
    if as_json:
        return print_json(found.model_dump(mode="json"))
    tables = {
        f"A is {found.a}, B is {found.b}: {found.measure} on {found.vocabulary}, release {found.release}": [
            found
        ],
        "By publisher": found.by_publisher,
        "By week": found.by_week,
        "By word category": found.by_category,
    }
    for title, parts in tables.items():
        if parts:
            rows = [part.cells() for part in parts]
            print_table(title, comparison.COLUMNS, rows, left=(0, 8), spare=("words", "A", "B", "stories"))
    say(f"\n{found.scope}\n\n{found.sentence}\n\n{found.latex}")


@app.command()
def drift(
    context: typer.Context,
    model: Annotated[str, typer.Option(metavar="NAME", help="A model, or module:Class.")] = "crm",
    periods: Annotated[int, typer.Option(help="How many periods to cut the release into.")] = 4,
    vocabulary: Vocabulary = None,
    release: ReleaseName = None,
    picture: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The SVG, PDF or PNG file to draw in. [default: SVG, among the results]"
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="The seed of the samples and the model.")
    ] = 0,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Fit a model on each period, score it on each later one, and draw the matrix."""
    from ..benchmark import drifting
    from ..common.cluster import use_cluster

    with users_modules(context.obj), use_cluster(scheduler, context.obj):
        found = drifting.drift(
            context.obj,
            model,
            periods=periods,
            vocabulary=vocabulary,
            release=release,
            picture=picture,
            seed=seed,
        )
    if as_json:
        return print_json(found.model_dump(mode="json"))
    header, *rows = found.table()
    print_table(f"Lead in mAP over chance of {found.title}", header, rows)
    say("\n".join([*found.notes, f"The matrix is drawn in {found.picture}"]))


@app.command()
def score(
    export: Annotated[Path, typer.Argument(metavar="EXPORT", help="A shared task's folder.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A submission, as 'submit' takes it.")],
    split: Annotated[
        str, typer.Option(metavar="NAME", help="The split. For a hidden one, only the form is checked.")
    ] = "dev",
    task: TaskName = "annotation",
    vocabulary: Annotated[
        str | None, typer.Option(metavar="NAME", help="The vocabulary that the scores are for.")
    ] = None,
    allow_missing: AllowMissing = False,
    as_json: AsJson = False,
) -> None:
    """Score a submission on an export's dev split, or check its form for the test. Needs no workspace."""
    from ..benchmark import shared_task

    found = shared_task.score(
        export, file, split=split, task=task, vocabulary=vocabulary, allow_missing=allow_missing
    )
    if as_json:
        print_json(found)
    elif found.metrics:
        print_table(f"{file.name} on the {split} split", ("metric", "score", "95% interval"), found.rows())
    else:
        say(f"{file.name} is in good form for the {found.photos:,} photos of the {split} split.")
