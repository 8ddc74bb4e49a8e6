"""The `[crawl]` section of `cutline.toml`."""

from importlib.metadata import version

from pydantic import BaseModel, ConfigDict, Field, field_validator

from .sources.shards import Shard

ROBOT_NAME = "Cutline"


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
    allow: tuple[str, ...] = Field(
        default=(), description="Hosts on non-public addresses that any source may use."
    )
    proxy: str = Field(
        default="", description="An http:// proxy for public hosts. The environment's proxies are not used."
    )
    shard: str = Field(
        default="1/1", description="This machine's share of the sources: 2/8 on the second of eight machines."
    )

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
