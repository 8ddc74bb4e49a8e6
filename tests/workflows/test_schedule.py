import json
import os
import shlex
import shutil
import subprocess
import sys
import time as system_time
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

import pytest
from filelock import FileLock

from cutline.common.errors import CutlineError
from cutline.common.workspace import Workspace
from cutline.workflows import schedule
from cutline.workflows.timers import cron_line, systemd_units
from tests.support import cutline

AWKWARD = 'it\'s 100% "news" $HOME; `x` é'


@pytest.fixture(autouse=True)
def berlin(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    system_time.tzset()
    yield
    monkeypatch.undo()
    system_time.tzset()


def local(text):
    return datetime.fromisoformat(f"2024-{text}").astimezone(UTC)


def runs(folder, start, end, *, at=time(3, 30), asleep=None, script="true", crawl_every=None):
    """The local times at which a real child ran, under a clock that goes from `start` to `end`."""
    now, clock_file, log = local(start), folder / "clock", folder / "log"
    log.write_text("")

    def clock():
        clock_file.write_text(f"{now.astimezone():%m-%d %H:%M}\n")
        return now

    def wait(_):
        nonlocal now
        now += timedelta(minutes=30)
        if asleep and local(asleep[0]) <= now < local(asleep[1]):
            now = local(asleep[1])
        if now > local(end):
            raise KeyboardInterrupt

    command = ["sh", "-c", f'cat "$0" >> "$1"; {script}', clock_file, log]
    crawl = ["sh", "-c", 'echo "$(cat "$0") crawl" >> "$1"', clock_file, log]
    planned = schedule.jobs(Workspace(folder), at, crawl_every=crawl_every)
    planned = [replace(job, command=command if job.name == "daily" else crawl) for job in planned]
    with pytest.raises(KeyboardInterrupt):
        schedule.run_forever(Workspace(folder), *planned, clock=clock, wait=wait)
    return log.read_text().splitlines()


def test_it_runs_at_once_and_then_every_day(tmp_path):
    assert runs(tmp_path, "03-01 12:00", "03-03 12:00") == ["03-01 12:00", "03-02 03:30", "03-03 03:30"]


def test_crawls_run_between_the_daily_runs(tmp_path):
    found = runs(tmp_path, "03-01 12:00", "03-02 12:00", crawl_every=8)
    assert found == ["03-01 12:00", "03-01 19:30 crawl", "03-02 03:30", "03-02 11:30 crawl"]
    assert runs(tmp_path, "03-02 23:00", "03-03 01:00", crawl_every=8) == ["03-02 23:00 crawl"]


def test_cron_and_systemd_get_the_crawls_too(tmp_path):
    asked = "schedule", "--at", "20:15", "--crawl-every", "6"
    daily, crawl = cutline(tmp_path, *asked, "--cron").stdout.splitlines()
    assert daily.startswith("15 20 * * * ") and crawl.startswith("15 2,8,14 * * * ") and " crawl >> " in crawl
    told = cutline(tmp_path, *asked, "--into", tmp_path / "units").stdout
    (timer,) = (tmp_path / "units").glob("*-crawl.timer")
    assert "OnCalendar=*-*-* 02,08,14:15:00" in timer.read_text() and timer.name in told.splitlines()[-1]


def test_a_restart_catches_up_only_if_a_run_was_missed(tmp_path):
    runs(tmp_path, "03-01 12:00", "03-01 13:00")
    assert runs(tmp_path, "03-01 20:00", "03-02 03:00") == []
    assert runs(tmp_path, "03-09 01:00", "03-09 02:00") == ["03-09 01:00"]


def test_days_of_suspend_make_one_run(tmp_path):
    found = runs(tmp_path, "03-01 12:00", "03-05 23:00", asleep=("03-01 22:00", "03-05 09:00"))
    assert found == ["03-01 12:00", "03-05 09:00"]


def test_a_failed_run_is_tried_three_times_a_day(tmp_path):
    found = runs(tmp_path, "03-01 12:00", "03-02 04:00", script="kill -9 $$")
    assert found == ["03-01 12:00", "03-01 13:00", "03-01 14:00", "03-02 03:30"]


@pytest.mark.parametrize(("start", "end"), [("03-30", "04-01"), ("10-26", "10-28")])
def test_one_run_a_day_when_the_clocks_change(tmp_path, start, end):
    found = runs(tmp_path, f"{start} 12:00", f"{end} 12:00", at=time(2, 30))
    assert len(found) == len({run[:5] for run in found}) == 3


def test_a_run_that_hangs_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "RUN_LIMIT", timedelta(seconds=0.2))
    monkeypatch.setattr(schedule, "STOP_LIMIT", timedelta(seconds=0.2))
    runs(tmp_path, "03-01 12:00", "03-01 12:10", script="trap '' INT; exec sleep 600")
    assert not (tmp_path / ".schedule-last-run").exists()


def test_a_second_scheduler_is_refused(tmp_path):
    with FileLock(tmp_path / ".schedule.lock"), pytest.raises(CutlineError, match="already running"):
        schedule.run_forever(Workspace(tmp_path), *schedule.jobs(Workspace(tmp_path), time(3)))


@pytest.mark.parametrize("text", ["15:30", "15.30", "1530", "3:30 PM", " 15h30 "])
def test_times(text):
    assert schedule.parse_time(text) == time(15, 30)


@pytest.mark.parametrize("text", ["24:00", "3:60", "13pm", "noon", ""])
def test_bad_times(text):
    with pytest.raises(CutlineError, match="not a time of day"):
        schedule.parse_time(text)


@pytest.mark.parametrize("strips_backslash", [True, False])
def test_the_cron_line_survives_cron_and_the_shell(tmp_path, monkeypatch, strips_backslash):
    workspace = Workspace(tmp_path / AWKWARD)
    workspace.root.mkdir()
    program = workspace.root / "python"
    show = "import json, sys; print(json.dumps(sys.argv[1:]))"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-S", "-c", show])} "$@"\n')
    program.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(program))

    *fields, command = cron_line(workspace, *schedule.jobs(workspace, time(4, 5))).split(" ", 5)
    assert fields == ["5", "4", "*", "*", "*"]
    assert command.count("%") == command.count(r"\%")
    subprocess.run(["sh", "-c", command.replace(r"\%", "%") if strips_backslash else command], check=True)
    assert json.loads((workspace.root / "daily.log").read_text())[-3:] == ["-C", str(workspace.root), "daily"]


def test_cron_refuses_what_it_cannot_quote(tmp_path):
    with pytest.raises(CutlineError, match="line break"):
        cron_line(odd := Workspace(tmp_path / "a\nb"), *schedule.jobs(odd, time(4)))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is absent")
def test_systemd_reads_the_units_as_meant(tmp_path):
    workspace = Workspace(tmp_path / f"{AWKWARD}\\\nUser=x")
    units = systemd_units(workspace, *schedule.jobs(workspace, time(4, 5)))
    for name, text in units.items():
        (tmp_path / name).write_text(text)
    command = ["systemd-analyze", "verify", "--man=no", *(tmp_path / name for name in units)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    )
    assert done.returncode == 0, done.stderr
    assert "OnCalendar: *-*-* 04:05:00" in done.stdout
    assert "Persistent: yes" in done.stdout
    # The dump quotes for a shell, and systemd turns $$ into $ only when it starts the command.
    assert r"""/it's 100% \"news\" \$\$HOME; \`x\` é\\\nUser=x" daily""" in done.stdout
