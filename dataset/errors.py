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
