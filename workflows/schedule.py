"""Running `cutline daily` every day: from a process that stays up, from cron, or from a systemd timer."""

import hashlib
import logging
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time, timedelta
from time import sleep

from ..common.errors import CutlineError
from ..common.locks import exclusive
from ..common.workspace import Workspace

POLL = timedelta(seconds=30)  # a sleep does not count a suspend, so the clock is read this often
RETRY_AFTER = timedelta(hours=1)
ATTEMPTS_A_DAY = 3
RUN_LIMIT = timedelta(hours=23)
STOP_LIMIT = timedelta(minutes=1)

log = logging.getLogger(__name__)


def parse_time(text: str) -> time:
    """A time of day, as in 03:30, 3.30, 15 or 3:30 pm."""
    if found := re.fullmatch(r"(\d{1,2})(?:[:.h]?([0-5]\d))?\s*(?:([ap])\.?m\.?)?", text.strip().lower()):
        hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
        if half and 1 <= hour <= 12:
            return time(hour % 12 + 12 * (half == "p"), minute)
        if not half and hour < 24:
            return time(hour, minute)
    raise CutlineError(f"'{text}' is not a time of day; write it like 03:30")


def daily_command(workspace: Workspace, scheduler: str | None = None) -> list[str]:
    """A command that needs no PATH, no current folder and no activated environment."""
    cluster = [] if scheduler is None else ["--scheduler", scheduler]
    return [sys.executable, "-P", "-m", "cutline.cli", "-C", str(workspace.root), "daily", *cluster]


def last_due(at: time, now: datetime) -> datetime:
    """The latest moment, up to `now`, at which the local clock showed `at`."""
    today = now.astimezone().date()
    moments = (datetime.combine(today - timedelta(days=days), at).astimezone() for days in range(3))
    return next(moment for moment in moments if moment <= now)


def run_in_foreground(workspace: Workspace, at: time, scheduler: str | None = None) -> None:
    """Run `daily` at `at` until a signal asks this process to stop."""
    if not (workspace.config.exists() or workspace.archive.exists()):
        raise CutlineError(f"{workspace.root} is not a workspace; run 'cutline init' first")
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:  # nohup ignores SIGHUP
            signal.signal(stop, signal.default_int_handler)
    run_forever(workspace, at, command=daily_command(workspace, scheduler))


def run_forever(
    workspace: Workspace,
    at: time,
    *,
    command: Sequence[str] | None = None,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    wait: Callable[[float], None] = sleep,
) -> None:
    """Run `command` whenever `at` has passed since the last good run began. Missed days make one run."""
    workspace.root.mkdir(parents=True, exist_ok=True)
    stamp = workspace.root / ".schedule-last-run"  # empty: its modification time is the record
    busy = f"'cutline schedule' is already running for {workspace.root}"
    with exclusive(workspace.root / ".schedule.lock", busy):
        log.info("Running 'cutline daily' every day at %s, local time.", f"{at:%H:%M}")
        succeeded = datetime.fromtimestamp(stamp.stat().st_mtime, UTC) if stamp.exists() else None
        failures: list[datetime] = []
        while True:
            now = clock()
            due = last_due(at, now)
            failures = [failure for failure in failures if failure >= due]
            is_done = succeeded is not None and due <= succeeded < now + timedelta(days=1)
            is_resting = failures and (len(failures) >= ATTEMPTS_A_DAY or now < failures[-1] + RETRY_AFTER)
            if is_done or is_resting:
                wait(POLL.total_seconds())
            elif _run(command or daily_command(workspace)):
                succeeded = now
                try:
                    stamp.touch()
                    os.utime(stamp, (now.timestamp(), now.timestamp()))
                except OSError as error:
                    log.warning("Cannot record the run, so a restart will repeat it: %s", error)
            else:
                failures.append(clock())
                log.warning(
                    "Trying again %s.", "in an hour" if len(failures) < ATTEMPTS_A_DAY else "tomorrow"
                )


def _run(command: Sequence[str]) -> bool:
    """Run the command to its end, and say whether it succeeded. It never outlives an interruption."""
    log.info("Starting the daily run.")
    try:
        # In a session of its own, the run gets a terminal's Ctrl-C once, from here.
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        log.error("The daily run cannot start: %s", error)
        return False
    try:
        child.wait(RUN_LIMIT.total_seconds())
    except subprocess.TimeoutExpired:
        log.error("The daily run has not ended after %s, and is stopped.", RUN_LIMIT)
    finally:
        _stop(child)
    if child.returncode:
        log.error("The daily run failed, with status %d.", child.returncode)
    else:
        log.info("The daily run is done.")
    return child.returncode == 0


def _stop(child: subprocess.Popen[bytes]) -> None:
    try:
        child.send_signal(signal.SIGINT)
        child.wait(STOP_LIMIT.total_seconds())
    except subprocess.TimeoutExpired:
        log.error("The daily run does not stop, and is killed.")
    finally:
        child.kill()
        child.wait()


def cron_line(workspace: Workspace, at: time, scheduler: str | None = None) -> str:
    """A crontab line. Output goes to `daily.log`, so cron sends mail only when a run fails."""
    command = " ".join(map(_cron_word, daily_command(workspace, scheduler)))
    log_file = _cron_word(str(workspace.root / "daily.log"))
    return f"{at.minute} {at.hour} * * * {command} >> {log_file} 2>&1 || tail -n 5 {log_file}"


def _cron_word(word: str) -> str:
    if re.search(r"[\\\r\n]", word):
        raise CutlineError(f"cron cannot take the backslash or line break in {word!r}; use --systemd")
    # Outside quotes, \% is right both for the crons that take the backslash away and for those that do not.
    return r"\%".join(map(shlex.quote, word.split("%")))


def systemd_units(workspace: Workspace, at: time, scheduler: str | None = None) -> dict[str, str]:
    """The file name and text of a user service, and of a timer that catches up after downtime."""
    label = re.sub(r"[^A-Za-z0-9]+", "-", workspace.root.name).strip("-")[:40] or "workspace"
    unit = f"cutline-{label}-{hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:6]}"
    service = f"""\
[Unit]
Description=Cutline daily run for {label}

[Service]
Type=oneshot
ExecStart=nice {" ".join(map(_systemd_word, daily_command(workspace, scheduler)))}
KillSignal=SIGINT
TimeoutStartSec={RUN_LIMIT.total_seconds():.0f}
"""
    timer = f"""\
[Unit]
Description=Run Cutline every day for {label}

[Timer]
OnCalendar=*-*-* {at:%H:%M}:00
Persistent=true

[Install]
WantedBy=timers.target
"""
    return {f"{unit}.service": service, f"{unit}.timer": timer}


def _systemd_word(word: str) -> str:
    """One argument. systemd refuses such escapes in the program's own path, so `nice` starts it."""
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'
