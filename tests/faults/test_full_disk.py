import random
import re
import shutil
import subprocess

import pytest

from tests.faults.commands import COMMANDS, PRINTING, rounds_for
from tests.faults.processes import ROUNDS, FillDisk, LimitFileSize
from tests.faults.state import assert_between, contents, differences, litter


@pytest.fixture(scope="module")
def mounted(tmp_path_factory):
    """A file system of 16 MB in a temporary folder, and why it could not be mounted, if so."""
    folder = tmp_path_factory.mktemp("disk")
    try:
        mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
        subprocess.run(mount, check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        yield folder, str(getattr(error, "stderr", error)).strip()
    else:
        yield folder, ""
        subprocess.run(["umount", "--lazy", folder], check=True)


def strike(stages, command, folder, fault, cause, relieve):
    calm, chance = stages.undisturbed(command), random.Random(f"{command} {cause}")
    for number in range(rounds := rounds_for(command)):
        at = 1 + int(calm.ended.writes * (number + chance.random()) / rounds)
        print(f"at write {at} of {calm.ended.writes}")
        try:
            ended = stages.attempt(command, stages.start(command, folder), fault=fault, at=at)
            relieve()
            assert_between(calm.before, contents(folder), calm.after)
            if ended.status:
                print(ended.error)
                assert re.search(cause, ended.error)
                ended = stages.attempt(command, folder)
                assert ended.status == 0, ended
            assert not differences(contents(folder), calm.after)
            assert not litter(folder)
            if command in PRINTING:
                assert ended.out == calm.ended.out
        finally:
            relieve()
            shutil.rmtree(folder)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_disk_that_fills_ends_in_one_line_and_loses_nothing(stages, mounted, command):
    disk, refusal = mounted
    if refusal:
        pytest.skip(f"a tmpfs cannot be mounted here: {refusal}")
    ballast = disk / "ballast"
    cause = "No space left|disk is full"
    strike(stages, command, disk / "full", FillDisk(ballast), cause, lambda: ballast.unlink(missing_ok=True))


def test_verify_does_not_take_a_full_disk_for_damage(stages, mounted):
    disk, refusal = mounted
    if refusal:
        pytest.skip(f"a tmpfs cannot be mounted here: {refusal}")
    folder = stages.copy("crawled", disk / "verified")
    try:
        FillDisk(folder / "ballast")()
        ended = stages.run(folder, "verify", check=False)
        assert "all is well" in ended.out or ("disk is full" in ended.error and "backup" not in ended.out)
    finally:
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    "line",
    [
        "compare crm guest --vocabulary named-entity",
        "score shared captions.csv --task captioning --split test",
    ],
)
def test_a_command_that_only_reads_changes_nothing_and_needs_no_room(stages, mounted, tmp_path, line):
    disk, refusal = mounted
    folder = stages.copy("entered", (tmp_path if refusal else disk) / "read")
    try:
        before, calm = contents(folder), stages.run(folder, line)
        if not refusal:
            FillDisk(disk / "ballast")()
        assert stages.run(folder, line).out == calm.out
        assert not differences(contents(folder), before)
    finally:
        (disk / "ballast").unlink(missing_ok=True)
        shutil.rmtree(folder)


@pytest.mark.parametrize("command", COMMANDS)
def test_so_does_a_limit_on_the_size_of_files(stages, mounted, tmp_path, command):
    if not mounted[1] and ROUNDS == 1 and command not in ("import-manifest", "export"):
        pytest.skip("the full tmpfs stands for it, unless CUTLINE_FAULTS is set")
    strike(stages, command, tmp_path / "limited", LimitFileSize(), "File too large|disk I/O", lambda: None)
