"""The data behind the pages of words, photos and regions. It comes as scripts, which load from disk too."""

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
from ...dataset.images import open_photo
from ...dataset.releases import Release
from ..results.leaderboard import Board
from ..results.records import Result, slug
from ..tasks.annotation.experiment import stored_as

REGIONS_SHOWN = 28  # the commonest words
THUMBNAIL_SIDE = 480


def web_link(url: str) -> str:
    """`url`, if following it can only open a web page."""
    return url if re.match(r"https?://", url, re.IGNORECASE) else ""


def thumbnail(pixels: np.ndarray) -> bytes:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(buffer, "JPEG", quality=82)
    return buffer.getvalue()


class Explorer:
    """Without `photos`, a photo is only its id and a link to its publisher's page."""

    def __init__(self, release: Release, boards: Sequence[Board], *, photos: bool) -> None:
        self._release, self._with_photos = release, photos
        self._row = {photo: row for row, photo in enumerate(release.photos["id"].tolist())}
        self._shown: dict[str, int] = {}  # each photo's place in photos.js
        self._files: dict[str, bytes] = {}
        self.choices: list[dict[str, Any]] = []
        self.regions: list[dict[str, Any]] = []
        for board in boards:
            truth = self._truth(board.standings[0].result)
            models = {}
            for result in (standing.result for standing in board.standings):
                words = result.table(release.workspace, "words")
                models[result.model] = name = f"{board.anchor}.{slug(result.model)}.js"
                self._files[name] = _script(name, self._data(result, words, truth))
                if "region" in words and not any(
                    gallery["model"] == result.model for gallery in self.regions
                ):
                    self.regions.append(
                        {"model": result.model, "board": board, "words": list(self._regions(words))}
                    )
            self.choices.append({"title": board.title, "models": list(models.items())})

    def files(self) -> dict[str, bytes]:
        shown = self._release.photos.iloc[[self._row[photo] for photo in self._shown]]
        columns = [shown["id"].tolist(), list(map(web_link, shown["page_url"].tolist()))]
        if self._with_photos:
            columns += [shown[name].tolist() for name in ("sha256", "caption", "credit")]
        return self._files | {"photos.js": _script("photos.js", list(zip(*columns, strict=True)))}

    def _places(self, photos: Iterable[str]) -> list[int]:
        return [self._shown.setdefault(photo, len(self._shown)) for photo in photos]

    def _truth(self, result: Result) -> dict[str, set[int]]:
        """Each test photo's terms, as rows of the result's table of words."""
        release = self._release
        stored = stored_as(release, result.vocabulary)
        column = {term: index for index, term in enumerate(release.vocabulary(stored))}
        terms = result.table(release.workspace, "words")["term"].tolist()
        labels = release.labels(stored, "test")[:, [column[term] for term in terms]]
        ids = release.photos.query("split == 'test'")["id"].tolist()
        return dict(zip(ids, map(set, labels.tolil().rows), strict=True))

    def _data(self, result: Result, words: pd.DataFrame, truth: dict[str, set[int]]) -> dict[str, Any]:
        numbers = words[["test_photos", "average_precision", "top_precision", "precision", "recall"]].round(3)
        categories = words["category"].tolist() if "category" in words else ["person"] * len(words)
        rows = [
            [term, category, *values, self._places(best), [int(index in truth[photo]) for photo in best]]
            for index, (term, category, values, best) in enumerate(
                zip(
                    words["term"].tolist(),
                    categories,
                    numbers.fillna(0).to_numpy().tolist(),
                    words["top_photos"],
                    strict=True,
                )
            )
        ]
        photos = result.table(self._release.workspace, "photos").query("example")
        examples = [
            [
                self._places([photo["id"]])[0],
                photo["top_words"].tolist(),
                sorted(truth[photo["id"]]),
                self._places(photo["nearest"]),
            ]
            for photo in photos.sort_values("correct", ascending=False, kind="stable").to_dict("records")
        ]
        return {"words": rows, "examples": examples}

    def _regions(self, words: pd.DataFrame) -> Iterable[dict[Any, Any]]:
        for word in words.query("region >= 0").nlargest(REGIONS_SHOWN, "test_photos").to_dict("records"):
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
            self._files[name] = self._files.get(name) or thumbnail(draw_region(pixels, region))
        except (Rejected, ValueError):
            return ""
        return name


def _script(name: str, data: Any) -> bytes:
    arguments = json.dumps([name, data], separators=(",", ":"), default=int)
    return f"cutline.loaded(...{arguments});\n".encode()
