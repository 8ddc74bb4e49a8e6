"""A source's own CSS selectors, for pages that the general rules misread."""

from functools import lru_cache

from cssselect import HTMLTranslator, SelectorError
from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from pydantic import BaseModel, ConfigDict, Field, field_validator

from .parsing import Element


class Selectors(BaseModel):
    """Each selector replaces one general rule, and leaves the others at work.

    Parameters
    ----------
    photo : str, optional
        Each element that holds one photo and its text. No other image is read.
    caption, credit : str, optional
        Those elements beside a photo.
    published : str, optional
        An element with the date in its ``datetime``, its ``content`` or its text.
    exclude : str, optional
        Parts of the page whose photos are left out.

    Examples
    --------
    >>> Selectors(photo=".plate", caption=".plate-line").caption
    '.plate-line'
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    photo: str | None = Field(
        default=None, description="Each element that holds one photo and its text. No other image is read."
    )
    caption: str | None = Field(default=None, description="The caption beside a photo.")
    credit: str | None = Field(default=None, description="The credit beside a photo.")
    published: str | None = Field(
        default=None, description="An element with the date in its datetime, its content or its text."
    )
    exclude: str | None = Field(default=None, description="Parts of the page whose photos are left out.")

    @field_validator("*")
    @classmethod
    def _is_css(cls, css: str | None) -> str | None:
        if css is not None:
            try:
                _compiled(css)(etree.Element("html"))
            except (SelectorError, etree.XPathError, RecursionError, ValueError) as error:
                raise ValueError(f"{css!r} is not a CSS selector ({error})") from error
        return css


@lru_cache(maxsize=1024)
def _compiled(css: str) -> etree.XPath:
    return etree.XPath(HTMLTranslator().css_to_xpath(css))


def select(root: Element, css: str | None) -> list[Element]:
    """The elements that `css` matches, or none if there is no selector."""
    return _compiled(css)(root) if css else []
