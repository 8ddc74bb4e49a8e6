"""The last day from which a pretrained model can have seen a photo."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from ...models.features.encoder import Encoder

# Their makers name no last day for the data, so each day is one by which the weights had been published.
KNOWN_ENCODERS = {
    # The end of the month of arXiv:2304.07193, the paper that measures these models.
    "facebook/dinov2-small": date(2023, 4, 30),
    "facebook/dinov2-base": date(2023, 4, 30),
    "facebook/dinov2-large": date(2023, 4, 30),
    # The day on which the Hugging Face hub says that the model's repository was made.
    "google/siglip-base-patch16-224": date(2023, 9, 30),
    # The day of the repository's last change; the paper, arXiv:2502.14786, is of that month.
    "google/siglip2-base-patch16-224": date(2025, 2, 21),
    "google/siglip2-large-patch16-256": date(2025, 2, 21),
}


@dataclass(frozen=True)
class Cutoff:
    day: date | None = None  # None if it is unknown
    source: Literal["user", "declared", "table", "revision", ""] = ""


def encoder_cutoff(*encoders: Encoder) -> Cutoff:
    """The latest of these encoders' cut-offs, which is unknown if that of any is."""
    return max(map(_of, encoders), key=lambda cutoff: cutoff.day or date.max, default=Cutoff())


def _of(encoder: Encoder) -> Cutoff:
    if encoder.is_on_hub and encoder.name in KNOWN_ENCODERS:
        return Cutoff(KNOWN_ENCODERS[encoder.name], "table")
    day = encoder.revision_date()
    return Cutoff(day, "revision" if day else "")
