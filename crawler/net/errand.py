"""What a request carries from hop to hop."""

from dataclasses import dataclass, field
from typing import Literal

# A 'rules' file is robots.txt, the one thing that is fetched without asking robots.txt.
Purpose = Literal["listing", "article", "photo", "rules"]


@dataclass(frozen=True)
class Errand:
    purpose: Purpose
    max_bytes: int
    named: str = ""  # the URL that the user wrote, whose own address may be used even if it is not public
    conditions: dict[str, str] = field(default_factory=dict)  # headers that ask only for what has changed
    redirects: int = 0
    retries: int = 0
