"""A real Dask scheduler and workers on loopback, each a process of its own, for tests and timings."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

START_SECONDS = 120
# Dask's nanny sets these. The workers here have none, so that one that is killed stays dead.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def local_cluster(
    folder: Path, workers: int = 2, worker_options: tuple[str, ...] = ()
) -> Iterator[tuple[Client, list[subprocess.Popen[bytes]]]]:
    """A client of the new scheduler, and the processes: the scheduler, then workers named 0, 1 and so on."""
    folder.mkdir(parents=True)
    card = folder / "scheduler.json"
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("wb"))

        def start(*arguments: object) -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            process = subprocess.Popen(
                command, cwd=folder, env=os.environ | ONE_THREAD, stdout=log, stderr=log
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        processes = [start("scheduler", "--port", 0, "--scheduler-file", card)]
        deadline = time.monotonic() + START_SECONDS
        while not (card.exists() and card.read_text().endswith("}")):
            if time.monotonic() > deadline or processes[0].poll() is not None:
                raise RuntimeError(f"the scheduler did not start: {Path(log.name).read_text()}")
            time.sleep(0.05)
        address = json.loads(card.read_text())["address"]
        options = ("--no-nanny", "--nthreads", 1, "--memory-limit", 0, "--local-directory", folder)
        processes += [
            start("worker", address, "--name", n, *options, *worker_options) for n in range(workers)
        ]
        client = stack.enter_context(Client(address, set_as_default=False))
        if workers:
            client.wait_for_workers(workers, START_SECONDS)
        yield client, processes
