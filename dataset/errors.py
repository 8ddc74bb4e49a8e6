"""Errors whose message is written for the user."""


class CutlineError(Exception):
    """A mistake or a condition that the user can mend. The message names the cause in one line."""


class Rejected(CutlineError):
    """One page, photo or row cannot be used. The run goes on, and counts it under `reason`.

    `reason` is a short fixed label, such as ``truncated-photo``; `detail` is particular to this item.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason


def explain(error: Exception) -> str:
    """An error in one line. SQLite tells of a full disk in several ways, most of which do not say so."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    line = " ".join(str(error).split())
    code = getattr(error.__cause__ or error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")):
        return f"{line}; see whether the workspace's disk is full, read-only or failing"
    return line
