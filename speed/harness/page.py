"""Writing the topics' saved figures into the page of the manual: one table, and each topic's method."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .given import SIZES
from .topics import Topic

HEAD = """| what you wait for | small input | large input | peak | beside | ratio | target |
|---|--:|--:|--:|---|--:|---|"""

Cells = dict[str, str]


def figures_path(work: Path, topic: Topic, size: str) -> Path:
    return work / "figures" / f"{topic.name}-{size}.json"


def write_page(page: Path, topics: Sequence[Topic], work: Path) -> None:
    """Replace the page's table and methods. Every topic must have been run at both sizes."""
    table, settings = [HEAD], []
    for topic in topics:
        paths = [figures_path(work, topic, size) for size in SIZES]
        if not all(path.exists() for path in paths):
            raise ValueError(f"the topic {topic.name} has no figures for both sizes; run it first")
        small, large = (json.loads(path.read_text()) for path in paths)
        settings += [small["setting"], large["setting"]]
        table += [f"| **{topic.title}** |{' |' * 6}", *_lines(small["rows"], large["rows"])]
    parts = {
        "table": f"Measured on {' and on '.join(dict.fromkeys(settings))}.\n\n" + "\n".join(table),
        "methods": "\n".join(f"- **{t.title}** (`{t.name}`). {' '.join(t.method.split())}" for t in topics),
    }
    text = page.read_text(encoding="utf-8")
    for name, part in parts.items():
        if not (old := re.search(f"<!-- {name} -->(.*)<!-- /{name} -->", text, re.DOTALL)):
            raise ValueError(f"{page} has no place marked <!-- {name} -->")
        text = f"{text[: old.start(1)]}\n{part}\n\n{text[old.end(1) :]}"
    page.write_text(text, encoding="utf-8")


def _lines(small: list[Cells], large: list[Cells]) -> Iterator[str]:
    """One line for each piece of work and its peer, with both sizes."""
    sizes = [{(row["work"], row["beside"]): row for row in rows} for rows in (small, large)]
    for work, beside in {**sizes[1], **sizes[0]}:
        pair = [rows.get((work, beside), {}) for rows in sizes]
        last, times = pair[1] or pair[0], [_time(row) if row else "" for row in pair]
        ratios = ", ".join(row["ratio"] for row in pair if row.get("ratio"))
        aims = "; ".join(dict.fromkeys(_aims(pair)))
        named = f"{work} ({last['note']})" if last["note"] else work
        cells = named, *times, last["peak"], beside, ratios, aims
        yield f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"


def _time(row: Cells) -> str:
    return f"{row['input']}: **{row['time']}**" if row["input"] else f"**{row['time']}**"


def _aims(pair: list[Cells]) -> list[str]:
    return [aim for row in pair if row.get("target") for aim in row["target"].split("; ")]
