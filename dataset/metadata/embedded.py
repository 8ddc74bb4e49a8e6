"""The caption, credit, date and keywords that picture desks write into a photo, or into its sidecars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ...common.dates import read_date
from ..images import PhotoSource
from .blocks import Blocks, Fields, read_blocks, xmp_fields
from .camera_text import is_known_camera_text
from .keywords import is_bookkeeping, split_keywords
from .ledger import is_bare, is_untouched, take_out, without
from .xmp import Packet


@dataclass(frozen=True)
class Embedded:
    caption: str
    credit: str
    keywords: tuple[str, ...]
    taken: datetime | None
    taken_source: str
    not_unicode: str = field(default="", compare=False)  # one of these texts that was read in a code page


def read_embedded(data: PhotoSource) -> Embedded:
    """Each field from the first of XMP, IPTC and EXIF that has it. Raises `Rejected` unless it is a photo."""
    return reconcile([read_blocks(data)])


def reconcile(files: Sequence[Blocks], sidecars: Sequence[Packet] = ()) -> Embedded:
    """Each field from the first of a photo's sidecars that has it, or else from the first of its files.

    Of Cutline's own keywords, only those that the user has accepted count.
    """
    blocks, accepted = list[tuple[str, Fields]](), list[str]()
    for packet in sidecars:
        ledger = take_out(packet)
        accepted += ledger.accepted
        # A copy that Cutline made says nothing new, and the photo may have been corrected since.
        if not (is_untouched(packet, ledger) or is_bare(packet)):
            fields = xmp_fields(packet)
            blocks.append(("xmp", fields | {"date": fields["date"] + packet.values("exif:DateTimeOriginal")}))
    blocks += [block for file in files for block in file.ranked()]
    accepted += [word for file in files for word in file.ledger.accepted]

    def said(name: str) -> Iterator[list[str]]:
        return filter(None, (block.get(name) for _, block in blocks))

    caption = next((values[0] for values in said("caption") if not is_known_camera_text(values[0])), "")
    credits = next(said("credit"), None) or next(said("creator"), [])
    keywords = next(said("keywords"), [])
    dates = ((read_date(text), name) for name, block in blocks for text in block.get("date", ()))
    taken, taken_source = next(((time, name) for time, name in dates if time), (None, ""))
    guessed = (text for text in (caption, *credits, *keywords) for file in files if text in file.not_unicode)
    keywords = [word for word in split_keywords(keywords) if not is_bookkeeping(word)]
    return Embedded(
        caption=caption,
        credit=", ".join(credits),
        keywords=tuple(without([*keywords, *accepted], ())),
        # Desks' programs often write a wrong offset, so the clock time is kept, and with it the desk's day.
        taken=taken and taken.replace(tzinfo=UTC),
        taken_source=taken_source,
        not_unicode=next(guessed, ""),
    )
