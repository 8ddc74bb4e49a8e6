"""Time, CPU time and peak memory of a function or a command, with its workers. Reads Linux's /proc."""

import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from os import PathLike, environ, sched_getaffinity, sched_setaffinity
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from typing import Any

import psutil

_left_out: set[int] = set()


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    peak_mb: float = 0  # resident memory, summed over the process and its workers; 0 if not measured
    output: str = field(default="", repr=False)  # what a command printed on standard output

    def scaled(self, factor: float) -> "Timing":
        """The times of `factor` times the work: for a sampled baseline, or for the cost of one item."""
        return replace(self, wall=self.wall * factor, cpu=self.cpu * factor)

    def __add__(self, other: "Timing") -> "Timing":
        """One piece of work after the other."""
        return Timing(self.wall + other.wall, self.cpu + other.cpu, max(self.peak_mb, other.peak_mb))


def leave_out(pid: int) -> None:
    """Do not count this child of ours, such as a loopback server, as a worker in `timed`."""
    _left_out.add(pid)


def timed(work: Callable[[], object], repeats: int = 1) -> Timing:
    """The quickest of `repeats` runs of `work` in this process. Its memory includes what was held before."""
    return min((_timed(work) for _ in range(repeats)), key=lambda run: run.wall)


def timed_command(
    *command: object, repeats: int = 1, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> Timing:
    """The quickest of `repeats` runs of a command, with `env` added to ours. Raises if it fails."""
    parts = [str(part) for part in command]
    runs = (_timed_command(parts, {**environ, **(env or {})}, cwd) for _ in range(repeats))
    return min(runs, key=lambda run: run.wall)


def timed_cutline(workspace: PathLike[str], *arguments: object, repeats: int = 1) -> Timing:
    """`cutline -C WORKSPACE ARGUMENTS`, from the start of its process to the end."""
    command = sys.executable, "-m", "cutline.cli", "-C", Path(workspace)
    return timed_command(*command, *arguments, repeats=repeats)


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, the threads that it starts, and BLAS to one core."""
    from threadpoolctl import threadpool_limits

    cores = sched_getaffinity(0)
    sched_setaffinity(0, {max(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        sched_setaffinity(0, cores)


def timed_each(work: Callable[[Any], object], items: Any, repeats: int = 2) -> Timing:
    """What `work(items)` takes for one item on one core, once it is compiled and warm."""
    work(items[:1])
    with one_core():
        return timed(lambda: work(items), repeats).scaled(1 / len(items))


def _timed(work: Callable[[], object]) -> Timing:
    us = psutil.Process()
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    workers = _workers_cpu(us)
    with _Watch(us) as watch:
        wall, cpu = time.perf_counter(), time.process_time() - watch.cpu()
        work()
        wall, cpu = time.perf_counter() - wall, time.process_time() - watch.cpu() - cpu
    return Timing(wall, max(0, cpu + _workers_cpu(us) - workers), watch.peak / 1e6)


def _timed_command(command: list[str], env: dict[str, str], cwd: Path | None) -> Timing:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, cpu = time.perf_counter(), _ended_cpu()
        with (
            psutil.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=env, cwd=cwd
            ) as process,
            _Watch(process) as watch,
        ):
            process.communicate()
            wall = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            said = output.read()[-1000:] + errors.read()[-3000:]
            raise RuntimeError(f"{' '.join(command)} ended with status {process.returncode}:\n{said}")
        return Timing(wall, _ended_cpu() - cpu, watch.peak / 1e6, output.read())


def _ended_cpu() -> float:
    ended = getrusage(RUSAGE_CHILDREN)
    return ended.ru_utime + ended.ru_stime


def _workers(process: psutil.Process) -> list[psutil.Process]:
    return [child for child in process.children(recursive=True) if child.pid not in _left_out]


def _workers_cpu(process: psutil.Process) -> float:
    """Of the workers that have ended, and of those that wait for more work."""
    total = _ended_cpu()
    for worker in _workers(process):
        with suppress(psutil.Error):
            total += sum(worker.cpu_times()[:4])
    return total


class _Watch(threading.Thread):
    """Samples the memory of a process and its workers. The kernel's own mark catches its shorter peaks."""

    def __init__(self, process: psutil.Process) -> None:
        super().__init__(daemon=True)
        self.process, self.peak, self.done = process, 0, threading.Event()

    def __enter__(self) -> "_Watch":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.join()
        self.sample()

    def cpu(self) -> float:
        """What the watching itself has cost."""
        assert self.ident
        return time.clock_gettime(time.pthread_getcpuclockid(self.ident))

    def run(self) -> None:
        pause = 0.02
        while not self.done.wait(pause):
            self.sample()
            pause = min(pause * 1.2, 0.2)

    def sample(self) -> None:
        with suppress(psutil.Error, OSError):
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            if mark := re.search(r"VmHWM:\s*(\d+)", status):
                self.peak = max(self.peak, int(mark[1]) * 1024)
            family = [self.process, *_workers(self.process)]
            self.peak = max(self.peak, sum(member.memory_info().rss for member in family))
