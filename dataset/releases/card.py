"""The dataset card: README.md and its plot of photos by day."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from ..archive.signals import PERMISSION, Signal
from .assembly import Assembly
from .assembly.selection import REASONS
from .assembly.splits import days_of
from .manifest import SPLITS, Manifest
from .privacy import publishing_hosts

CARD = "README.md"
PLOT = "photos-by-day.svg"
MAX_SOURCES = 50
MAX_CREDITS = 10
MAX_BARS = 370
COLOURS = dict(zip(SPLITS, ("#0072b2", "#e69f00", "#999999", "#009e73"), strict=True))


def literal(text: object, length: int = 200) -> str:
    """A publisher's text as Markdown that shows just that text, on one line."""
    shown = " ".join("".join(c if c.isprintable() else " " for c in str(text)[:length]).split())
    return re.sub(r"[\\`*_\[\]<>|&~$:@!]", lambda mark: f"&#{ord(mark[0])};", shown)


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=select_autoescape(["svg.jinja"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"n": "{:,}".format, "text": literal}


def card_files(
    manifest: Manifest, made: Assembly, refused: Mapping[str, int], signals: Mapping[str, list[Signal]]
) -> dict[str, bytes]:
    """The card's files. `refused` counts, by reason, what never entered the archive."""
    photos = made.content.photos
    sources, credits = (Counter(photos[column].to_pylist()) for column in ("source", "credit"))
    uncredited = credits.pop("", 0)
    places = photos.select(["split", "publisher", "page_url", "image_url"]).to_pandas()
    leaders = places.value_counts(["split", "publisher"]).sort_index().groupby("split").idxmax()
    hosts = Counter(host for host in publishing_hosts(places).tolist() if host in signals)
    said = [(host, count, signal) for host, count in hosts.most_common() for signal in signals[host]]
    recorded: dict[str, dict[str, int]] = {}
    for host, count, signal in said:
        if signal.name != PERMISSION:
            recorded.setdefault(signal.name, {})[host] = count
    card = _TEMPLATES.get_template("card.md.jinja").render(
        manifest=manifest,
        total=len(photos),
        sources=sources.most_common(MAX_SOURCES),
        source_count=len(sources),
        credits=credits.most_common(MAX_CREDITS),
        uncredited=uncredited,
        reasons=REASONS,
        refused=refused,
        plot=PLOT,
        leaders=dict(leaders.tolist()),
        signals=dict(sorted(recorded.items())),
        permissions=[(host, signal.detail) for host, _, signal in said if signal.name == PERMISSION],
    )
    files = {CARD: card.encode()}
    if made.kind == "time":
        plot = _plot(days_of(made.selection.rows), made.starts)
        files[PLOT] = _TEMPLATES.get_template("days.svg.jinja").render(plot, splits=manifest.splits).encode()
    return files


def _plot(days: np.ndarray, starts: list[date]) -> dict[str, Any]:
    """Bars, bands and ticks, placed as fractions of the plot's width and height."""
    first: date = days.min().item()
    offsets = (days - days.min()).astype(int)
    span = int(offsets.max()) + 1
    step = math.ceil(span / MAX_BARS)  # days to a bar
    bounds = np.clip([0, *((start - first).days for start in starts), span], 0, span).tolist()
    bands, bars = [], []
    for split, start, stop in zip(SPLITS, bounds, bounds[1:], strict=False):
        bands.append({"split": split, "x": start / span, "width": (stop - start) / span})
        counts = np.bincount((offsets[(start <= offsets) & (offsets < stop)] - start) // step)
        for index in np.flatnonzero(counts).tolist():
            left = start + index * step
            place = {"x": left / span, "width": min(step, stop - left) / span}
            bars.append(place | {"split": split, "day": first + timedelta(left), "count": int(counts[index])})
    tallest = max(bar["count"] for bar in bars)
    unit = 10 ** int(math.log10(tallest))
    ticks = sorted({round(fraction * (span - 1)) for fraction in (0, 0.25, 0.5, 0.75, 1)})
    return {
        "bands": bands,
        "bars": bars,
        "top": 2 * math.ceil(math.ceil(tallest / unit) * unit / 2),
        "ticks": [((tick + 0.5) / span, first + timedelta(tick)) for tick in ticks],
        "step": step,
        "colours": COLOURS,
    }
