"""Running the real command in a process of its own, with a fault that strikes at one of its writes.

Each process is forked from a server that has the libraries loaded (see `preload`), so a run is cheap.
"""

import gc
import itertools
import multiprocessing
import os
import resource
import signal
import sqlite3
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path

import psutil
import time_machine

from cutline.cli.main import main

ROUNDS = int(os.environ.get("CUTLINE_FAULTS", "1"))  # multiplies the kills and the full disks
PATIENCE = 300  # seconds for one command
_SQL_WRITES = ("INSERT", "UPDATE", "DELETE", "CREATE", "COMMIT")

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.faults.preload"])


@dataclass(frozen=True)
class Kill:
    """SIGKILL: just before the write, or so soon after its start that it may be under way."""

    delay: float = 0

    def __call__(self):
        if self.delay:
            threading.Timer(self.delay, Kill()).start()
        else:
            os.kill(os.getpid(), signal.SIGKILL)


@dataclass(frozen=True)
class FillDisk:
    """Another program takes all the space that is left."""

    ballast: Path

    def __call__(self):
        with suppress(OSError), self.ballast.open("wb", buffering=0) as file:
            while file.write(bytes(1 << 20)):
                pass


@dataclass(frozen=True)
class LimitFileSize:
    def __call__(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@dataclass(frozen=True)
class Caps:
    """Limits on what the command may take beyond its libraries."""

    megabytes: int
    cpu_seconds: int

    def apply(self):
        data = psutil.Process().memory_info().data + (self.megabytes << 20)
        resource.setrlimit(resource.RLIMIT_DATA, (data, data))
        resource.setrlimit(resource.RLIMIT_CPU, (self.cpu_seconds, self.cpu_seconds))


@dataclass(frozen=True)
class Ended:
    status: int
    out: str
    err: str
    writes: int  # files opened for writing, renamed or deleted, and SQL statements that write
    cpu_seconds: float

    @property
    def error(self):
        """The one line with which it failed."""
        lines = [line for line in self.err.splitlines() if not line[:4].isdigit()]  # a log line has its time
        assert self.status == 1 and len(lines) == 1 and lines[0].startswith("error: "), self
        return lines[0]


def run(folder, *arguments, check=True, now=None, fault=None, at=1, caps=None):
    """Run `cutline -C workspace ARGUMENTS` in `folder`, with the clock at `now` and `fault` at write `at`."""
    readers, writers = zip(*(_forks.Pipe(duplex=False) for _ in range(2)), strict=True)
    tally = _forks.RawArray("d", 2)
    process = _forks.Process(
        target=_command, args=(folder, list(map(str, arguments)), writers, tally, now, fault, at, caps)
    )
    process.start()
    for writer in writers:
        writer.close()
    try:
        out, err = read_to_end(readers)
        process.join(PATIENCE)
    finally:
        process.kill()
    ended = Ended(process.exitcode, out, err, int(tally[0]), tally[1])
    assert "Traceback" not in err, err
    assert ended.status == 0 or not check, ended
    return ended


def read_to_end(pipes, seconds=PATIENCE):
    """A pipe ends only once the process and every worker that it started are gone."""
    texts, unfinished, deadline = dict.fromkeys(pipes, b""), set(pipes), time.monotonic() + seconds
    while unfinished:
        ready = wait(unfinished, deadline - time.monotonic())
        assert ready, f"the command or one of its workers is still running: {list(texts.values())}"
        for pipe in ready:
            texts[pipe] += (chunk := os.read(pipe.fileno(), 1 << 16))
            if not chunk:
                unfinished.remove(pipe)
    return [text.decode() for text in texts.values()]


def _command(folder, arguments, pipes, tally, now, fault, at, caps):
    os.chdir(folder)
    for number, pipe in enumerate(pipes, 1):
        os.dup2(pipe.fileno(), number)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1, closefd=False) for number in (1, 2))
    if now:
        time_machine.travel(now).start()
    if caps:
        caps.apply()
    counter = itertools.count(1)

    def note_write():
        tally[0] = number = next(counter)
        if fault and number == at:
            fault()

    _watch_writes(str(Path.cwd()), note_write)
    sys.argv = ["cutline", "-C", "workspace", *arguments]
    try:
        main()
    finally:
        gc.collect()  # so that whatever complains as it is finalised is heard
        tally[1] = time.process_time()


def _watch_writes(folder, note_write):
    def audit(event, values):
        is_write = values[2] & (os.O_WRONLY | os.O_RDWR) if event == "open" else event in changes
        if is_write and not isinstance(values[0], int) and os.path.abspath(values[0]).startswith(folder):  # noqa: PTH100
            note_write()

    def connect(*arguments, **options):
        db, last = real_connect(*arguments, **options), [""]

        def trace(statement):
            """A run of like statements counts once, or one `executemany` would draw most of the faults."""
            start = statement.strip()[:20]
            if start.startswith(_SQL_WRITES) and (start != last[0] or not db.in_transaction):
                note_write()
            last[0] = start

        db.set_trace_callback(trace)
        return db

    changes = {"os.rename", "os.remove", "os.rmdir", "os.link"}
    real_connect, sqlite3.connect = sqlite3.connect, connect
    sys.addaudithook(audit)
