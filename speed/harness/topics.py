"""Finding the topics, and running one in a process of its own."""

import ast
import importlib
import json
import os
import pickle
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from .given import Given

FOLDER = Path(__file__).parent.parent
# The order of the page, which follows a photo through Cutline. Any other topic comes after these.
ORDER = (
    *("paper", "crawl", "extraction", "common_crawl", "importing", "full_archive", "captions"),
    *("duplicates_at_scale", "features", "models", "embedding", "harnesses", "captioning", "scoring"),
    *("results", "at_scale", "sharing", "search", "app", "tagging"),
)


@dataclass(frozen=True)
class Topic:
    module: str
    title: str
    method: str

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2]


def find_topics(folder: Path = FOLDER) -> dict[str, Topic]:
    """The modules that define `rows`, by name. None is imported."""
    topics = {}
    for path in sorted(folder.glob("*.py"), key=lambda path: ((*ORDER, path.stem).index(path.stem), path)):
        source = path.read_text(encoding="utf-8")
        if re.search(r"^def rows\(", source, re.MULTILINE):
            title, _, method = (ast.get_docstring(ast.parse(source)) or path.stem).partition("\n")
            topics[path.stem] = Topic(f"{folder.name}.{path.stem}", title.rstrip("."), method.strip())
    return topics


def run_topic(topic: Topic, given: Given, data: str, figures: Path) -> bool:
    """Print the topic's rows as they come, and save them as `figures`. Returns whether it ran to its end."""
    figures.unlink(missing_ok=True)
    # Not `multiprocessing`, whose children wait at their end until joblib's idle workers time out.
    command = sys.executable, "-c", f"from {__name__} import _run; _run()"
    job = pickle.dumps((sys.path, topic, given, data, figures))
    return subprocess.run(command, input=job, cwd=FOLDER.parent).returncode == 0


def hardware() -> str:
    about = Path("/proc/cpuinfo").read_text()
    named = re.search(r"model name\s*: (.+)", about)
    vectors = {"AVX-512": "avx512f", "bfloat16": "bf16"}
    abilities = ", ".join(name if flag in about else f"no {name}" for name, flag in vectors.items())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()} ({abilities}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}"
    )


def _run() -> None:
    sys.path[:], topic, given, data, figures = pickle.load(sys.stdin.buffer)
    table = []
    for row in importlib.import_module(topic.module).rows(given):
        table.append(cells := row.cells())
        work, input, *rest = cells.items()
        said = ", ".join(f"{name} {cell}" for name, cell in rest if cell)
        print(f"  {work[1]}, {input[1]}: {said}".replace("`", ""), flush=True)
    figures.parent.mkdir(parents=True, exist_ok=True)
    figures.write_text(
        json.dumps(
            {"setting": f"{hardware()}, Cutline {version('cutline')}; {data}", "rows": table}, indent=1
        )
    )
