"""Reviewing the keywords of a folder's photos, and writing what the user decides."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel, RootModel, StringConstraints

from ...benchmark.tagging.annotating import Annotation
from ...benchmark.tagging.catalogue import KeywordWriter
from ...benchmark.tagging.keywords.calibration import LIKELY
from ...common.errors import CutlineError, Rejected
from ...common.text import as_text
from ...common.workspace import validated
from ...dataset.metadata.ledger import without
from ..library import library
from ..photos import Photo, name_of
from ..rendering import current_view, page_number, render

PAGE_PHOTOS = 24
MOST_SELECTED = 200
MOST_SHARED_WORDS = 30
LONGEST_KEYWORD = 200

blueprint = Blueprint("keywords", __name__)


@dataclass(frozen=True)
class Chip:
    word: str
    state: str = ""  # 'accepted' or 'declined', once the user has decided
    score: float | None = None
    is_likely: bool = True


@dataclass(frozen=True)
class Review:
    photo: Photo
    own: list[str]  # the keywords that are not Cutline's
    chips: list[Chip] = field(default_factory=list)
    problem: str = ""


class _Decision(BaseModel):
    photo: str
    word: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_KEYWORD)]
    state: Literal["accepted", "declined"]


def review_of(photo: Photo, writer: KeywordWriter, annotation: Annotation | None = None) -> Review:
    """The words that Cutline has written for a photo, and those of `annotation`."""
    try:
        ledger = writer.ledger(photo.path)
    except Rejected as error:
        return Review(photo, list(photo.keywords), problem=str(error))
    states = dict.fromkeys(ledger.accepted, "accepted") | dict.fromkeys(ledger.suggested, "")
    states |= dict.fromkeys(ledger.declined, "declined")
    own = without(photo.keywords, states)
    scores = {word.term: word.score for word in (annotation.words if annotation else ())}
    state_of = {word.casefold(): state for word, state in states.items()}
    chips = [
        Chip(word, state_of.get(word.casefold(), ""), scores.get(word), scores.get(word, 1) >= LIKELY)
        for word in without([*scores, *states], own)
    ]
    return Review(photo, own, chips, annotation.error if annotation else "")


@blueprint.get("/keywords.html")
def page() -> Response:
    _needs_folder()
    number, selected = page_number(), list(dict.fromkeys(request.args.getlist("photo")))[:MOST_SELECTED]
    if selected:
        photos = [photo for each in selected for photo in library.sightings(each) if not photo.is_archived]
        total, notes = len(photos), ()
    else:
        listing = library.search(current_view(), (number - 1) * PAGE_PHOTOS, PAGE_PHOTOS)
        photos, total, notes = listing.photos, listing.total, listing.notes
    subjects, label, problem, annotations = request.args.get("subjects", ""), "", "", {}
    try:
        if library.can_tag(subjects):
            model = library.tagger(subjects)
            annotations = {one.path: one for one in library.annotate(model, [each.path for each in photos])}
            label = model.label
    except CutlineError as error:
        problem = str(error)
    writer = library.writer()
    reviews = [review_of(photo, writer, annotations.get(photo.path)) for photo in photos]
    values = {"total": total, "number": number, "size": MOST_SELECTED if selected else PAGE_PHOTOS}
    values |= {"selected": selected, "subjects": subjects, "label": label, "problem": problem, "notes": notes}
    return render("keywords", reviews=reviews, shared=_shared(reviews), indexer=library.indexer(), **values)


@blueprint.post("/keywords.json")
def decide() -> dict[str, Any]:
    """Write each photo's decisions. One that fails stops no other."""
    _needs_folder()
    words = defaultdict(lambda: {"accepted": [], "declined": []})
    for decision in validated(RootModel[list[_Decision]], request.get_json(), "keyword").root:
        words[decision.photo][decision.state].append(as_text(decision.word))
    saved, problems = [], []
    with library.writing:
        library.hold_order()
        writer = library.writer()
        for photo_id, decided in words.items():
            try:
                if (photo := library.photo(photo_id)).is_archived:
                    raise CutlineError("keywords are written only for the folder's photos")
                writer.mark(photo.path, **decided)
                saved.append(photo_id)
            except (CutlineError, OSError) as error:
                problems.append(f"{as_text(name_of(photo_id))} is not saved: {error}")
    return {"saved": saved, "problems": problems + writer.report.notes()}


def _needs_folder() -> None:
    if not library.folder:
        abort(
            404, "Keywords are written beside a folder's photos. Start with 'cutline serve --folder FOLDER'"
        )


def _shared(reviews: Sequence[Review]) -> list[tuple[str, int]]:
    """The words that several photos have, commonest first."""
    counts = Counter(chip.word for review in reviews for chip in review.chips)
    return [(word, count) for word, count in counts.most_common(MOST_SHARED_WORDS) if count > 1]
