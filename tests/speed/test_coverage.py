import ast
import importlib
import re

import pytest
import typer

from cutline.cli.main import app
from speed.harness.topics import FOLDER, find_topics

UNTIMED = {"CutlineError", "CrawlReport", "Result"}  # an error and two records, which do no work


@pytest.fixture(scope="module")
def code():
    """The nodes of every topic, without its docstring and imports."""
    modules = (ast.parse((FOLDER / f"{name}.py").read_text("utf-8")) for name in find_topics())
    return [node for module in modules for statement in module.body[1:] for node in ast.walk(statement)]


def test_every_command_has_a_row(code):
    texts = "\n".join(n.value for n in code if isinstance(n, ast.Constant) and isinstance(n.value, str))
    commands = {"--help", *typer.main.get_group(app).commands}
    assert commands - set(re.findall(r"`cutline ([\w-]+)", texts)) == set()


@pytest.mark.parametrize("package", ["benchmark", "crawler", "dataset", "models"])
def test_every_public_name_is_used_by_a_topic(code, package):
    used = {node.id for node in code if isinstance(node, ast.Name)}
    assert set(importlib.import_module(f"cutline.{package}").__all__) - UNTIMED - used == set()
