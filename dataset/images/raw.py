"""Camera raw files, read by LibRaw: the JPEG that the camera put inside, or else the sensor's data."""

import io
from contextlib import suppress

from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v1

from ...common.errors import Rejected

MIN_PREVIEW_SIDE = 1024  # the longer one

_SIGNATURES = ((0, b"FUJIFILM"), (0, b"IIRO"), (0, b"IIRS"), (0, b"MMOR"), (0, b"IIU\0"), (4, b"ftypcrx "))
_TIFF_HEADERS = {b"II": b"II*\0", b"MM": b"MM\0*"}
_SENSOR_DATA = (32803, 34892)  # as a TIFF's photometric interpretation
_ORIENTATIONS = {3: 3, 5: 8, 6: 6}  # EXIF's for LibRaw's
_CR3_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")  # the UUID of its box
_CR3_HEAD_BYTES = 1 << 20


def has_raw_signature(head: bytes) -> bool:
    """Whether a file's first 16 bytes are those of a camera maker's own format."""
    is_cr2 = head.startswith(b"II*\0") and head[8:11] == b"CR\2"
    return is_cr2 or any(head.startswith(signature, at) for at, signature in _SIGNATURES)


def may_be_raw(tags: Image.Exif) -> bool:
    """Whether the first picture of a TIFF file is a thumbnail or sensor data, as in NEF, ARW and DNG."""
    return (
        bool(tags.get(Base.NewSubfileType, 0) & 1)
        or tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA
        or Base.DNGVersion in tags
        or (Base.SubIFDs in tags and Base.ImageWidth not in tags)
    )


def open_raw(data: bytes, *, max_pixels: int, pixels: bool = True) -> Image.Image | None:
    """The picture in a raw file with the file's metadata, or None if LibRaw does not know the format.

    Without `pixels`, a file that has no large preview gives a blank, since developing it takes long.
    """
    import rawpy

    errors = rawpy.LibRawError  # pyright: ignore[reportPrivateImportUsage]
    try:
        raw = rawpy.imread(io.BytesIO(data))
    except errors:
        return None
    with raw:
        sizes, image = raw.sizes, None
        if sizes.raw_width * sizes.raw_height > max_pixels:
            raise Image.DecompressionBombError
        with suppress(errors, OSError):
            preview = raw.extract_thumb().data
            is_jpeg = isinstance(preview, bytes)
            image = Image.open(io.BytesIO(preview), formats=["JPEG"]) if is_jpeg else Image.fromarray(preview)
        if image is None or max(image.size) < MIN_PREVIEW_SIDE:
            half = max(sizes.width, sizes.height) >= 2 * MIN_PREVIEW_SIDE
            try:
                image = (
                    Image.fromarray(raw.postprocess(half_size=half, use_camera_wb=True, user_flip=0))
                    if pixels
                    else Image.new("RGB", (1, 1))
                )
            except errors as error:
                raise Rejected("damaged-photo", "LibRaw cannot develop this raw file") from error
    image.format, tags = "RAW", _tags(data)
    if isinstance(xmp := tags.get(Base.XMLPacket) or _cr3_box(data, _CR3_XMP, 8), bytes | str) and xmp:
        image.info["xmp"] = xmp if isinstance(xmp, bytes) else xmp.encode("latin-1")
    tags[Base.Orientation] = _ORIENTATIONS.get(sizes.flip, 1)
    image.getexif = lambda: tags
    image.tag = _first_directory(data)  # pyright: ignore[reportAttributeAccessIssue]
    return image


def _tags(data: bytes) -> Image.Exif:
    """Most raw files are TIFF files, some with another signature. Fujifilm's have EXIF in the preview."""
    tags = Image.Exif()
    with suppress(SyntaxError, OSError, ValueError):
        if header := _TIFF_HEADERS.get(data[:2]):
            tags.load(data if data.startswith(header) else header + data[4:])
        elif main := _cr3_box(data, b"CMT1", 4):
            tags.load(main)
            (exposure := Image.Exif()).load(_cr3_box(data, b"CMT2", 4))
            tags.get_ifd(IFD.Exif).update(exposure)
        elif data.startswith(b"FUJIFILM"):
            start, size = int.from_bytes(data[84:88]), int.from_bytes(data[88:92])
            return Image.open(io.BytesIO(data[start : start + size]), formats=["JPEG"]).getexif()
    return tags


def _first_directory(data: bytes) -> ImageFileDirectory_v1 | None:
    """The first picture's tags as Pillow gives them for a TIFF file."""
    with suppress(SyntaxError, OSError, ValueError):
        directory, file = ImageFileDirectory_v1(data[:8]), io.BytesIO(data)
        file.seek(directory.next)
        directory.load(file)
        return directory


def _cr3_box(data: bytes, name: bytes, name_offset: int) -> bytes:
    """The content of a box near the start of a CR3 file. Its size stands `name_offset` before its name."""
    at = data.find(name, name_offset, _CR3_HEAD_BYTES) if data.startswith(b"ftypcrx ", 4) else -1
    start = at - name_offset
    return data[at + len(name) : start + int.from_bytes(data[start : start + 4])] if at > 0 else b""
