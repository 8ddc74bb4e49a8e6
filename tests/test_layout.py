"""The package's shape: which folder may import which, and what a wheel holds."""

import ast
import shutil
import subprocess
import sys
import zipfile
from importlib.util import resolve_name

import pytest

from tests.support import ROOT

MAY_IMPORT = {
    "common": set(),
    "dataset": {"common"},
    "models": set(),
    "crawler": {"common", "dataset"},
    "benchmark": {"common", "dataset", "models"},
    "workflows": {"common", "dataset", "models", "crawler", "benchmark"},
    "app": {"common", "dataset", "models", "crawler", "benchmark", "workflows"},
    "cli": {"common", "dataset", "models", "crawler", "benchmark", "workflows", "app"},
}


def imported_folders(path):
    package = ".".join(["cutline", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("cutline."))


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_go_one_way(folder):
    used = {name for path in (ROOT / folder).rglob("*.py") for name in imported_folders(path)}
    assert used
    assert used - {folder} <= MAY_IMPORT[folder]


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
