"""What one server shows: a workspace, perhaps a folder, and the models that it keeps loaded."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, cast

from flask import current_app
from werkzeug.local import LocalProxy

from ..benchmark.tagging.annotating import Annotation, annotate, chosen_model
from ..benchmark.tagging.catalogue import KeywordWriter
from ..benchmark.tagging.saved import SUFFIX, SavedModel, model_path
from ..benchmark.tagging.searching import Hit, SearchIndex, find_duplicates
from ..common.cache.hashes import file_stamp
from ..common.errors import CutlineError
from ..common.workspace import Workspace
from ..dataset.archive import Archive, browsing
from .indexing import DuplicateFinder, Indexer
from .photos import Photo, is_hash, name_of

HELD_PHOTOS = 2400
MOST_WORDS = 10
LEAST_SCORE = 0.2  # lower than `annotate` asks for, since a person looks at these words
NOT_HERE = "that photo is not here; it may have been moved, deleted or taken down"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `cutline serve`."""

    folder: Path | None = None
    model: str | None = None
    subjects: Path | None = None
    encoder: str | None = None
    trust: str | None = None
    sidecars: Mapping[str, Any] = field(default_factory=dict)  # the options of `KeywordWriter`


@dataclass(frozen=True)
class Listing:
    """A stretch of a list of photos."""

    photos: list[Photo] = field(default_factory=list)
    total: int = 0
    notes: Sequence[str] = ()


class Library:
    """Search covers the folder if there is one, and else the archive."""

    def __init__(self, workspace: Workspace, options: Options) -> None:
        self.workspace, self.options = workspace, options
        self.folder = options.folder and options.folder.expanduser().absolute()
        self.browser = browsing.Browser()
        self._duplicates = DuplicateFinder(lambda: find_duplicates(workspace, folder=self.folder))
        self._listed: dict[str, Photo] = {}  # the folder's photos that a page has shown
        self._view: Mapping[str, str] = {}  # of the last search
        self._held: Listing | None = None  # its hits, as they were before keywords were written
        self.writing = threading.Lock()  # held from reading a photo's sidecars until they are written
        self.site_state: object = None  # of the results that the leaderboard was written from
        self._index_lock, self._tagging = threading.Lock(), threading.Lock()
        self._indexer: tuple[object, Indexer] | None = None
        self._tagger: tuple[object, SavedModel] | None = None

    @property
    def has_archive(self) -> bool:
        return self.workspace.database.exists()

    @property
    def has_results(self) -> bool:
        return any(self.workspace.results.rglob("*.json"))

    def has_archived_photos(self) -> bool:
        if not self.has_archive:
            return False
        with Archive(self.workspace) as archive:
            return browsing.has_photos(archive)

    def trained_models(self) -> list[str]:
        """A stamp for each, which changes when it is trained again."""
        chosen = self.options.model
        paths = [model_path(self.workspace, chosen)] if chosen else self.workspace.trained.glob(f"*{SUFFIX}")
        return sorted(str(file_stamp(path)) for path in paths)

    def indexer(self) -> Indexer:
        """That of the newest model. Raises `CutlineError` if there is nothing to search with."""
        with self._index_lock:
            models, options = self.trained_models(), self.options
            # One that is at work is left to finish, or two would read the same photos.
            if not self._indexer or (self._indexer[0] != models and not self._indexer[1].progress):
                chosen = {"model": options.model, "encoder": options.encoder, "trust": options.trust}
                self._indexer = models, Indexer(SearchIndex(self.workspace, folder=self.folder, **chosen))
            return self._indexer[1]

    def close(self) -> None:
        if self._indexer:
            self._indexer[1].stop()

    def sightings(self, photo_id: str) -> list[Photo]:
        """What is said of a photo, latest first. Empty unless the archive or the folder's index has it."""
        if is_hash(photo_id) and self.has_archive:
            with Archive(self.workspace) as archive:
                rows = browsing.sightings_of(archive, photo_id)
            return [Photo.of_sighting(self.workspace, row) for row in rows]
        if not self.folder or is_hash(name_of(photo_id)):
            return []
        indexer = self.indexer()
        if not len(indexer.index):
            indexer.refresh(wait=True)
        if hit := indexer.index.photo(name_of(photo_id)):
            return [self._photo_of(hit)]
        # A photo leaves the index for a moment when its sidecar has changed.
        return [photo] if (photo := self._listed.get(photo_id)) and photo.path.is_file() else []

    def photo(self, photo_id: str) -> Photo:
        if not (found := self.sightings(photo_id)):
            raise CutlineError(NOT_HERE)
        return found[0]

    def search(self, view: Mapping[str, str], offset: int, count: int) -> Listing:
        """The hits for a page's query and filters."""
        if view != self._view or not offset:
            self._view, self._held = view, None
        if (held := self._held) and min(offset + count, held.total) <= len(held.photos):
            photos = [
                photo for was in held.photos[offset : offset + count] for photo in self.sightings(was.id)
            ]
            return replace(held, photos=photos)
        return self._query(view, offset, count)

    def hold_order(self) -> None:
        """Keep the last search's order for its later pages. New keywords would shift photos between them."""
        if not self._held and self._view.keys() & {"q", "like"}:
            with suppress(CutlineError):
                self._held = self._query(self._view, 0, HELD_PHOTOS)

    def _query(self, view: Mapping[str, str], offset: int, count: int) -> Listing:
        indexer = self.indexer()
        if not len(indexer.index):
            indexer.refresh(wait=True)
        if not len(indexer.index):
            return Listing()
        filters = {name: view.get(name) for name in ("since", "until", "credit", "source")}
        like = self.photo(view["like"]).path if "like" in view else None
        hits = indexer.index.query(view.get("q", ""), count, like=like, offset=offset, wait=False, **filters)
        return Listing(list(map(self._photo_of, hits)), hits.total, hits.notes)

    def duplicates(self) -> list[list[Photo]] | None:
        """The groups of near-duplicates, or None while they are being looked for."""
        if self.folder:
            (indexer := self.indexer()).refresh(wait=True)
            version = indexer.version
        else:
            with Archive(self.workspace) as archive:
                version = browsing.version_of(archive)
        groups = self._duplicates.groups(version)
        return None if groups is None else [list(map(self._photo_of, group)) for group in groups]

    def browse(self, view: Mapping[str, str], offset: int, count: int) -> Listing:
        """The archive's photos that pass a page's filters."""
        texts = (view.get(name, "") for name in ("q", "credit", "source"))
        wanted = browsing.Filter(*texts, since=_day(view.get("since")), until=_day(view.get("until")))
        with Archive(self.workspace) as archive:
            rows = self.browser.rows(archive, wanted)
            found = browsing.sightings_at(archive, rows[offset : offset + count])
        return Listing([Photo.of_sighting(self.workspace, row) for row in found], len(rows))

    def can_tag(self, typed: str = "") -> bool:
        return bool(typed.strip(", ") or self.options.subjects or self.trained_models())

    def tagger(self, typed: str = "") -> SavedModel:
        """What chooses words: subjects that were `typed`, or else those of --subjects, or else a model."""
        words, file = [word.strip() for word in typed.split(",") if word.strip()], self.options.subjects
        state = words, file and file_stamp(file), self.trained_models()
        with self._tagging:
            if not self._tagger or self._tagger[0] != state:
                name = None if words or file else self.options.model
                self._tagger = state, chosen_model(self.workspace, name, words or file, self.options.trust)
            return self._tagger[1]

    def annotate(
        self, model: SavedModel, paths: Sequence[Path], *, explain: bool = False
    ) -> list[Annotation]:
        least = LEAST_SCORE if model.calibration else None
        with self._tagging:  # two requests at once would only share the cores
            found = annotate(
                self.workspace, paths, model=model, top=MOST_WORDS, min_score=least, explain=explain
            )
            return list(found)

    def writer(self) -> KeywordWriter:
        """A new one, since a writer does not see the files that come after it has listed a folder."""
        return KeywordWriter(self.workspace, [self.folder or Path()], **self.options.sidecars)

    def _photo_of(self, hit: Hit) -> Photo:
        photo = Photo.of_hit(hit, in_folder=bool(self.folder))
        if self.folder:
            self._listed[photo.id] = photo
        return photo


def _day(text: str | None) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError as error:
        raise CutlineError(f"'{text}' is not a day such as 2024-03-05") from error


library = cast(Library, LocalProxy(lambda: current_app.extensions["library"]))
