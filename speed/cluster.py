"""Dask.

Commands with `--scheduler` beside the same commands without it, each from an empty cache. The cluster is a
scheduler and two workers of one thread on this machine, so the ratio shows what Dask costs, not what more
machines give. CPU and peak leave the cluster out: they are the client's share, which no cluster spreads.
"""

from collections.abc import Iterator

from cutline.benchmark.results.records import read_results
from cutline.common.workers import run_batches
from cutline.common.workspace import Workspace
from cutline.dataset import load, use_cluster
from speed.build import SMALL_PHOTOS, beside
from speed.harness import Given, Row, Target
from speed.local_cluster import local_cluster
from speed.synthetic import make_archive
from speed.timing import leave_out, timed, timed_cutline


def rows(given: Given) -> Iterator[Row]:
    photos = given.pick(SMALL_PHOTOS, 5_600)
    archive = make_archive(given.kept / f"archive-{photos}", given.photos, given.captions, photos)
    here, there = (beside(archive, given.scratch / name) for name in ("here", "there"))
    with local_cluster(given.scratch / "dask") as (client, processes):
        address = client.scheduler.address
        for command in (("build",), ("bench", "--model", "crm")):
            local, spread = (
                timed_cutline(here, *command),
                timed_cutline(there, *command, "--scheduler", address),
            )
            target = Target(also={"the same output": _output(here) == _output(there)})
            yield Row(f"`cutline {command[0]}`", f"{photos:,} photos", spread, "local", local, target)

        for process in processes:
            leave_out(process.pid)
        batches = given.pick(100, 1_000)
        with use_cluster(address, there):
            empty = timed(lambda: list(run_batches(abs, range(batches), "caller")))
        yield Row("`use_cluster`, with no work in a batch", f"{batches:,} batches", empty)


def _output(workspace: Workspace) -> object:
    release = load(workspace)
    return release.fingerprint, [result.metrics for result in read_results(workspace, release.name)]
