"""Printing. Results go to standard output; progress and log lines go to standard error."""

import logging
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from ..common import progress

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLUMN_GAP = 3


def plain(text: object) -> str:
    """Text from a user or a publisher, without the characters that would command a terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", str(text))


def say(text: object) -> None:
    print(plain(text), flush=True)


def print_table(
    title: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    left: Collection[int] = (0,),
    spare: Sequence[str] = (),
) -> None:
    """Print a table whose cells are text, never markup. Columns not in `left` are set to the right.

    The `spare` columns are left out, in that order, while the table is too wide for the terminal.
    """
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 200)
    header, *body = ([plain(cell) for cell in row] for row in (columns, *rows))
    shown = list(range(len(columns)))
    for name in spare:
        widths = (max(cell_len(row[index]) for row in (header, *body)) for index in shown)
        if sum(widths) + _COLUMN_GAP * (len(shown) - 1) > console.width:
            shown.remove(columns.index(name))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index in shown:
        table.add_column(Text(header[index]), justify="left" if index in left else "right", overflow="fold")
    for row in body:
        table.add_row(*(Text(cell) for index, cell in enumerate(row) if index in shown))
    console.print(Text("\n" + plain(title), style="bold"), soft_wrap=True)
    console.print(table)
    if hidden := [name for index, name in enumerate(header) if index not in shown]:
        say(f"A wider terminal also shows {', '.join(hidden)}.")


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up for each line, because a live progress bar replaces `sys.stderr`.
        print(plain(self.format(record)), file=sys.stderr, flush=True)


def start_logging() -> None:
    """Show progress bars on a terminal, and timed log lines elsewhere."""
    on_terminal = sys.stderr.isatty()
    handler = _Lines()
    handler.setFormatter(
        logging.Formatter("%(message)s" if on_terminal else "%(asctime)s %(message)s", "%F %T")
    )
    logger = logging.getLogger("cutline")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    progress.set_display(_bar if on_terminal else progress.log_lines)


@cache
def _bars() -> "Progress":
    from rich import progress as parts
    from rich.console import Console

    return parts.Progress(
        parts.TextColumn("{task.description}", markup=False),
        parts.BarColumn(),
        parts.MofNCompleteColumn(),
        parts.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[progress.Advance]:
    bars = _bars()
    task = bars.add_task(plain(description), total=total)
    bars.start()
    try:
        yield lambda steps: bars.advance(task, steps)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()
