"""Follows a tutorial as its reader would: types its commands, saves its files and compares the output."""

import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)  # on the day that the tutorials show
HOME = "/home/you"
SCORES_MAY_DIFFER = 0.05  # between processors

_COMMAND = """
import sys, time, time_machine
time_machine.travel(time.time() + float(sys.argv.pop(1))).start()
from cutline.cli.main import main
main()
"""
_BLOCK = re.compile(r"^```(?P<kind>\w+)\n(?P<text>.*?)^```|(?P<stop>Stop the news site)", re.S | re.M)
_SAVED_AS = re.compile(r"Save this as\s+`(.+?)`[^`]*$")
_PORT = re.compile(r"(?<=127\.0\.0\.1:)\d+")
_NUMBER = re.compile(r"\d+\.\d+|(?<![\w:/.-])\d{2,}(?![\w:/.%-])")  # not in a date, a time or a name
_KEYWORDS = re.compile(r"(\S+\.jpg)((?: \w+ [\d.]+)+)(?: \.\.\.)?")


class Reader(ExitStack):
    """An `sh` block is run, and a `text` block is what it printed. Others may follow "Save this as `NAME`".

    Servers take any free port in place of the one that the page shows, and the clock starts at `NOON`.
    """

    def __init__(self, home, counts_may_differ=0):
        super().__init__()
        self.counts_may_differ = counts_may_differ
        self.home = self.folder = home
        self.shift = NOON.timestamp() - time.time()
        self.printed, self.status, self.port, self.site = "", 0, None, None

    def follow(self, page):
        text, end = page.read_text(encoding="utf-8"), 0
        for block in _BLOCK.finditer(text):
            before, end = text[end : block.start()], block.end()
            if block["stop"]:
                self.site.terminate()
                self.site.wait()
            elif name := _SAVED_AS.search(before):
                (self.folder / name[1]).write_text(self._as_here(block["text"]), encoding="utf-8")
            elif block["kind"] == "sh":
                assert self.status == 0, self.printed
                self.printed = "".join(map(self._type, block["text"].splitlines()))
            else:
                assert block["kind"] == "text", f"nothing says what to do with {block[0]}"
                shown = self._as_here(block["text"])
                assert shows(shown, self.printed, self.counts_may_differ), f"{shown}\n{self.printed}"
                assert ("error: " in block["text"]) == (self.status != 0), self.printed
                self.status = 0
        assert self.status == 0, self.printed

    def _as_here(self, text):
        return text.replace(HOME, str(self.home)).replace("127.0.0.1:8700", f"127.0.0.1:{self.port}")

    def _type(self, line):
        assert self.status == 0, line
        program, *words = shlex.split(self._as_here(line), comments=True)
        if program == "cd":
            self.folder = self.folder / words[0]
            return ""
        command = [sys.executable, "-c", _COMMAND, str(self.shift)] if program == "cutline" else [program]
        options = {"cwd": self.folder, "encoding": "utf-8", "env": os.environ | {"TZ": "UTC"}}
        if {"serve", "--serve"} & set(words):
            server = subprocess.Popen([*command, *words, "--port", "0"], stdout=subprocess.PIPE, **options)
            self.enter_context(server)
            self.callback(server.terminate)
            printed = server.stdout.readline()
            if "--serve" in words:
                self.site, self.port = server, _PORT.search(printed)[0]
            return printed
        done = subprocess.run([*command, *words], capture_output=True, timeout=600, **options)
        assert "Traceback" not in done.stderr, done.stderr
        self.status = done.returncode
        return done.stdout + (done.stderr if self.status else "")


def shows(shown, printed, counts_may_differ=0):
    """Whether the shown lines were printed, and nothing else. "..." stands for any lines or text."""
    numbers, pattern = [], ""
    for line in _lines(shown):
        if line == "...":
            pattern += r"(?:.*\n)*?"
            continue
        if tagged := _KEYWORDS.fullmatch(line):  # words with all but equal scores come in either order
            words = tagged[2].split()[::2]
            pattern += re.escape(tagged[1]) + "".join(f"(?=.* {word} )" for word in words) + ".*\n"
            continue
        numbers += _NUMBER.findall(line)
        parts = (re.escape(part).replace(r"\.\.\.", ".*") for part in _NUMBER.split(line))
        pattern += r"(\d+(?:\.\d+)?)".join(parts) + "\n"
    found = re.fullmatch(pattern, "".join(line + "\n" for line in _lines(printed)))
    return found is not None and all(
        _near(*pair, counts_may_differ) for pair in zip(numbers, found.groups(), strict=True)
    )


def _lines(text):
    """Without the spaces and rules that follow the width of a table's columns."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip(" ─")]


def _near(shown, printed, counts_may_differ):
    if shown.isdigit():
        return abs(float(shown) - float(printed)) <= counts_may_differ
    is_score = len(shown.partition(".")[2]) > 1  # seconds and megabytes have one decimal place
    return not is_score or abs(float(shown) - float(printed)) <= SCORES_MAY_DIFFER
