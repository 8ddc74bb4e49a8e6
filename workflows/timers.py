"""The scheduled jobs as cron and systemd take them."""

import hashlib
import os
import re
import shlex

from ..common.errors import CutlineError
from ..common.workspace import Workspace
from .schedule import RUN_LIMIT, Job


def cron_line(workspace: Workspace, job: Job) -> str:
    """A crontab line. Output goes to `daily.log`, so cron sends mail only when a run fails."""
    command = " ".join(map(_cron_word, job.command))
    log_file = _cron_word(str(workspace.root / "daily.log"))
    hours = ",".join(map(str, job.hours))
    return f"{job.minute} {hours} * * * {command} >> {log_file} 2>&1 || tail -n 5 {log_file}"


def _cron_word(word: str) -> str:
    if re.search(r"[\\\r\n]", word):
        raise CutlineError(f"cron cannot take the backslash or line break in {word!r}; use --systemd")
    # Outside quotes, \% is right both for the crons that take the backslash away and for those that do not.
    return r"\%".join(map(shlex.quote, word.split("%")))


def systemd_units(workspace: Workspace, job: Job) -> dict[str, str]:
    """The file name and text of a user service, and of a timer that catches up after downtime."""
    label = re.sub(r"[^A-Za-z0-9]+", "-", workspace.root.name).strip("-")[:40] or "workspace"
    unit = f"cutline-{label}-{hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:6]}"
    unit += "" if job.name == "daily" else f"-{job.name}"
    service = f"""\
[Unit]
Description=Cutline {job.name} run for {label}

[Service]
Type=oneshot
ExecStart=nice {" ".join(map(_systemd_word, job.command))}
KillSignal=SIGINT
TimeoutStartSec={RUN_LIMIT.total_seconds():.0f}
"""
    timer = f"""\
[Unit]
Description=Start the Cutline {job.name} run for {label}

[Timer]
OnCalendar=*-*-* {",".join(f"{hour:02}" for hour in job.hours)}:{job.minute:02}:00
Persistent=true

[Install]
WantedBy=timers.target
"""
    return {f"{unit}.service": service, f"{unit}.timer": timer}


def _systemd_word(word: str) -> str:
    """One argument. systemd refuses such escapes in the program's own path, so `nice` starts it."""
    escaped = re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\x{ord(found[0]):02x}", word)
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'
