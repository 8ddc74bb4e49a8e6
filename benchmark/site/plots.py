"""The papers' plots, and those of history, as SVG."""

import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import matplotlib as mpl
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from ..fitting.registry import BUILT_IN
from ..results.history import History
from ..results.leaderboard import Board
from ..results.records import Result
from ..tasks.annotation.categories import CATEGORIES

Lines = Mapping[str, tuple[Sequence[Any], Sequence[float]]]

_COLOURS = (  # in the order of BUILT_IN
    *("#8a8a8a", "#56b4e9", "#0b5fa5", "#7c5cc4", "#009e73", "#b8a200", "#a8642a"),
    *("#e69f00", "#e78ac3", "#b03a86", "#17a2b0", "#c8102e", "#222222"),
)
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "svg.fonttype": "none",
    "svg.hashsalt": "cutline",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.grid": True,
    "grid.color": "#ececec",
}


@dataclass(frozen=True)
class Figure:
    group: str  # the vocabulary that it is about, or ''
    file: str
    caption: str
    svg: bytes


def figures(boards: Sequence[Board]) -> list[Figure]:
    """Jeon and Manmatha's Figures 6 and 9, for each board, and Figure 6 across the vocabularies."""
    made = []
    for board in boards:
        results = {standing.result.model: standing.result for standing in board.standings}
        made += _figure_6(board.anchor, results, "each model")
        best = board.standings[0].result
        by_category = {name: _curve(best, f"_{name}") for name in CATEGORIES if f"map_{name}" in best.metrics}
        if len(by_category) > 1:
            svg = _plot(by_category, "recall", "precision")
            caption = f"Recall and precision of {best.model} by word category."
            made.append(Figure(board.anchor, f"{board.anchor}.categories.svg", caption, svg))
    leader = boards[0].standings[0].result.model
    across = {b.title: s.result for b in boards for s in b.standings if s.result.model == leader}
    return made + (_figure_6("", across, f"{leader} on each vocabulary") if len(across) > 1 else [])


def history_figures(past: History) -> list[Figure]:
    made = []
    for vocabulary in past.vocabularies:
        svg = _plot(past.across_releases(vocabulary), "release", "mAP", dates=True)
        made.append(Figure(vocabulary, f"{vocabulary}.history.svg", "mAP on each release.", svg))
        if lines := past.by_days_since_training(vocabulary):
            svg = _plot(lines, "days since training ended", "precision of five words", whole=True)
            caption = "Right words among each photo's best five, by the photo's day, pooled over releases."
            made.append(Figure(vocabulary, f"{vocabulary}.ageing.svg", caption, svg))
    return made


def _figure_6(group: str, results: Mapping[str, Result], of: str) -> list[Figure]:
    curves = _plot({name: _curve(result) for name, result in results.items()}, "recall", "precision")
    percents = range(10, 101, 10)
    names = [*(f"map_best_{percent}pct" for percent in percents[:-1]), "map"]
    best = {label: (percents, [result.metrics[name] for name in names]) for label, result in results.items()}
    return [
        Figure(group, f"{group or 'all'}.curves.svg", f"11-point recall and precision of {of}.", curves),
        Figure(
            group,
            f"{group or 'all'}.best.svg",
            f"mAP of the best queries of {of}. They are chosen on the test split, so it is optimistic.",
            _plot(best, "best queries (%)", "mAP"),
        ),
    ]


def _curve(result: Result, ending: str = "") -> tuple[list[float], list[float]]:
    levels = range(0, 101, 10)
    return [level / 100 for level in levels], [result.metrics[f"curve_{level}{ending}"] for level in levels]


def _plot(lines: Lines, x: str, y: str, *, dates: bool = False, whole: bool = False) -> bytes:
    with mpl.rc_context(_STYLE):
        legend_rows = -(-len(lines) // 3)
        height = 3.0 + 0.19 * legend_rows
        canvas = Canvas(figsize=(4.9, height))
        axes = canvas.add_axes((0.13, (height - 2.52) / height, 0.84, 2.4 / height), xlabel=x, ylabel=y)
        drawn = [
            axes.plot(*points, marker="o", markersize=2.8, linewidth=1.5, clip_on=False, **look)[0]
            for points, look in zip(lines.values(), _looks(lines), strict=True)
        ]
        axes.set_ylim(bottom=0)
        if dates:
            days = [day for days, _ in lines.values() for day in days]
            axes.set_xlim(min(days) - timedelta(days=1), max(days) + timedelta(days=1))
            axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        elif whole:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        labels = [label if len(label) <= 22 else f"{label[:10]}…{label[-11:]}" for label in lines]
        canvas.legend(
            drawn, labels, loc="lower center", ncols=3, frameon=False, fontsize=8, borderaxespad=0.1
        )
        buffer = io.BytesIO()
        canvas.savefig(
            buffer, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None}
        )
    return buffer.getvalue()


def _looks(labels: Iterable[str]) -> list[dict[str, Any]]:
    """Our models keep their colours from plot to plot. Other people's are dashed."""
    labels, ours = list(labels), list(BUILT_IN)
    others = sorted(set(labels) - set(ours))
    dashes = "--" if len(others) < len(labels) else "-"
    spare = [_COLOURS[index] for index in (2, 7, 4, 11, 3, 0, 12)]
    return [
        {"color": _COLOURS[ours.index(label) % len(_COLOURS)]}
        if label in ours
        else {"color": spare[others.index(label) % len(spare)], "linestyle": dashes}
        for label in labels
    ]
