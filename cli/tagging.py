"""`cutline train` and `annotate`."""

import dataclasses
import json
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..common.code import users_modules
from ..common.errors import CutlineError
from .bench import EncoderName
from .cluster import Scheduler
from .output import plain, say

if TYPE_CHECKING:
    from ..benchmark.tagging.annotating import Annotation, Word
    from ..benchmark.tagging.catalogue import WriteReport

app = typer.Typer()
log = logging.getLogger(__name__)

Trained = Annotated[
    str | None, typer.Option(metavar="NAME", help="A trained model, or its file. [default: the newest]")
]
Trust = Annotated[
    str | None, typer.Option(metavar="MODULE:CLASS", help="Import this class if the model needs it.")
]
ShortSidecars = Annotated[
    bool,
    typer.Option("--short-sidecars", help="Name new sidecars photo.xmp, as Adobe does, not photo.jpg.xmp."),
]
Embed = Annotated[
    bool, typer.Option("--embed", help="Write inside JPEGs, as Lightroom needs. This alters them.")
]
Output = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Write sidecars here, not beside the photos.")
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The encoding of captions that are neither Unicode nor Windows-1252."),
]


@app.command()
def train(
    context: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A name, or a path that ends in .cutline.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Any model that 'bench' takes. [default: neural if installed, else crm]"
        ),
    ] = None,
    vocabulary: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Learn only this vocabulary. [default: words and names together]"),
    ] = None,
    release: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Learn from this release. [default: the newest, or the archive if that has changed since]",
        ),
    ] = None,
    encoder: EncoderName = None,
    all_photos: Annotated[
        bool, typer.Option("--all-photos", help="Learn from a release's gap and test splits too.")
    ] = False,
    scheduler: Scheduler = None,
) -> None:
    """Learn your words and names from captioned photos, for 'annotate' and 'search'."""
    from ..benchmark.tagging import training
    from ..common.cluster import use_cluster

    with users_modules(context.obj), use_cluster(scheduler, context.obj):
        saved = training.train(
            context.obj,
            name,
            model=model,
            vocabulary=vocabulary,
            release=release,
            encoder=encoder,
            all_photos=all_photos,
        )
    origin = f"the release {saved.release}" if saved.release else "the archive"
    learned = f"{len(saved.terms):,} words from {len(saved.training_photos):,} photos of {origin}"
    say(f"{saved.name} learned {learned}, and is saved as {saved.path}")


@app.command()
def annotate(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", help="Photos, or folders of them.")
    ] = None,
    model: Trained = None,
    subjects: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Choose from this list, a subject on each line. No training is needed."
        ),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, help="Give each photo this many words, however unsure. [default: up to 5 that are likely]"
        ),
    ] = None,
    min_score: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="The probability that a word needs. [default: 0.5, without --top]"),
    ] = None,
    form: Annotated[
        Literal["table", "csv", "jsonl", "xmp"],
        typer.Option(
            "--format", help="Print a table, csv or jsonl; or with xmp, add the words to sidecar files."
        ),
    ] = "table",
    short_sidecars: ShortSidecars = False,
    embed: Embed = False,
    output: Output = None,
    encoding: Encoding = None,
    apply: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the keywords in a table that you reviewed.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take Cutline's keywords out again.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show nearest training photos, or regions.")
    ] = False,
    trust: Trust = None,
    scheduler: Scheduler = None,
) -> None:
    """Tag photos with a trained model, or from a list of subjects. Only --embed alters a photo."""
    from ..benchmark.tagging import annotating, catalogue
    from ..common.cluster import use_cluster

    where = {"short": short_sidecars, "embed": embed, "output": output, "encoding": encoding}
    if apply and (undo or len(paths or ()) > 1):
        raise CutlineError("--apply takes no --undo, and at most one PATH: the folder where its paths start")
    if apply:
        return _print_written(
            catalogue.apply_keywords(context.obj, apply, folder=paths[0] if paths else None, **where)
        )
    if not paths:
        raise typer.BadParameter("name photos, or folders of them", param_hint="PATH")
    if undo:
        return _print_written(catalogue.undo_keywords(context.obj, paths, **where))
    if (embed or output) and form != "xmp":
        raise CutlineError("--embed and --output go with --format xmp, --apply or --undo")
    writer = catalogue.KeywordWriter(context.obj, paths, **where)
    context.with_resource(use_cluster(scheduler, context.obj))
    with users_modules(context.obj):
        saved = annotating.chosen_model(context.obj, model, subjects, trust)
    log.info("Tagging with %s.", saved.label)
    annotations = _quietly(
        annotating.annotate(context.obj, paths, model=saved, top=top, min_score=min_score, explain=explain)
    )
    if form == "xmp":
        annotations = catalogue.write_keywords(writer, annotations)
    done = annotating.log_failures(annotations)
    if form == "jsonl":
        for annotation in done:
            print(json.dumps(dataclasses.asdict(annotation), default=str), flush=True)
    elif form == "csv":
        _print_csv(done, explain)
    else:
        for annotation in (one for one in done if not one.error):
            say(f"{annotation.path}  {'  '.join(map(_word, annotation.words))}".rstrip())
            for photo in annotation.nearest:
                name = _archived(context.obj, photo.path) if photo.path else photo.sha256
                say(f"    like {name} ({photo.weight:.3g})")


def _archived(workspace: Path, path: Path) -> str:
    """A photo in the archive, whose own name is only a hash."""
    from ..dataset.archive import Archive

    with Archive(workspace) as archive:
        return f"{path}  {archive.origin(path.name)}"


def _quietly(annotations: Iterator["Annotation"]) -> Iterator["Annotation"]:
    """Keep what a user's model prints out of the results."""
    while True:
        with redirect_stdout(sys.stderr):
            annotation = next(annotations, None)
        if annotation is None:
            return
        yield annotation


def _print_written(report: "WriteReport") -> None:
    say(f"Photos: {report.photos:,} done, {len(report.failed):,} not. Files changed: {report.changed:,}.")


def _word(word: "Word") -> str:
    return f"{word.term} {word.score:.3g}" + (f" [region {word.region} at {word.box}]" if word.box else "")


def _print_csv(annotations: Iterable["Annotation"], explain: bool) -> None:
    from ..common.tables.spreadsheet import write_csv

    columns = ["path", "rank", "word", "score", *(("region", "box", "nearest") if explain else ())]
    rows = (
        [
            plain(one.path),
            rank,
            word.term,
            word.score,
            word.region,
            " ".join(map(str, word.box or ())),
            nearest,
        ]
        for one in annotations
        for nearest in [" ".join(photo.sha256 for photo in one.nearest)]
        for rank, word in enumerate(one.words, 1)
    )
    write_csv(sys.stdout, columns, (row[: len(columns)] for row in rows))
