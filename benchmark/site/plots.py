"""The papers' plots, and those of history, as SVG and PDF."""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import matplotlib as mpl
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from ..fitting.registry import BUILT_IN
from ..results.contamination import unmarked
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
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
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
    name: str
    caption: str
    svg: bytes
    pdf: bytes


def figures(boards: Sequence[Board]) -> list[Figure]:
    """Jeon and Manmatha's Figures 6 and 9, for each board, and Figure 6 across the vocabularies."""
    made: list[Figure] = []
    if not boards:
        return made
    for board in boards:
        results = {standing.label: standing.result for standing in board.standings}
        made += _figure_6(board.anchor, results, "each model")
        label, best = next(iter(results.items()))
        curves = {name: _curve(best, f"_{name}") for name in CATEGORIES if f"map_{name}" in best.metrics}
        if len(curves) > 1:
            caption = f"Recall and precision of {label} by word category."
            made.append(
                _plot(board.anchor, "categories", caption, curves, "recall", "precision", title=label)
            )
    leader = boards[0].standings[0]
    across = {b.title: s.result for b in boards for s in b.standings if s.result.model == leader.result.model}
    if len(across) > 1:
        made += _figure_6("", across, f"{leader.label} on each vocabulary", leader.label)
    return made


def history_figures(past: History) -> list[Figure]:
    made = []
    for vocabulary in past.vocabularies:
        if lines := past.across_releases(vocabulary):
            lead = f"{past.of(vocabulary)[0].measure} over chance"
            made.append(
                _plot(vocabulary, "history", f"{lead} on each release.", lines, "last day of photos", lead)
            )
        if lines := past.by_days_since_training(vocabulary):
            caption = "Right words among each photo's best five, by the photo's day, pooled over releases."
            axes = "days since training ended", "precision over chance"
            made.append(_plot(vocabulary, "ageing", caption, lines, *axes))
    return made


def _figure_6(group: str, results: Mapping[str, Result], of: str, title: str = "") -> list[Figure]:
    curves = {label: _curve(result) for label, result in results.items()}
    percents = range(10, 101, 10)
    names = [*(f"map_best_{percent}pct" for percent in percents[:-1]), "map"]
    best = {label: (percents, [result.metrics[name] for name in names]) for label, result in results.items()}
    optimistic = f"mAP of the best queries of {of}. They are chosen on the test split, so it is optimistic."
    return [
        _plot(
            group, "curves", f"11-point recall and precision of {of}.", curves, "recall", "precision", title
        ),
        _plot(group, "best", optimistic, best, "best queries (%)", "mAP", title),
    ]


def _curve(result: Result, ending: str = "") -> tuple[list[float], list[float]]:
    levels = range(0, 101, 10)
    return [level / 100 for level in levels], [result.metrics[f"curve_{level}{ending}"] for level in levels]


def _plot(group: str, name: str, caption: str, lines: Lines, x: str, y: str, title: str = "") -> Figure:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts than Matplotlib
        legend_rows = -(-len(lines) // 3)
        height = 3.15 + 0.19 * legend_rows
        canvas = Canvas(figsize=(4.9, height))
        axes = canvas.add_axes((0.165, (height - 2.67) / height, 0.805, 2.4 / height), xlabel=x, ylabel=y)
        axes.set_title(_shortened(title), fontsize=9, loc="left")
        drawn = [
            axes.plot(*points, marker="o", markersize=2.8, linewidth=1.5, clip_on=False, **look)[0]
            for points, look in zip(lines.values(), _looks(lines), strict=True)
        ]
        axes.set_ylim(bottom=min(0, *(value for _, values in lines.values() for value in values)))
        places = [place for places, _ in lines.values() for place in places]
        if isinstance(places[0], date):
            axes.set_xlim(min(places) - timedelta(days=1), max(places) + timedelta(days=1))
            axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        elif name == "ageing":
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        labels = list(map(_shortened, lines))
        canvas.legend(
            drawn, labels, loc="lower center", ncols=3, frameon=False, fontsize=8, borderaxespad=0.1
        )
        svg, pdf = io.BytesIO(), io.BytesIO()
        canvas.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type", "Format")))
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Figure(group, f"{group or 'all'}.{name}", caption, svg.getvalue(), pdf.getvalue())


def _shortened(label: str) -> str:
    """Its end stays, since the mark of contamination stands there."""
    return label if len(label) <= 22 else f"{label[:10]}…{label[-11:]}"


def _looks(labels: Iterable[str]) -> list[dict[str, Any]]:
    """Our models keep their colours from plot to plot. Other people's are dashed."""
    labels, ours = list(map(unmarked, labels)), list(BUILT_IN)
    others = sorted(set(labels) - set(ours))
    dashes = "--" if len(others) < len(labels) else "-"
    spare = [_COLOURS[index] for index in (2, 7, 4, 11, 3, 0, 12)]
    return [
        {"color": _COLOURS[ours.index(label) % len(_COLOURS)]}
        if label in ours
        else {"color": spare[others.index(label) % len(spare)], "linestyle": dashes}
        for label in labels
    ]
