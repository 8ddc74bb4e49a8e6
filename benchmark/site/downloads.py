"""The leaderboard as Markdown, CSV and LaTeX. A model's name stays text in each."""

import io
from collections.abc import Iterator, Sequence

import pandas as pd

from ...common.spreadsheet import write_csv
from ...dataset.releases import Release
from ...dataset.releases.card import literal
from ..results.leaderboard import COLUMNS, Board

_TEX = str.maketrans(
    {"–": "--", "†": r"\dag{}", "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def downloads(release: Release, boards: Sequence[Board]) -> dict[str, bytes]:
    texts = {
        "md": "\n".join(line for board in boards for line in _markdown(release, board)),
        "csv": _csv(boards),
        "tex": "% Needs \\usepackage{booktabs}\n" + "\n".join(_latex(release, board) for board in boards),
    }
    return {f"leaderboard.{suffix}": text.encode() for suffix, text in texts.items()}


def _markdown(release: Release, board: Board) -> Iterator[str]:
    yield f"## {board.title}\n\nRelease {release.name} (`{release.fingerprint[:12]}`): {board.summary}.\n"
    rule = [":--" if column in ("model", "lead over next") else "--:" for column in COLUMNS]
    rows = [
        [cells[0], literal(cells[1]), *cells[2:]]
        for cells in (standing.cells() for standing in board.standings)
    ]
    yield from (f"| {' | '.join(row)} |" for row in (COLUMNS, rule, *rows))
    yield from ("", *(f"{note}\n" for note in board.notes))


def _csv(boards: Sequence[Board]) -> str:
    """Every figure, unrounded, with its interval."""
    rows = []
    for standing in (standing for board in boards for standing in board.standings):
        result = standing.result
        row = result.model_dump(
            include={"release", "fingerprint", "vocabulary", "model", "seconds", "peak_memory_mb"}
        )
        row |= {
            "rank": standing.rank,
            "p_against_next": standing.p_value,
            "missing_photos": result.coverage.missing,
        }
        row["saw_test_period"] = int(standing.saw_test_period)
        for name, value in result.metrics.items():
            row |= dict(
                zip((name, f"{name}_low", f"{name}_high"), (value, *result.intervals[name]), strict=True)
            )
        rows.append(row)
    columns, file = list({name: None for row in rows for name in row}), io.StringIO()
    write_csv(file, columns, ([row.get(name) for name in columns] for row in rows))
    return file.getvalue()


def _latex(release: Release, board: Board) -> str:
    table = pd.DataFrame([standing.cells() for standing in board.standings], columns=COLUMNS)
    about = " ".join([f"{board.title}, release {release.name}: {board.summary}.", *board.notes])
    text = table.to_latex(
        index=False, escape=True, column_format="rlrrlrrrrr", caption=about.replace("_", r"\_")
    )
    return text.translate(_TEX)
