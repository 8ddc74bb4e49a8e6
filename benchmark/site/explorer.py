"""The data behind the pages of words, photos and regions. It comes as scripts, which load from disk too."""

import hashlib
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ...common.errors import Rejected
from ...dataset.archive import photo_path
from ...dataset.exporting import hidden_photos
from ...dataset.images import open_photo
from ...dataset.releases import Release
from ..results.contamination import MARKS_NOTE
from ..results.leaderboard import Board, Standing
from ..results.records import Result, slug
from ..tasks.annotation.experiment import stored_as

REGIONS_SHOWN = 28  # the commonest words
THUMBNAIL_SIDE = 480


def web_link(url: str) -> str:
    """`url`, if following it can only open a web page."""
    return url if re.match(r"https?://", url, re.IGNORECASE) else ""


def thumbnail(pixels: np.ndarray, side: int = THUMBNAIL_SIDE) -> bytes:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((side, side))
    image.save(buffer, "JPEG", quality=82)
    return buffer.getvalue()


class Explorer:
    """Without `photos`, a photo is only its id and a link to its publisher's page.

    A photo that was taken down is not shown, nor, without `photos`, one whose labels are a hidden test's.
    """

    def __init__(self, release: Release, boards: Sequence[Board], *, photos: bool) -> None:
        self._release, self._with_photos = release, photos
        self._row = {photo: row for row, photo in enumerate(release.photos["id"].tolist())}
        self._shown: dict[str, int] = {}  # each photo's place in the file of photos
        hidden = release.photos["sha256"].isin(() if photos else hidden_photos(release.workspace))
        self._withheld = set(release.photos["id"][hidden | (release.withheld() != "")])
        self.files: dict[str, bytes] = {}
        self.choices: list[dict[str, Any]] = []
        self.regions: list[dict[str, Any]] = []
        self.notes = (
            [MARKS_NOTE] if any(s.contamination != "none" for b in boards for s in b.standings) else []
        )
        if hidden.any():
            self.notes.append("Photos of a hidden test are left out, so as not to give their labels away.")
        for board in boards:
            truth = self._truth(board.standings[0].result)
            models = [self._add(board, standing, truth) for standing in board.standings]
            self.choices.append({"title": board.title, "anchor": board.anchor, "models": models})
        shown = release.photos.iloc[[self._row[photo] for photo in self._shown]]
        columns = [shown["id"].tolist(), list(map(web_link, shown["page_url"].tolist()))]
        if photos:
            columns += [shown[name].tolist() for name in ("sha256", "caption", "credit")]
        self.photos_file = self._script("photos", list(zip(*columns, strict=True)))

    def _add(self, board: Board, standing: Standing, truth: dict[str, set[int]]) -> dict[str, str]:
        result = standing.result
        words = result.table(self._release.workspace, "words")
        if "region" in words and not any(gallery["model"] == result.model for gallery in self.regions):
            gallery = {"model": result.model, "label": standing.label, "board": board}
            self.regions.append(gallery | {"words": list(self._regions(words))})
        data = {"words": self._words(words, truth), "examples": self._examples(result, truth)}
        file = self._script(f"{board.anchor}.{slug(result.model)}", data)
        return {"name": result.model, "label": standing.label, "file": file}

    def _script(self, stem: str, data: Any) -> str:
        """A file's name holds its hash, so that no browser joins a cached one with those of a later site."""
        script = f"cutline.loaded({json.dumps(data, separators=(',', ':'), default=int)});\n".encode()
        name = f"{stem}.{hashlib.sha256(script).hexdigest()[:12]}.js"
        self.files[name] = script
        return name

    def _places(self, photos: Iterable[str]) -> list[int]:
        return [self._shown.setdefault(one, len(self._shown)) for one in photos if one not in self._withheld]

    def _truth(self, result: Result) -> dict[str, set[int]]:
        """Each test photo's terms, as rows of the result's table of words."""
        release = self._release
        stored = stored_as(release, result.vocabulary)
        column = {term: index for index, term in enumerate(release.vocabulary(stored))}
        terms = result.table(release.workspace, "words")["term"].tolist()
        labels = release.labels(stored, "test")[:, [column[term] for term in terms]]
        ids = release.photos.query("split == 'test'")["id"].tolist()
        return dict(zip(ids, map(set, labels.tolil().rows), strict=True))

    def _words(self, words: pd.DataFrame, truth: dict[str, set[int]]) -> list[list[Any]]:
        numbers = ["test_photos", "average_precision", "top_precision", "precision", "recall"]
        rows = []
        for index, word in enumerate(words.round(3).fillna(dict.fromkeys(numbers, 0)).to_dict("records")):
            best, ties = _chosen(word, "top_photos") if word["test_photos"] else ([], False)
            right = [int(index in truth[photo]) for photo in best if photo not in self._withheld]
            about = [word["term"], word.get("category", "person"), *(word[name] for name in numbers)]
            rows.append([*about, self._places(best), right, int(ties)])
        return rows

    def _examples(self, result: Result, truth: dict[str, set[int]]) -> list[list[Any]]:
        photos = result.table(self._release.workspace, "photos").query("example")
        return [
            [place, *_chosen(photo, "top_words"), sorted(truth[photo["id"]]), self._places(photo["nearest"])]
            for photo in photos.sort_values("correct", ascending=False, kind="stable").to_dict("records")
            for place in self._places([photo["id"]])
        ]

    def _regions(self, words: pd.DataFrame) -> Iterable[dict[Any, Any]]:
        shown = words[(words["region"] >= 0) & ~words["region_photo"].isin(self._withheld)]
        for word in shown.nlargest(REGIONS_SHOWN, "test_photos").to_dict("records"):
            photo = self._release.photos.iloc[self._row[word["region_photo"]]]
            file = self._draw(photo["id"], photo["sha256"], word["region"]) if self._with_photos else ""
            yield word | {"file": file, "page_url": photo["page_url"]}

    def _draw(self, photo: str, sha256: str, region: int) -> str:
        from ...models.region_features import MIN_SIDE, draw_region

        name = (
            f"{photo}-region-{region}.jpg"  # `cutline remove` finds copies by the id that starts their name
        )
        try:
            pixels = open_photo(photo_path(self._release.workspace, sha256), min_side=MIN_SIDE)
            self.files[name] = self.files.get(name) or thumbnail(draw_region(pixels, region))
        except (Rejected, ValueError):
            return ""
        return name


def _chosen(row: dict[Any, Any], column: str) -> tuple[list[Any], bool]:
    """The row's best that the model itself put there, and whether others are there only by a tie."""
    ties = row.get("top_ties", [False] * len(row[column]))
    return [best for best, is_tie in zip(row[column], ties, strict=True) if not is_tie], bool(any(ties))
