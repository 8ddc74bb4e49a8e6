"""The index that a user holds: it keeps the stores up to date, and answers queries from them."""

import logging
import os
import threading
from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....common.cache.hashes import file_hashes
from ....common.errors import CutlineError
from ....common.workspace import Workspace, WorkspaceLike
from ....models.features.encoder import SIGLIP, has_torch
from ...fitting.inputs import EMBEDDINGS, encoders_of, input_version, readable_inputs
from ..saved import SUFFIX, SavedModel, open_model
from .hits import Hit, Hits
from .holdings import ArchivePhotos, Listing, holdings_of
from .library import Library
from .queries import DayLike, Filters, read_query
from .ranking import Ranker
from .shards import content_code
from .store import Progress, Store, Vectoriser

NO_ENCODER = "none"
MOST_ARCHIVED = 5000  # of the archive's photos that the search of a folder embeds, to learn from them
SKIPPED_SHOWN = 10
_INSTALL = "run pip install '.[neural]' in Cutline's folder"

PathLike = str | os.PathLike[str]

log = logging.getLogger(__name__)


class _Stores(NamedTuple):
    photos: Store
    archive: Store | None  # beside a folder
    scores: Store | None  # of a trained model that joins the encoder


def search(
    workspace: WorkspaceLike,
    words: str = "",
    *,
    folder: PathLike | None = None,
    model: PathLike | SavedModel | None = None,
    encoder: str | None = None,
    trust: str | None = None,
    top: int = 10,
    **options: Any,
) -> Hits:
    """Index the photos that are new, and rank all of them for a sentence.

    Parameters
    ----------
    workspace : str, Path or Workspace
    words : str, optional
        Any sentence. `car not cuba` and `car -cuba` exclude a word.
    folder, model, encoder, trust
        As for `SearchIndex`.
    top : int, default=10
        Photos to give.
    **options
        `like`, `offset`, `since`, `until`, `credit` and `source`, as for `SearchIndex.query`.

    Returns
    -------
    Hits
        A list of `Hit`, best first.

    Examples
    --------
    >>> from cutline.benchmark import search
    >>> best = search("workspace", "man at a podium", folder="photos/")  # doctest: +SKIP
    """
    index = SearchIndex(workspace, folder=folder, model=model, encoder=encoder, trust=trust)
    hits = index.query(words, top, **options)
    if not len(index):
        hint = "" if folder else "; import or crawl some, or search a folder with --folder"
        raise CutlineError(f"{folder or 'the archive'} holds no photo that can be read{hint}")
    return hits


class SearchIndex:
    """A folder's photos, or the archive's, ready to be searched. Keep it for many queries.

    One thread may `update` it while others `query` the photos that are indexed so far.

    Parameters
    ----------
    workspace : str, Path or Workspace
        Its cache holds the index, and its captions teach the search their names and words.
    folder : str or Path, optional
        The photos in and below it. The default is the archive.
    model : str, Path or SavedModel, optional
        A trained model's name or file, whose scores join in. By default the newest does, if there is no
        encoder, or if it learned from other photos than the archive's.
    encoder : str, optional
        A CLIP-like model on the Hugging Face hub or in a folder, or "none" to rank by the trained model and
        the captions alone. The default is SigLIP2-B/16 if the extra `neural` is installed, and else "none".
    trust : str, optional
        A `module:Class` that may be imported if the model needs it.

    Attributes
    ----------
    model : SavedModel or None
        The model that was named, or else the newest.

    Examples
    --------
    >>> from cutline.benchmark import SearchIndex
    >>> index = SearchIndex("workspace", folder="photos/").update()  # doctest: +SKIP
    >>> hits = index.query("harbour boats", top=20, since="2019")  # doctest: +SKIP
    """

    def __init__(
        self,
        workspace: WorkspaceLike,
        *,
        folder: PathLike | None = None,
        model: PathLike | SavedModel | None = None,
        encoder: str | None = None,
        trust: str | None = None,
    ) -> None:
        self.workspace = Workspace(workspace)
        self.folder = Path(folder).expanduser() if folder else None
        self._photos, self._archive = holdings_of(self.workspace, folder), ArchivePhotos(self.workspace)
        self.model = model if isinstance(model, SavedModel) else None
        if not isinstance(model, SavedModel) and (model or any(self.workspace.trained.glob(f"*{SUFFIX}"))):
            self.model = open_model(self.workspace, model, trust=trust)
        self._is_model_named, self._encoder_name = bool(model), encoder
        if not self.model and (encoder == NO_ENCODER or not has_torch()):
            first = "leave out --encoder none" if has_torch() else _INSTALL
            raise CutlineError(f"search needs an encoder or a trained model: {first}, or run 'cutline train'")
        self._stores: _Stores | None = None
        self._ranker: Ranker | None = None
        self._is_started, self._updating = False, threading.Lock()

    def __len__(self) -> int:
        return len(self._stores.photos.table) if self._stores else 0

    @property
    def skipped(self) -> dict[Path, str]:
        """The files that the last update could not read, and why."""
        return self._stores.photos.skipped if self._stores else {}

    def update(self, progress: Progress | None = None) -> "SearchIndex":
        """Index the photos that are new or changed, and forget those that are gone.

        An update that was interrupted goes on from where it stopped.

        Parameters
        ----------
        progress : callable, optional
            Called as `progress(done, total)` between batches, with counts of new photos.

        Returns
        -------
        self

        Examples
        --------
        >>> index.update(lambda done, total: print(f"{done} of {total}"))  # doctest: +SKIP
        """
        self._is_started = True
        with self._updating:
            known = self.skipped
            while self._update_once(progress):  # more may have arrived meanwhile
                pass
        new = [(path, reason) for path, reason in self.skipped.items() if path not in known]
        for path, reason in new[:SKIPPED_SHOWN]:
            log.warning("%s is left out: %s", path, reason)
        if new[SKIPPED_SHOWN:]:
            log.warning("%d more files are left out.", len(new) - SKIPPED_SHOWN)
        return self

    def query(
        self,
        text: str = "",
        top: int = 10,
        *,
        like: PathLike | None = None,
        offset: int = 0,
        since: DayLike = None,
        until: DayLike = None,
        credit: str | None = None,
        source: str | None = None,
        wait: bool = True,
    ) -> Hits:
        """Rank the photos. With neither `text` nor `like`, they come newest first.

        Parameters
        ----------
        text : str, optional
            Any sentence. `car not cuba` and `car -cuba` exclude a word.
        top : int, default=10
            Photos to give.
        like : str or Path, optional
            A photo, which may lie anywhere. Those that look like it come first, and it is left out itself.
        offset : int, default=0
            The number of best photos to pass over, for a later page.
        since, until : date or str, optional
            The first and the last day, month or year, such as "2017-03". Undated photos are then left out.
        credit, source : str, optional
            Words that these must hold. The source of a photo in a folder is its subfolder.
        wait : bool, default=True
            Whether to `update` first, if that has never been started.

        Returns
        -------
        Hits
            A list of `Hit`, best first, with the `total` of all pages and `notes` on how the query was read.

        Examples
        --------
        >>> for hit in index.query("car not cuba", top=5, credit="Getty"):  # doctest: +SKIP
        ...     print(hit.name, hit.caption)
        """
        if top < 1 or offset < 0:
            raise CutlineError("top must be at least 1, and offset at least 0")
        query, filters = read_query(text), Filters.of(since, until, credit, source)
        example = Path(like).expanduser() if like else None
        vector = self._vector_of(example) if example else None
        if wait and not self._is_started:
            self.update()
        ranker = self._current_ranker()
        if not ranker:
            return Hits(notes=query.notes)
        library, (scores, passes) = ranker.library, ranker.rank(query, filters, vector)
        if example:
            passes[self._rows_of(library, example)] = False
        order = scores if query.wanted or query.excluded or example else library.days
        rows = np.flatnonzero(passes)
        rows, total = library.first_current(rows[np.argsort(-order[rows], kind="stable")], offset + top)
        if not total and (query.excluded or any(astuple(filters))):
            query.notes.append(f"The filters and exclusions leave none of the {len(library):,} photos.")
        return Hits(library.hits(rows[offset:], scores[rows[offset:]].tolist()), total, query.notes)

    def photo(self, key: str) -> Hit | None:
        """One indexed photo, or None if it is not there any more.

        Parameters
        ----------
        key : str
            Its `sha256`, or in a folder its `name`.

        Returns
        -------
        Hit or None

        Examples
        --------
        >>> print(index.photo("2019/pier.jpg").caption)  # doctest: +SKIP
        """
        if not (ranker := self._current_ranker()):
            return None
        rows, _ = ranker.library.first_current(ranker.library.photos.rows_of(key), 1)
        return ranker.library.hits(rows, [0.0])[0] if rows else None

    @cached_property
    def _embeddings(self) -> str | None:
        """The kind of inputs that the encoder gives, if there is one. This may download it."""
        name = self._encoder_name
        if name == NO_ENCODER or not (name or has_torch()):
            return None
        try:
            encoders = encoders_of(kind := EMBEDDINGS + (name or SIGLIP))
        except CutlineError as error:
            if name or not self.model:
                raise
            log.warning("Only the trained model and the captions are searched, since %s", error)
            return None
        if len(encoders) > 1 or not encoders[0].reads_text:
            raise CutlineError(f"{name} cannot read words; name one CLIP-like or SigLIP-like model")
        return kind

    def _update_once(self, progress: Progress | None) -> bool:
        """Returns whether any photo was added."""
        listing = self._photos.listing()
        if not (listing or self._stores):
            return False  # and no encoder is fetched for nothing
        archived = self._archive.listing() if self.folder else listing
        photos, examples, scores = self._stores = self._stores or self._new_stores(archived)
        is_changed = photos.update(listing, progress=progress)
        if examples:
            newest = set(islice(archived.values(), MOST_ARCHIVED if self._embeddings else 0))
            in_folder = set(photos.table.contents.tolist() if archived else ())
            examples.update(archived, lambda one: one in newest or content_code(one) in in_folder, progress)
        if scores:
            scores.update(listing, progress=progress)
        return is_changed

    def _new_stores(self, archived: Listing) -> _Stores:
        kind, saved = self._embeddings, self.model
        by_model = saved and Vectoriser(saved.digest, saved.inputs, lambda inputs: saved.predict(inputs)[1])
        main = Vectoriser(input_version(kind), kind) if kind else by_model
        assert main
        joins = kind and saved and (self._is_model_named or not _mostly_in(saved.training_photos, archived))
        return _Stores(
            Store(self.workspace, self._photos, main),
            Store(self.workspace, self._archive, main) if self.folder else None,
            Store(self.workspace, self._photos, by_model) if joins and by_model else None,
        )

    def _current_ranker(self) -> Ranker | None:
        """A ranker of the photos that are indexed now. It is kept while they stay the same."""
        if not (self._stores and (photos := self._stores.photos.table)):
            return None
        archive, scores = (store.table if store else None for store in self._stores[1:])
        ranker, kind = self._ranker, self._embeddings
        tables = photos, archive, scores if kind else photos
        if not ranker or (ranker.library.photos, ranker.library.archive, ranker.scores) != tables:
            encoder = encoders_of(kind)[0] if kind else None
            self._ranker = ranker = Ranker(Library(photos, archive), encoder, self.model, tables[2])
        return ranker

    def _vector_of(self, photo: Path) -> np.ndarray:
        if not self._embeddings:
            advice = "leave out --encoder none" if self._encoder_name else _INSTALL
            raise CutlineError(f"a search by photo needs an encoder: {advice}")
        vectors, errors = readable_inputs(self._embeddings, self.workspace, [photo])
        if errors:
            raise CutlineError(f"cannot read {photo}: {errors[photo]}")
        return vectors[0]

    def _rows_of(self, library: Library, photo: Path) -> list[int]:
        """The rows that are this very file, and not just a copy of it."""
        rows = library.photos.rows_of(file_hashes(self.workspace, [photo])[0] or "").tolist()
        return [row for row in rows if library.photos.hit(row).path.resolve() == photo.resolve()]


def _mostly_in(hashes: Sequence[str], archived: Listing) -> bool:
    """Whether a model learned from the archive, whose captions then teach the search all that it knows."""
    return 2 * len(set(archived.values()).intersection(hashes)) > len(hashes)
