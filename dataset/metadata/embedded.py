"""The caption, credit, date and keywords that picture desks write into a photo, or into its sidecars."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from ...common.dates import read_date
from ...common.errors import Rejected
from ..folders import Listings
from ..images import PhotoSource
from .blocks import Blocks, Fields, read_blocks, xmp_fields
from .camera_text import is_known_camera_text
from .keywords import is_bookkeeping, split_keywords
from .ledger import is_bare, is_untouched, take_out, without
from .sidecars import open_sidecar, sidecars_of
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


def read_with_sidecars(
    photo: Path,
    listings: Listings,
    *,
    data: bytes | None = None,
    encoding: str | None = None,
    broken: dict[Path, str] | None = None,
) -> Embedded:
    """What a photo, its raw twins and their sidecars say. Raises `Rejected` unless it is a photo.

    `data` is the photo's bytes, if they were read. `broken` gains the fault of each unreadable sidecar.
    """
    files, twins = [read_blocks(photo if data is None else data, encoding)], listings.raw_twins(photo)
    for twin in twins:
        with suppress(Rejected):
            files.append(read_blocks(twin, encoding))
    own, shared = sidecars_of(photo, listings)
    of_twins, packets = [path for twin in twins for path in sidecars_of(twin, listings)[0]], []
    for path in dict.fromkeys([*own, *of_twins, *shared]):
        try:
            packets.append(open_sidecar(path))
        except (OSError, ValueError) as error:
            if broken is not None:
                broken[path] = getattr(error, "strerror", None) or str(error)
    return reconcile(files, packets)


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
