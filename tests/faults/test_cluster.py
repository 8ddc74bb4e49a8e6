"""With --scheduler, a command leaves what it leaves without."""

import shutil

import pytest
import typer

from cutline.cli.main import app
from speed.local_cluster import local_cluster
from tests.faults.commands import COMMANDS, PRINTING
from tests.faults.processes import ROUNDS
from tests.faults.state import contents, differences

SPREAD = [
    command
    for command, (_, line) in COMMANDS.items()
    if any(one.name == "scheduler" for one in typer.main.get_command(app).commands[line.split()[0]].params)
    and not command.endswith(("-apply", "-undo"))  # which work nothing out
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("dask") / "cluster", workers=1) as (client, _):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    "command", SPREAD if ROUNDS > 1 else ["bench-retrieval", "bench-captioning", "drift"]
)
def test_a_cluster_gives_the_local_results(stages, client, tmp_path, command):
    calm, folder = stages.undisturbed(command), stages.start(command, tmp_path / "folder")
    shutil.rmtree(folder / "workspace/cache", ignore_errors=True)
    before = tasks_run(client)
    ended = stages.attempt(command, folder, "--scheduler", client.scheduler.address)
    assert ended.status == 0 and tasks_run(client) > before, ended
    assert not differences(contents(folder), calm.after)
    assert command not in PRINTING or ended.out == calm.ended.out
