"""Running `cutline daily` every day, and crawling in between, from a process that stays up."""

import logging
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Job:
    """A command to run at one minute of some hours of each day, on the local clock."""

    name: str
    command: Sequence[str]
    hours: Sequence[int]
    minute: int

    def last_due(self, now: datetime) -> datetime:
        """The latest moment, up to `now`, at which it was to start."""
        days = [now.astimezone().date() - timedelta(days=back) for back in range(3)]
        moments = (datetime.combine(d, time(h, self.minute)).astimezone() for d in days for h in self.hours)
        return max(moment for moment in moments if moment <= now)


def jobs(
    workspace: Workspace, at: time, scheduler: str | None = None, crawl_every: int | None = None
) -> list[Job]:
    """`daily` at `at`, and a crawl every `crawl_every` hours until the next.

    Their commands need no PATH, no current folder and no activated environment.
    """
    cutline = [sys.executable, "-P", "-m", "cutline.cli", "-C", str(workspace.root)]
    cluster = [] if scheduler is None else ["--scheduler", scheduler]
    daily = Job("daily", [*cutline, "daily", *cluster], [at.hour], at.minute)
    if not crawl_every:
        return [daily]
    hours = sorted((at.hour + later) % 24 for later in range(crawl_every, 24, crawl_every))
    return [daily, Job("crawl", [*cutline, "crawl"], hours, at.minute)]


def run_in_foreground(workspace: Workspace, planned: Sequence[Job]) -> None:
    """Run the jobs until a signal asks this process to stop."""
    if not (workspace.config.exists() or workspace.archive.exists()):
        raise CutlineError(f"{workspace.root} is not a workspace; run 'cutline init' first")
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop == signal.SIGINT or signal.getsignal(stop) != signal.SIG_IGN:  # nohup ignores SIGHUP
            signal.signal(stop, signal.default_int_handler)
    run_forever(workspace, *planned)


def run_forever(
    workspace: Workspace,
    daily: Job,
    crawl: Job | None = None,
    *,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    wait: Callable[[float], None] = sleep,
) -> None:
    """Run `daily` whenever its time has passed since the last good run began. Missed days make one run.

    `crawl` runs whenever its time has passed since either job last began. The next one is its retry.
    """
    workspace.root.mkdir(parents=True, exist_ok=True)
    stamp = workspace.root / ".schedule-last-run"  # empty: its modification time is the record
    busy = f"'cutline schedule' is already running for {workspace.root}"
    with exclusive(workspace.root / ".schedule.lock", busy):
        log.info("Running 'cutline daily' every day at %02d:%02d, local time.", daily.hours[0], daily.minute)
        succeeded = datetime.fromtimestamp(stamp.stat().st_mtime, UTC) if stamp.exists() else None
        failures: list[datetime] = []
        crawled = succeeded
        while True:
            now = clock()
            due = daily.last_due(now)
            failures = [failure for failure in failures if due <= failure <= now]
            is_done = succeeded is not None and due <= succeeded < now + timedelta(days=1)
            is_resting = failures and (len(failures) >= ATTEMPTS_A_DAY or now < failures[-1] + RETRY_AFTER)
            if is_done or is_resting:
                if crawl and not (crawled and crawl.last_due(now) <= crawled <= now):
                    crawled = now
                    _run(crawl)
                wait(POLL.total_seconds())
                continue
            crawled = now
            if _run(daily):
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


def _run(job: Job) -> bool:
    """Run the job to its end, and say whether it succeeded. It never outlives an interruption."""
    log.info("Starting the %s run.", job.name)
    try:
        # In a session of its own, the run gets a terminal's Ctrl-C once, from here.
        child = subprocess.Popen(job.command, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        log.error("The %s run cannot start: %s", job.name, error)
        return False
    try:
        child.wait(RUN_LIMIT.total_seconds())
    except subprocess.TimeoutExpired:
        log.error("The %s run has not ended after %s, and is stopped.", job.name, RUN_LIMIT)
    finally:
        _stop(child)
    if child.returncode:
        log.error("The %s run failed, with status %d.", job.name, child.returncode)
    else:
        log.info("The %s run is done.", job.name)
    return child.returncode == 0


def _stop(child: subprocess.Popen[bytes]) -> None:
    try:
        child.send_signal(signal.SIGINT)
        child.wait(STOP_LIMIT.total_seconds())
    except subprocess.TimeoutExpired:
        log.error("The run does not stop, and is killed.")
    finally:
        child.kill()
        child.wait()
