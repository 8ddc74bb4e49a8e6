"""The difference between a URL that is no use and one that is no use today."""

from datetime import datetime, timedelta

from ...common.errors import Rejected
from ...dataset.archive.crawling.jobs import Job

# A transient failure is given up once it has lasted both this long and this many runs.
RETRY_FOR = timedelta(days=30)
RETRY_RUNS = 5
RETURNS_TO_AN_ARTICLE = 5  # for new URLs of its photos


class TransientError(Rejected):
    """A failure that may pass, such as a 503 or a time-out. Later runs try the URL again."""


class Interrupted(Exception):
    """The run ended before a request's turn. Its job waits as if it had never been begun."""


def is_worth_retrying(job: Job, error: Rejected, *, now: datetime) -> bool:
    age = max(now - datetime.fromisoformat(job.queued_at), timedelta(0))
    return isinstance(error, TransientError) and (age < RETRY_FOR or job.attempts + 1 < RETRY_RUNS)


def may_have_expired(job: Job, error: Rejected, *, run_start: datetime) -> bool:
    """Whether the article of a photo that failed so may now name another URL for it."""
    if error.reason not in ("http-400", "http-401", "http-403", "http-404", "http-410"):
        return False
    has_waited = not job.attempts and datetime.fromisoformat(job.queued_at) < run_start
    return has_waited or job.attempts == 1 or "?" in job.url
