"""Whether a model may have seen the test photos before, told from their dates and its training cut-off."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

Contamination = Literal["none", "unknown", "possible"]

MARKS: dict[Contamination, str] = {"none": "", "unknown": " ?", "possible": " †"}  # from best to worst
NOTES: dict[Contamination, str] = {
    "possible": "† Contamination is possible: its training data may reach into the test period.",
    "unknown": "? Contamination is unknown: its training cut-off, or a test photo's date, is not known.",
}
MARKS_NOTE = " ".join(NOTES.values())


def published_after(published: pd.Series, day: date) -> np.ndarray:
    """Which photos are known to be of a later day, in UTC."""
    return (published.dt.tz_localize(None).to_numpy("datetime64[D]") > np.datetime64(day)).astype(bool)


def contamination(published: pd.Series, ends: date | None, pretrained: bool | None = None) -> Contamination:
    """Of a model whose training data `ends` on a day, on the photos `published` at these times."""
    if ends is None:
        return "none" if pretrained is False else "unknown"
    if not published_after(published.dropna(), ends).all():
        return "possible"
    return "unknown" if published.isna().any() else "none"


def worst(marks: Iterable[Contamination]) -> Contamination:
    return list(MARKS)[max(map(list(MARKS).index, marks))]


def unmarked(label: str) -> str:
    """A model's name, from its `Result.label`."""
    return label.removesuffix(MARKS["unknown"]).removesuffix(MARKS["possible"])
