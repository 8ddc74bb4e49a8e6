"""The manual agrees with the product: its commands parse, its imports exist and its links lead somewhere."""

import ast
import re
import shlex
from importlib import import_module

import pytest
import typer

from cutline.cli.main import app
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        words = shlex.split(re.split(r" (?:\||>|&&) ", line)[0], comments=True)
        if words[:1] == ["cutline"]:
            yield words[3:] if words[1] == "-C" else words[1:]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_commands_parse(page):
    for words in commands(page):
        command = typer.main.get_command(app)
        while words and words[0] in getattr(command, "commands", ()):
            command, words = command.commands[words[0]], words[1:]
        assert command.name, words
        command.make_context(command.name, words)


def test_every_command_is_shown():
    shown = {words[0] for page in PAGES for words in commands(page)}
    assert set(typer.main.get_command(app).commands) == shown


def test_the_readmes_commands_are_ones_that_the_tutorials_run():
    run = [words for page in ROOT.glob("docs/tutorials/*.md") for words in commands(page)]
    assert [words for words in commands(PAGES[0]) if words not in (each[: len(words)] for each in run)] == []


@each_page
def test_imports_exist(page):
    for node in (node for block in blocks(page, "python") for node in ast.parse(block).body):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cutline"):
            module = import_module(node.module)
            assert all(hasattr(module, alias.name) for alias in node.names), ast.unparse(node)


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        generated = target.parent.name == "reference"  # the site's build checks the anchors there
        assert not anchor or generated or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readmes_scores_stand_on_the_pages_that_it_links():
    rows = re.findall(r"^\| \[.*?\]\((docs/[\w-]+\.md)#.*?\)(.*)", PAGES[0].read_text("utf-8"), re.M)
    scores = [(page, score) for page, row in rows for score in re.findall(r"\b0\.\d+", row)]
    assert scores
    assert [(page, score) for page, score in scores if score not in (ROOT / page).read_text("utf-8")] == []
