"""Errors whose message is written for the user."""

_UNCLEAR = ("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY_")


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


def is_disk_trouble(error: BaseException) -> bool:
    """Whether SQLite failed because of a full, failing or busy disk, and not because of what a file holds."""
    return _sqlite_code(error).startswith((*_UNCLEAR, "SQLITE_FULL", "SQLITE_BUSY", "SQLITE_LOCKED"))


def explain(error: BaseException) -> str:
    """An error in one line. SQLite tells of a full disk in several ways, most of which do not say so."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    line = " ".join(str(error).split())
    if _sqlite_code(error).startswith(_UNCLEAR):
        return f"{line}; see whether the workspace's disk is full, read-only or failing"
    return line


def _sqlite_code(error: BaseException | None) -> str:
    """That of the error, or else of its cause."""
    return (getattr(error, "sqlite_errorname", "") or _sqlite_code(error.__cause__)) if error else ""
