"""The data and the folders that a topic works with."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from speed.timing import Timing, timed_command

Value = TypeVar("Value")

SIZES = ("small", "large")
# Left alone, albumentations asks the internet for a newer version, and wandb reports to its makers.
PEERS_OFFLINE = {"NO_ALBUMENTATIONS_UPDATE": "1", "WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false"}


@dataclass(frozen=True)
class Given:
    size: str
    photos: Path  # a CSV file with the columns image and caption; images are relative to its folder
    captions: Path  # a CSV file with the column caption
    pages: Path | None  # a folder of saved articles
    kept: Path  # for inputs made from this data: shared by all topics, and kept for the next run
    scratch: Path  # empty, and deleted after the topic
    peers: Path  # the Python of the peers' environment

    @property
    def large(self) -> bool:
        return self.size == "large"

    def pick(self, small: Value, large: Value) -> Value:
        return large if self.large else small

    def photo_paths(self) -> list[Path]:
        return [self.photos.parent / image for image in column(self.photos, "image")]

    def timed_peer(self, *arguments: object, repeats: int = 1) -> Timing:
        """`python ARGUMENTS` in the peers' environment, which has no Cutline."""
        if not self.peers.exists():
            raise SystemExit(f"{self.peers} is missing: `make peers` makes the peers' environment")
        return timed_command(self.peers, *arguments, repeats=repeats, env=PEERS_OFFLINE)


def column(table: Path, name: str) -> list[str]:
    """The filled cells of one column of a CSV file."""
    with table.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.DictReader(file) if (cell := row.get(name))]
    if not cells:
        raise ValueError(f"{table} has no comma-separated column '{name}'")
    return cells


def demo_manifest(folder: Path) -> Path:
    """The demo's synthetic photos and captions, for a run that is given no data."""
    manifest = folder / "manifest.csv"
    if not manifest.exists():
        from cutline.workflows.newsroom.synthetic import synthetic_stories

        folder.mkdir(parents=True, exist_ok=True)
        rows: list[tuple[object, ...]] = [("image", "caption", "published", "credit")]
        for number, story in enumerate(synthetic_stories()):
            (folder / f"{number}.jpg").write_bytes(story.photo())
            rows.append((f"{number}.jpg", story.caption, story.published, story.credit))
        with manifest.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return manifest
