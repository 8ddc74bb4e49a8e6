"""The leaderboard as Markdown, CSV and LaTeX. A model's name stays text in each."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...common.tables.spreadsheet import write_csv
from ...common.text import latex_text
from ...dataset.releases import Release
from ...dataset.releases.card import literal
from ..results.leaderboard import Board, Standing

_TEXT_COLUMNS = ("model", "lead over next", "contamination", "encoder")


def downloads(release: Release, boards: Sequence[Board]) -> dict[str, bytes]:
    tables = "\n".join(line for board in boards for line in _latex(release, board))
    texts = {
        "leaderboard.md": "\n".join(line for board in boards for line in _markdown(release, board)),
        "leaderboard.tex": f"% Needs \\usepackage{{booktabs,graphicx}}\n{tables}",
        "leaderboard.csv": _csv(_short_row(board, each) for board in boards for each in board.standings),
        "metrics.csv": _csv(
            row for board in boards for each in board.standings for row in _tidy(board, each)
        ),
    }
    return {name: text.encode() for name, text in texts.items()}


def _markdown(release: Release, board: Board) -> Iterator[str]:
    yield f"## {board.title}\n\nRelease {release.name} (`{release.fingerprint[:12]}`): {board.summary}.\n"
    rule = [":--" if column in _TEXT_COLUMNS else "--:" for column in board.columns]
    rows = [
        [
            literal(cell) if name in ("model", "encoder") else cell
            for name, cell in zip(board.columns, row, strict=True)
        ]
        for row in board.rows()
    ]
    yield from (f"| {' | '.join(row)} |" for row in (board.columns, rule, *rows))
    yield from ("", *(f"{note}\n" for note in board.notes))


def _identity(board: Board, standing: Standing) -> dict[str, Any]:
    result = standing.result
    return {
        "release": result.release,
        "fingerprint": result.fingerprint,
        "task": result.task,
        "vocabulary": result.vocabulary,
        "board": board.anchor,
        "model": result.model,
        "contamination": standing.contamination,
    }


def _short_row(board: Board, standing: Standing) -> dict[str, Any]:
    """What the leaderboard shows, unrounded."""
    result, row = standing.result, _identity(board, standing) | {"rank": standing.rank}
    name, (low, high) = board.metric, result.intervals[board.metric] or (None, None)
    row |= {
        name: result.score,
        f"{name}_low": low,
        f"{name}_high": high,
        f"{name}_chance": board.chance.get(name),
    }
    row |= {name: result.metrics.get(name) for name in board.measures}
    row |= {"verdict": standing.verdict, "p_against_next": standing.p_value}
    row |= result.model_dump(include={"encoder", "text_prior", "stories", "seconds", "peak_memory_mb"})
    return row | {"missing_photos": result.coverage.missing}


def _tidy(board: Board, standing: Standing) -> Iterator[dict[str, Any]]:
    """A row for each metric, beside what chance and the true labels get."""
    identity = _identity(board, standing)
    for name, value in standing.result.metrics.items():
        low, high = standing.result.intervals.get(name) or (None, None)
        bounds = {"chance": board.chance.get(name), "truth": board.truth.get(name)}
        yield identity | {"metric": name, "value": value, "low": low, "high": high} | bounds


def _csv(records: Iterable[dict[str, Any]]) -> str:
    rows, file = list(records), io.StringIO()
    columns = list({name: None for row in rows for name in row})
    write_csv(file, columns, (map(row.get, columns) for row in rows))
    return file.getvalue()


def _latex(release: Release, board: Board) -> Iterator[str]:
    rows = [list(map(latex_text, row)) for row in board.rows()]
    for name, heading in board.measures.items():
        values = [standing.result.metrics.get(name, -1) for standing in board.standings]
        for row, value in zip(rows, values, strict=False):  # the row for chance comes last
            if value == max(values) >= 0:
                row[board.columns.index(heading)] = rf"\textbf{{{row[board.columns.index(heading)]}}}"
    about = [f"{board.title}, release {release.name}: {board.summary}.", "The best is bold.", *board.notes]
    alignment = "".join("l" if column in _TEXT_COLUMNS else "r" for column in board.columns)
    yield rf"\begin{{table*}}\centering\caption{{{latex_text(' '.join(about))}}}"
    yield rf"\resizebox{{\linewidth}}{{!}}{{\begin{{tabular}}{{{alignment}}}\toprule"
    yield " & ".join(map(latex_text, board.columns)) + r" \\ \midrule"
    yield from (" & ".join(row) + r" \\" for row in rows)
    yield "\\bottomrule\\end{tabular}}\n\\end{table*}\n"
