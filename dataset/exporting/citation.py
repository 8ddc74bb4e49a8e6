"""Under what name a dataset is published, and how to cite it."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl

from ...common.text import as_text, latex_text
from ..releases import Release

IN_COPYRIGHT = HttpUrl("http://rightsstatements.org/vocab/InC/1.0/")

_Line = Annotated[str, AfterValidator(as_text), Field(min_length=1, max_length=150)]
_BRACES = {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"}  # BibTeX counts even escaped ones


class ExportSettings(BaseModel):
    """The `[export]` section of cutline.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    title: _Line = Field(
        default="Cutline news photos", description="The dataset's name. The release's name is put after it."
    )
    authors: list[_Line] = Field(default=[], description='The people to cite, such as ["Ana Ruiz"].')
    organisations: list[_Line] = Field(default=[], description="Bodies to cite, after the authors.")
    url: HttpUrl | None = Field(default=None, description="The address at which you publish the dataset.")
    license: HttpUrl = Field(
        default=IN_COPYRIGHT,
        description="The address of its licence. The default says 'in copyright', and grants nothing.",
    )

    def title_of(self, release: Release) -> str:
        return f"{self.title}, release {release.name}"

    def lacking(self) -> list[str]:
        """The settings that a citation needs, and that were not given."""
        given = {"authors": self.authors or self.organisations, "url": self.url}
        return [name for name, value in given.items() if not value]


def bibtex(release: Release, settings: ExportSettings) -> str:
    """An entry that names the very data, by its fingerprint."""
    # Unbraced, BibTeX would find a first name in a body's name, and two people in 'Ruiz and Sons'.
    names = [
        f"{{{_latex(name)}}}" if name.count(",") > 1 or "and" in name.lower().split() else _latex(name)
        for name in settings.authors
    ] + [f"{{{_latex(name)}}}" for name in settings.organisations]
    fields = {
        "author": " and ".join(names),
        "key": "" if names else "Cutline",  # by which an entry without an author is sorted
        "title": f"{{{_latex(settings.title_of(release))}}}",
        "year": release.manifest.created.year,
        "url": str(settings.url or "").replace("{", "%7B").replace("}", "%7D"),
        "note": f"Built with Cutline. Fingerprint {release.fingerprint}",
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{cutline-{release.fingerprint[:12]},\n{lines}}}"


def _latex(text: str) -> str:
    return "".join(_BRACES.get(sign) or latex_text(sign) for sign in text)
