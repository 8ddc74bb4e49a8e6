"""The `[crawl]` section of `cutline.toml`, and the days that a user gives."""

from datetime import UTC, date, datetime
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from ..common.dates import read_date
from ..common.errors import CutlineError
from .sources.shards import Shard

ROBOT_NAME = "Cutline"

# Scrapy settings that would switch off a guard or be silently overruled, each with the reason.
_FIXED = {
    "DOWNLOAD_HANDLERS": "Cutline's handler guards the addresses",
    "DOWNLOAD_HANDLERS_BY_NAME": "Cutline's handler guards the addresses",
    "DOWNLOAD_VERIFY_CERTIFICATES": "SSL_CERT_FILE in the environment adds an authority",
    "DOWNLOAD_MAXSIZE": "set max_page_mb or max_photo_mb under [crawl]",
    "ROBOTSTXT_OBEY": "robots.txt is always followed",
    "SCHEDULER": "the queue is in the archive",
    "JOBDIR": "the queue is in the archive",
    "TWISTED_REACTOR_ENABLED": "the crawl runs on asyncio",
}


class CrawlSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    contact: str = Field(
        default="", description="Your e-mail address or web page. Sites see it in the User-Agent header."
    )
    delay: float = Field(
        default=1.0, ge=0, description="Seconds between requests to one host. A longer Crawl-delay wins."
    )
    timeout: float = Field(default=60, gt=0, description="Seconds that one whole response may take.")
    max_wait: float = Field(
        default=60,
        ge=0,
        description="A host whose Retry-After or Crawl-delay is longer, in seconds, is left for a later run.",
    )
    max_hours: float = Field(
        default=6, gt=0, le=24, description="After this long, what remains is left for the next run."
    )
    max_page_mb: float = Field(default=16, gt=0, description="The largest article, once decompressed.")
    max_photo_mb: float = Field(default=40, gt=0, description="The largest photo file.")
    max_megapixels: float = Field(default=50, gt=0, le=160, description="The largest photo, in pixels.")
    keep_pages: bool = Field(
        default=True, description="Keep each article's response, for crawl --reread and for its text."
    )
    allow: tuple[str, ...] = Field(
        default=(), description="Hosts on non-public addresses that any source may use."
    )
    proxy: str = Field(
        default="", description="An http:// proxy for public hosts. The environment's proxies are not used."
    )
    shard: str = Field(
        default="1/1", description="This machine's share of the sources: 2/8 on the second of eight machines."
    )
    scrapy: dict[str, Any] = Field(
        default={}, description="Scrapy's own settings, such as DOWNLOADER_MIDDLEWARES, under [crawl.scrapy]."
    )

    @field_validator("scrapy")
    @classmethod
    def _keeps_the_guards(cls, settings: dict[str, Any]) -> dict[str, Any]:
        for name in settings:
            if not name.isupper():
                raise ValueError(f"{name!r} is no Scrapy setting; those are written in capitals")
            if name in _FIXED or name.endswith("_BASE"):
                raise ValueError(f"{name} cannot be changed; {_FIXED.get(name, 'leave out _BASE')}")
        return settings

    @field_validator("shard", mode="before")
    @classmethod
    def _one_of_several(cls, shard: object) -> str:
        return str(Shard.parse(str(shard)))

    @field_validator("contact")
    @classmethod
    def _one_line(cls, contact: str) -> str:
        if not contact.isprintable():
            raise ValueError("it must be one line of text")
        return contact.strip()

    @field_validator("proxy")
    @classmethod
    def _http_proxy(cls, proxy: str) -> str:
        if proxy and not proxy.startswith(("http://", "https://")):
            raise ValueError("it must begin with http:// or https://")
        return proxy

    @property
    def user_agent(self) -> str:
        contact = f"; +{self.contact}" if self.contact else ""
        return f"{ROBOT_NAME}/{version('cutline')} (news photo research crawler{contact})"


def moment_of(day: date | str) -> datetime:
    """The time that a user means by a day, which begins in UTC, or by a time."""
    if (parsed := read_date(day) if isinstance(day, str) else day) is None:
        raise CutlineError(f"'{day}' is not one whole date; write it as YYYY-MM-DD")
    moment = parsed if isinstance(parsed, datetime) else datetime.combine(parsed, datetime.min.time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
