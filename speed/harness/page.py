"""Writing the topics' saved figures into the page of the manual."""

import json
import re
from pathlib import Path

from .given import SIZES
from .rows import COLUMNS
from .topics import Topic

ALIGNMENT = "|---|---|--:|--:|--:|---|--:|--:|---|"


def figures_path(work: Path, topic: Topic, size: str) -> Path:
    return work / "figures" / f"{topic.name}-{size}.json"


def write_section(page: Path, topic: Topic, work: Path) -> bool:
    """Replace the topic's section, or add it at the end. Does nothing unless both sizes have figures."""
    paths = [figures_path(work, topic, size) for size in SIZES]
    if not all(path.exists() for path in paths):
        return False
    runs = [json.loads(path.read_text()) for path in paths]
    start, end = f"<!-- {topic.name} -->", f"<!-- /{topic.name} -->"
    settings = " and on ".join(dict.fromkeys(run["setting"] for run in runs))
    parts = [
        f"{start}\n## {topic.title}",
        topic.method,
        _table([row for run in runs for row in run["rows"]]),
        f"`TOPICS={topic.name}`, on {settings}.\n{end}",
    ]
    section, text = "\n\n".join(filter(None, parts)), page.read_text(encoding="utf-8")
    text, found = re.subn(f"{start}.*?{end}", lambda _: section, text, flags=re.DOTALL)
    page.write_text(text if found else f"{text}\n{section}\n", encoding="utf-8")
    return True


def _table(rows: list[list[str]]) -> str:
    """The small and the large row of one piece of work stand together."""

    def work(row: list[str]) -> str:
        return row[0].partition(" (")[0]

    order = list(dict.fromkeys(map(work, rows)))
    rows = sorted(rows, key=lambda row: order.index(work(row)))
    head, *body = (
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in [COLUMNS, *rows]
    )
    return "\n".join([head, ALIGNMENT, *body])
