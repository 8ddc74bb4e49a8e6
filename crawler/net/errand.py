"""What a request carries from hop to hop."""

from dataclasses import dataclass
from typing import Literal

from scrapy import Request
from scrapy.http import Response

# A 'rules' file is robots.txt, the one thing that is fetched without asking robots.txt.
Purpose = Literal["listing", "article", "photo", "rules"]


@dataclass(frozen=True)
class Errand:
    purpose: Purpose
    max_bytes: int
    named: str = ""  # the URL that the user wrote, whose own address may be used even if it is not public
    redirects: int = 0
    retries: int = 0

    def meta(self) -> dict[str, "Errand"]:
        return {"errand": self}


def errand_of(request: Request) -> Errand:
    return request.meta["errand"]


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1").strip()
