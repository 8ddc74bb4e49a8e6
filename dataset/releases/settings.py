"""What a user may choose about a release. Defaults follow Jeon and Manmatha, sections 4.1 and 4.2."""

import math
import os
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ...common.workspace import Workspace, WorkspaceLike, validated
from ..captions import CaptionSettings

MAX_DAYS = 100_000
ROLLING_DAYS = 28  # as in the paper
PAPER_TRAINING_PHOTOS = 25_000
# The paper's dev set is the last of its 14 training days.
PAPER_PROPORTIONS = (25_000 * 13 / 14, 25_000 / 14, 6_117, 25_000)
RANDOM_PROPORTIONS = (8, 1, 0, 1)
PAPER_WORD_COUNT = 50
PAPER_NAME_COUNT = 10
PAPER_PRESET = {
    "days": (13, 1, 3, 11),
    "min_word_count": PAPER_WORD_COUNT,
    "min_name_count": PAPER_NAME_COUNT,
    "clean": False,
}
CUTS = ("proportions", "dates", "days")

Share = Annotated[float, Field(ge=0, le=1e9)]
Cap = Annotated[float, Field(gt=0, le=1)]
Days = Annotated[NonNegativeInt, Field(le=MAX_DAYS)]


class BuildSettings(CaptionSettings, frozen=True):
    """The `[build]` section of cutline.toml: these fields, and those of caption analysis."""

    preset: Literal["paper"] | None = Field(
        default=None,
        description="'paper': the last four weeks as 13, 1, 3 and 11 days, thresholds of 50, 50 and 10,"
        " and captions uncleaned.",
    )
    sources: tuple[str, ...] = Field(
        default=(), description="Use only these sources: names, file names or hosts. Default: all."
    )
    split: Literal["auto", "time", "random", "given"] = Field(
        default="auto", description="Split by 'time', at 'random', or as 'given' in an imported manifest."
    )
    proportions: tuple[Share, Share, Share, Share] | None = Field(
        default=None, description="Shares of the photos for train, dev, gap and test. Default: the paper's."
    )
    dates: tuple[date, date, date] | None = Field(
        default=None, description="The first days of dev, gap and test."
    )
    days: tuple[Days, Days, Days, Days] | None = Field(
        default=None,
        description="Lengths in days of train, dev, gap and test, counted back from the last day.",
    )
    since: date | None = Field(default=None, description="The first day to use.")
    until: date | None = Field(
        default=None, description="The last day to use. Default: that of the newest photo."
    )
    window: Annotated[PositiveInt, Field(le=MAX_DAYS)] | None = Field(
        default=None, description="Use only this many days, counted back from the last day."
    )
    min_word_count: PositiveInt | None = Field(
        default=None,
        description="Occurrences in train that a word needs. Default: 50 at 25,000 photos, scaled.",
    )
    min_name_count: PositiveInt | None = Field(
        default=None,
        description="Occurrences in train that a name needs. Default: 10 at 25,000 photos, scaled.",
    )
    min_keyword_count: PositiveInt = Field(default=1, description="Training photos that a keyword needs.")
    vocabulary_from: str | None = Field(
        default=None, description="Use the terms of this release, or of this file with a term on each line."
    )
    max_story_share: Cap = Field(
        default=0.1, description="The most that one story may take of dev or test. 1 is no cap."
    )
    max_publisher_share: Cap | None = Field(
        default=None,
        description="The most that one publisher may take of dev or test. Default: half, where that leaves"
        " a third of the split.",
    )
    thin_floods: bool = Field(default=True, description="Thin a day that has far more photos than is usual.")
    keep_graphics: bool = Field(default=False, description="Keep charts, screenshots and logos.")
    honour_all_signals: bool = Field(
        default=False,
        description="Leave out publishers that turn other robots away, such as GPTBot, or declare a licence,"
        " unless you have recorded their permission.",
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("preset") == "paper":
            return PAPER_PRESET | values
        return values

    @field_validator("sources", mode="before")
    @classmethod
    def _one_source(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @field_validator("vocabulary_from", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator(*CUTS, mode="before")
    @classmethod
    def _list_of_parts(cls, value: Any, info: ValidationInfo) -> Any:
        parts = value.replace(",", " ").split() if isinstance(value, str) else value
        wanted = ["dev", "gap", "test"] if info.field_name == "dates" else ["train", "dev", "gap", "test"]
        if isinstance(parts, list | tuple) and len(parts) != len(wanted):
            raise ValueError(f"give {len(wanted)} values, for {', '.join(wanted)}")
        return parts

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.preset:
            fixed = dict.fromkeys(CUTS) | PAPER_PRESET
            if changed := [name for name, value in fixed.items() if getattr(self, name) != value]:
                raise ValueError(f"the preset 'paper' fixes '{changed[0]}'; leave one of them out")
        if len(chosen := [name for name in CUTS if getattr(self, name)]) > 1:
            raise ValueError(f"give '{chosen[0]}' or '{chosen[1]}', not both")
        if (sizes := self.proportions or self.days) and not (sizes[0] and sizes[-1]):
            raise ValueError(f"train and test need '{chosen[0]}' above zero")
        timed = [
            name for name in ("preset", "dates", "days", "since", "until", "window") if getattr(self, name)
        ]
        if timed and self.split == "random":
            raise ValueError(f"'{timed[0]}' is for a split in time, not a random one")
        if self.dates and list(self.dates) != sorted(self.dates):
            raise ValueError("'dates' must be in order: the first days of dev, gap and test")
        if self.since and self.until and self.since > self.until:
            raise ValueError("'since' is after 'until'")
        if self.days and self.window and self.window < sum(self.days):
            raise ValueError(f"the split needs {sum(self.days)} days, but 'window' is {self.window}")
        return self

    def captions(self) -> CaptionSettings:
        return CaptionSettings(**{name: getattr(self, name) for name in CaptionSettings.model_fields})

    def min_counts(self, training_photos: int) -> dict[str, int]:
        """The threshold of each vocabulary.

        Defaults grow with the square root of the training set. In proportion to it they would fall to 1 for
        a few hundred photos, and no model learns a word from one example.
        """
        scale = math.sqrt(training_photos / PAPER_TRAINING_PHOTOS)
        words = self.min_word_count or max(2, round(PAPER_WORD_COUNT * scale))
        names = self.min_name_count or max(2, round(PAPER_NAME_COUNT * scale))
        return {
            "entire-caption": words,
            "first-sentence": words,
            "named-entity": names,
            "keywords": self.min_keyword_count,
        } | ({} if self.preset else {"places": names, "organisations": names})


def build_settings(workspace: Workspace, options: dict[str, Any]) -> BuildSettings:
    """The settings in cutline.toml under `options`. A way to split among the options replaces the file's."""
    given = {name: value for name, value in options.items() if value is not None}
    configured = workspace.settings("build", BuildSettings)
    values = configured.model_dump(exclude_unset=True)
    replaced: set[str] = set()
    if given.keys() & {"preset", *CUTS}:
        replaced = {"preset", *CUTS} | (
            PAPER_PRESET.keys() if configured.preset or "preset" in given else set()
        )
    kept = {name: value for name, value in values.items() if name not in replaced}
    return validated(BuildSettings, kept | given, "build setting")


def rolling_window(workspace: WorkspaceLike) -> int | None:
    """The `window` that bounds a daily build, or None if cutline.toml chooses the days itself."""
    settings = build_settings(Workspace(workspace), {})
    chosen = (
        settings.window
        or settings.days
        or settings.dates
        or settings.since
        or settings.split in ("random", "given")
    )
    return None if chosen else ROLLING_DAYS
