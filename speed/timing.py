"""Timing shared by the speed scripts, each of which runs as `python -m speed.NAME`."""

import resource
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float  # of this process, and of the children that ended meanwhile


def _cpu() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(work: Callable[[], object], repeats: int = 1) -> Timing:
    """The quickest of `repeats` runs of `work`, in seconds."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), _cpu()
        work()
        runs.append(Timing(time.perf_counter() - wall, _cpu() - cpu))
    return min(runs, key=lambda run: run.wall)


@dataclass(frozen=True)
class CommandTiming(Timing):
    peak_mb: float  # resident memory of the command and its workers together, sampled ten times a second


def timed_command(*command: object) -> CommandTiming:
    """Run a command to its end. Raises if it fails."""
    peak = 0

    def run() -> None:
        nonlocal peak
        with psutil.Popen([str(part) for part in command]) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.1)
        if process.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed")

    timing = timed(run)
    return CommandTiming(timing.wall, timing.cpu, peak / 1e6)
