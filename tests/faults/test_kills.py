import random
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.faults.commands import COMMANDS, PRINTING, rounds_for
from tests.faults.processes import ROUNDS, Kill, read_to_end
from tests.faults.state import assert_between, contents, differences, litter


@pytest.mark.parametrize("command", COMMANDS)
def test_the_run_after_a_kill_ends_as_an_undisturbed_one(stages, tmp_path, command):
    calm, chance = stages.undisturbed(command), random.Random(command)
    folder, verb, landed = tmp_path / "killed", command.partition("-")[0], 0
    # A result's record is withdrawn for the moment in which its tables are replaced.
    records = [name for name in calm.before if "/results/" in name and name.endswith(".json")]
    kills = 2 * rounds_for(command)
    for number in range(kills):
        # One kill in each equal part of the writing. In a long run, every second one comes a little late,
        # inside a write; where that lands cannot be repeated.
        at = 1 + int(calm.ended.writes * (number + chance.random()) / kills)
        kill = Kill(chance.uniform(0, 0.001) * (number % 2) * (ROUNDS > 1))
        print(f"{kill} at write {at} of {calm.ended.writes}")
        killed = stages.attempt(command, stages.start(command, folder), fault=kill, at=at)
        assert killed.status in (0, -signal.SIGKILL), killed
        landed += killed.status != 0
        left = contents(folder)
        assert_between(calm.before, left, calm.after, may_lack=records * (verb == "submit"))

        again = stages.attempt(command, folder)
        if verb in ("init", "export") and left == calm.after:
            assert "exists" in again.error
        else:
            assert again.status == 0, again
        assert not differences(contents(folder), calm.after)
        assert not litter(folder)
        if command in PRINTING:
            assert again.out == calm.ended.out
        shutil.rmtree(folder)
    print(f"{landed} of {kills} kills landed")
    assert landed >= kills / 2


WORKERS = """
import time
from cutline.common.workers import map_batches

def work(batch):
    print("working", flush=True)
    time.sleep(600)

list(map_batches(work, range(4), description="Waiting", batch_size=1))
"""


def test_workers_end_when_their_command_is_killed(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    with subprocess.Popen([sys.executable, "-c", WORKERS], stdout=subprocess.PIPE) as process:
        assert b"working" in process.stdout.readline()
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        try:
            read_to_end([process.stdout], seconds=30)
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
