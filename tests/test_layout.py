"""The package's shape: which folder may import which, and what a wheel holds."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from importlib.util import resolve_name

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

MAY_IMPORT = {
    "common": set(),
    "models": set(),
    "dataset": {"common"},
    "crawler": {"common", "dataset"},
    "benchmark": {"common", "models", "dataset"},
    "workflows": {"common", "models", "dataset", "crawler", "benchmark"},
    "app": {"common", "models", "dataset", "crawler", "benchmark", "workflows"},
    "cli": {"common", "models", "dataset", "crawler", "benchmark", "workflows", "app"},
}
MOST_LOOSE_FILES = 14
# Others import these: transformers for some tokenisers and encoders, and OpenVINO. One extra names another.
NOT_IMPORTED = {"protobuf", "timm", "openvino-telemetry", "cutline"}

FILES = {
    ".".join(["cutline", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__"): path
    for folder in MAY_IMPORT
    for path in (ROOT / folder).rglob("*.py")
}


def imports(path):
    """The modules that a file imports, in functions and in its stub too."""
    package = ".".join(["cutline", *path.relative_to(ROOT).parent.parts])
    text = "\n".join(file.read_text("utf-8") for file in (path, path.with_suffix(".pyi")) if file.exists())
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (name if (name := f"{module}.{a.name}") in FILES else module for a in node.names)


IMPORTS = {name: set(imports(path)) for name, path in FILES.items()}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_go_one_way(folder):
    names = [used for name in FILES if name.split(".")[1] == folder for used in IMPORTS[name] & FILES.keys()]
    assert names
    assert {name.split(".")[1] for name in names} - {folder} <= MAY_IMPORT[folder]


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter({name: used & FILES.keys() for name, used in IMPORTS.items()}).prepare()


def test_no_sub_packages_import_each_other_in_a_circle():
    def package(name):
        return FILES[name].relative_to(ROOT).parent.parts[:2]

    graph = defaultdict(set)
    for name, used in IMPORTS.items():
        graph[package(name)] |= set(map(package, used & FILES.keys())) - {package(name)}
    TopologicalSorter({key: used for key, used in graph.items() if len(key) == 2}).prepare()


def test_only_the_archive_and_the_cache_speak_sql():
    sql = re.compile(r"SELECT .*FROM|INSERT (OR \w+ )?INTO|UPDATE \w+ SET|DELETE FROM|(?<!cutline)\.db\b")
    speakers = {name for name, path in FILES.items() if sql.search(path.read_text("utf-8"))}
    assert {name for name in speakers if ".dataset.archive" not in name} == {"cutline.common.cache"}


def test_no_folder_is_a_heap():
    loose = Counter(path.parent for path in FILES.values() if not path.stem.startswith("__"))
    del loose[ROOT / "cli"]  # a file for each command or few
    assert {folder.name: count for folder, count in loose.items() if count > MOST_LOOSE_FILES} == {}


def test_the_declared_packages_are_the_imported_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = (each for name, each in project["optional-dependencies"].items() if name not in ("test", "docs"))
    lines = (line for group in (project["dependencies"], *extras) for line in group)
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    tops = {used.partition(".")[0] for each in IMPORTS.values() for used in each}
    known = packages_distributions()
    tops -= {*sys.stdlib_module_names, "compression", "cutline"}  # the second is Python 3.14's own
    imported = {canonicalize_name(known[top][0]) for top in tops}
    assert imported == declared - NOT_IMPORTED


def test_the_wheel_holds_every_source_file(tmp_path):
    source = tmp_path / "source"
    for folder in MAY_IMPORT:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {
        f"cutline/{path.relative_to(source).as_posix()}" for path in source.rglob("*") if path.is_file()
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_the_command_starts_without_heavy_libraries():
    code = "import sys, cutline.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "pandas", "scrapy", "spacy", "pydantic", "PIL", "rich"} & set(loaded)
