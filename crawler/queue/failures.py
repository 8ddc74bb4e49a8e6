"""The difference between a URL that is no use and one that is no use today."""

from datetime import UTC, datetime, timedelta

from ...common.errors import Rejected
from ...dataset.archive.crawling.jobs import Job

# A transient failure is given up once it has lasted both this long and this many runs.
RETRY_FOR = timedelta(days=30)
RETRY_RUNS = 5


class TransientError(Rejected):
    """A failure that may pass, such as a 503 or a time-out. Later runs try the URL again."""


class Interrupted(Exception):
    """The run ended before a request's turn. Its job waits as if it had never been begun."""


def is_worth_retrying(job: Job, error: Rejected) -> bool:
    age = datetime.now(UTC) - datetime.fromisoformat(job.queued_at)
    return isinstance(error, TransientError) and (age < RETRY_FOR or job.attempts + 1 < RETRY_RUNS)
