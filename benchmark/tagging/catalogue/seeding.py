"""What a new sidecar starts from. Photo managers let a sidecar replace all that the photo says."""

from ....dataset.metadata.blocks import FIELDS, Blocks
from ....dataset.metadata.camera_text import is_known_camera_text
from ....dataset.metadata.ledger import joined, without
from ....dataset.metadata.xmp import FLAT, SEPARATORS, Packet, tag_of

_DARKTABLE = "{http://darktable.sf.net/}"
# Edits, which a developed photo already shows and would get a second time.
_EDITS = (
    "{http://ns.adobe.com/camera-raw-settings/1.0/}*",
    *(f"{_DARKTABLE}{name}*" for name in ("history", "mask", "iop_order", "auto_presets", "raw_params")),
)
_OF_THE_FILE = (
    "{http://ns.adobe.com/xmp/note/}*",  # these three point to other parts of it
    "{http://ns.google.com/photos/1.0/*",
    "{http://ns.adobe.com/hdr-gain-map/*",
    "{http://ns.adobe.com/tiff/1.0/}Orientation",
    tag_of("xmp:Thumbnails"),
    tag_of("xmp:CreateDate"),  # in a sidecar, Immich would take it for the time of capture
)


def from_photo(photo: Blocks) -> Packet:
    """The photo's own XMP, with what only its IPTC or EXIF says."""
    packet = photo.packet.copy()
    packet.delete(*_OF_THE_FILE, *(() if photo.format == "RAW" else _EDITS))
    packet.delete(*(tag_of(FIELDS[name][0]) for name in photo.corrected if name != "keywords"))
    _fill(packet, photo)
    keywords = [*photo.iptc.get("keywords", ()), *photo.exif.get("keywords", ())]
    keywords = [word for field in photo.corrected.get("keywords") or keywords for word in field.split(";")]
    listed = packet.values(FLAT)
    # IPTC cuts a keyword at 64 bytes.
    keywords = [
        word for word in keywords if len(word) < 60 or not any(each.startswith(word) for each in listed)
    ]
    if new := without(keywords, listed):
        packet.delete(tag_of(FLAT))  # it may not be a list
        packet.add(FLAT, [*listed, *new])
    for name in (name for name in SEPARATORS if name in packet):
        unfiled = without(keywords, (level for path in packet.paths(name) for level in path))
        packet.add(name, [joined(name, [word]) for word in unfiled])
    return packet


def from_sidecar(sidecar: Packet, photo: Blocks, *, is_own: bool) -> Packet:
    """A copy of a sidecar that the new one will stand in front of."""
    packet = sidecar.copy()
    if not is_own:
        packet.delete(*_OF_THE_FILE, *_EDITS)
        _fill(packet, photo)
    return packet


def _fill(packet: Packet, photo: Blocks) -> None:
    blocks = [fields for _, fields in photo.ranked()]
    for name, (xmp_name, kind, _, _) in FIELDS.items():
        if name in ("date", "keywords") or packet.values(xmp_name):
            continue  # readers keep the photo's date if the sidecar has none
        values = next(filter(None, (fields.get(name) for fields in blocks)), [])
        if values and not (name == "caption" and is_known_camera_text(values[0])):
            packet.delete(tag_of(xmp_name))
            packet.add(xmp_name, values if kind == "Seq" else values[:1], kind)
    if "xmp:Rating" not in packet:
        packet.add("xmp:Rating", photo.packet.values("xmp:Rating") or photo.exif.get("rating", ()), "")
