"""The difference between a URL that is no use and one that is no use today."""

from ...common.errors import Rejected


class Passing(Rejected):
    """A failure that may pass, such as a 503 or a time-out. Later runs try the URL again."""
