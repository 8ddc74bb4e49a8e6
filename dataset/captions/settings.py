"""What a user can set about caption analysis."""

from pydantic import BaseModel, Field


class CaptionSettings(BaseModel, frozen=True, extra="forbid", str_strip_whitespace=True):
    """How captions are analysed. The defaults suit English wire captions.

    Parameters
    ----------
    language : str, default="en"
        ISO 639 code of the one language that is wanted.
    spacy_model : str, default=None
        A spaCy model's name or folder. By default the variable CUTLINE_SPACY_MODEL, or else spaCy's
        small model for the language.
    stemmer : str, default=None
        A Snowball algorithm, such as "porter", or "none". By default the language's own.
    clean : bool, default=True
        False is the protocol of Jeon and Manmatha: credits, slugs, position marks and dates stay.

    Examples
    --------
    >>> from cutline.dataset.captions import CaptionSettings, analyze
    >>> analyze(["Goats on Monday."], CaptionSettings(clean=False, stemmer="none"))[0].stems
    ('goats', 'monday')
    """

    language: str = Field(
        default="en",
        pattern="^[a-z]{2,3}$",
        description="ISO 639 code of the release's language. Captions in other languages are left out.",
    )
    spacy_model: str | None = Field(
        default=None,
        description="A spaCy model's name or folder. "
        "By default CUTLINE_SPACY_MODEL, or else spaCy's small model for the language.",
    )
    stemmer: str | None = Field(
        default=None,
        description="A Snowball stemmer, such as 'porter', or 'none'. By default the language's own.",
    )
    clean: bool = Field(
        default=True,
        description="Remove credits, datelines, desk notes, position marks and HTML, "
        "and keep dates out of the vocabulary. False is the protocol of Jeon and Manmatha.",
    )
