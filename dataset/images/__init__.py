"""Checking and opening photos: the one place where their bytes are decoded."""

import io
import os
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from PIL import ExifTags, Image, UnidentifiedImageError

from ...common.errors import Rejected
from . import jpeg, raw

if TYPE_CHECKING:
    import numpy as np
    from PIL import ImageCms

PhotoSource = bytes | str | os.PathLike[str]

WEB_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF")
PLAIN_FORMATS = (*WEB_FORMATS, "TIFF", "BMP")  # those that Pillow opens unaided
FORMATS = (*PLAIN_FORMATS, "HEIF", "RAW")
MAX_PIXELS = 160_000_000

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS is our limit
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")  # of broken metadata

# What Pillow's parsers raise for bytes that make no sense.
PARSE_ERRORS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    TypeError,
    IndexError,
    KeyError,
    ArithmeticError,
    struct.error,
)

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class PhotoInfo(NamedTuple):
    """A photo's format, one of `FORMATS`, and its size when upright."""

    format: str
    width: int
    height: int


def inspect_photo(
    data: PhotoSource,
    *,
    formats: tuple[str, ...] = FORMATS,
    max_pixels: int = MAX_PIXELS,
    decode: bool = True,
) -> PhotoInfo:
    """Decode `data` to its end, as cheaply as its format allows. Raises `Rejected` unless it is a photo.

    Without `decode`, only its header is checked.
    """
    with opened(data, formats=formats, max_pixels=max_pixels) as image:
        width, height = image.size
        if decode:
            if image.format != "HEIF":  # whose draft is a thumbnail, which says nothing of the rest
                image.draft("L", (1, 1))
            image.load()
        if orientation(image) >= 5:
            width, height = height, width
        # An MPO is a JPEG with more pictures after it, as many cameras write.
        return PhotoInfo("JPEG" if image.format == "MPO" else image.format or "", width, height)


def open_photo(source: PhotoSource, *, min_side: int | None = None) -> "np.ndarray":
    """A photo as a viewer shows it: upright, with transparency over white. Of an animation, the first frame.

    Parameters
    ----------
    source : bytes, str or path-like
        The file's content or its path. Anything but a whole photo raises `CutlineError`.
    min_side : int, optional
        Let a large photo come smaller, which is much faster, but with no side below this.

    Returns
    -------
    numpy.ndarray of shape (height, width, 3) and dtype uint8
        RGB.

    Examples
    --------
    >>> open_photo("pier.jpg").shape
    (800, 1200, 3)
    """
    import numpy as np

    with opened(source) as image:
        if min_side:
            image.draft(None, (min_side, min_side))
        image.load()
        turn = _UPRIGHT.get(orientation(image))
        image = _rgb(image)
        return np.asarray(image if turn is None else image.transpose(turn))


def likeness(source: PhotoSource) -> bytes:
    """A photo's 8 by 8 mean colours, which another size or encoding keeps. Empty if it cannot be read."""
    with suppress(Rejected):
        image = Image.fromarray(open_photo(source, min_side=128))
        return image.resize((8, 8), Image.Resampling.BOX).tobytes()
    return b""


def look_alike(one: bytes, other: bytes) -> bool:
    """Whether two likenesses are of the same picture."""
    # In press photos, a smaller WebP copy differed by under 3 levels, and two different photos by over 4.
    return bool(one and other) and sum(abs(a - b) for a, b in zip(one, other, strict=True)) <= 4 * len(one)


def orientation(image: Image.Image) -> int:
    """The EXIF turn that a loaded photo needs. `exif_transpose` fails on EXIF that viewers accept."""
    with suppress(*PARSE_ERRORS):
        if (value := image.getexif().get(ExifTags.Base.Orientation)) in _UPRIGHT:
            return value
    return 1


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    elif image.mode == "CMYK" and (transform := _from_inks(image.info.get("icc_profile"))):
        return transform.apply(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Deep grey, scaled. Pillow's own conversion clips at 255, which leaves a 16-bit photo nearly white."""
    import numpy as np

    values = np.nan_to_num(np.asarray(image))
    if image.mode.startswith("I;16"):
        white = 65_535
    else:  # 32 bits do not say what white is: take the least of the usual ranges that holds the values
        white = next((top for top in (1, 255, 65_535) if values.max() <= top), float(values.max()))
    grey = np.rint(values.astype(np.float32).clip(0) * (255 / white)).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return Image.fromarray(grey)


@lru_cache(maxsize=8)
def _from_inks(profile: bytes | None) -> "ImageCms.ImageCmsTransform | None":
    """From CMYK to sRGB by a photo's own profile, without which printing inks come out far too vivid."""
    from PIL import ImageCms

    if profile:
        with suppress(ImageCms.PyCMSError):
            screen, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.BLACKPOINTCOMPENSATION
            return ImageCms.buildTransform(io.BytesIO(profile), screen, "CMYK", "RGB", flags=flags)
    return None


@contextmanager
def opened(
    source: PhotoSource,
    *,
    formats: tuple[str, ...] = FORMATS,
    max_pixels: int = MAX_PIXELS,
    pixels: bool = True,
) -> Iterator[Image.Image]:
    """The photo with only its header read. A failure to decode it, here or in the block, is `Rejected`.

    Without `pixels`, only the metadata of a raw file can be relied on.
    """
    try:
        with (
            io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file,  # noqa: PTH123
            _image(file, formats, max_pixels, pixels) as image,
        ):
            if image.width * image.height > max_pixels:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError as error:
        raise Rejected("too-many-pixels", f"the limit is {max_pixels:,}") from error
    except UnidentifiedImageError as error:
        raise Rejected("not-a-photo", f"not one of {', '.join(formats)}") from error
    except FileNotFoundError as error:
        raise Rejected("missing-file", str(error.filename)) from error
    except PARSE_ERRORS as error:
        raise Rejected("damaged-photo", str(error)) from error


def _image(file: BinaryIO, formats: tuple[str, ...], max_pixels: int, pixels: bool) -> Image.Image:
    """The format is told from the content, since a file in the archive has no suffix."""
    head, known = file.read(16), [name for name in formats if name in PLAIN_FORMATS]
    is_raw = "RAW" in formats and (raw.has_raw_signature(head) or _is_tiff_with_more(file, head))
    if is_raw and (image := raw.open_raw(_whole(file), max_pixels=max_pixels, pixels=pixels)):
        return image
    if "HEIF" in formats and head[4:8] == b"ftyp":
        known.append(_heif_format())
    image = Image.open(file, formats=known)
    if is_raw:
        _pass_thumbnails(image)
    elif image.format == "JPEG":
        image.load_read = _reader_past_the_end(file)  # pyright: ignore[reportAttributeAccessIssue]
    return image


def _whole(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _is_tiff_with_more(file: BinaryIO, head: bytes) -> bool:
    with suppress(*PARSE_ERRORS):
        if head.startswith((b"II*\0", b"MM\0*")):
            file.seek(0)
            (tags := Image.Exif()).load_from_fp(file)
            return raw.may_be_raw(tags)
    return False


def _pass_thumbnails(tiff: Image.Image) -> None:
    """Go to the first picture that is no mere thumbnail, in a TIFF file that LibRaw does not know."""
    try:
        while (
            tiff.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1 and max(tiff.size) < raw.MIN_PREVIEW_SIDE
        ):
            tiff.seek(tiff.tell() + 1)
    except EOFError as error:
        raise Rejected("not-a-photo", "only its thumbnail can be read") from error


@cache
def _heif_format() -> str:
    import pillow_heif

    pillow_heif.register_heif_opener()
    return "HEIF"


def _reader_past_the_end(file: BinaryIO) -> Callable[[int], bytes]:
    """What feeds Pillow's JPEG decoder. It supplies a missing end marker, but only if nothing else is."""
    endings = [jpeg.END]

    def read(size: int) -> bytes:
        return file.read(size) or (endings.pop() if endings and jpeg.has_all_pixels(_whole(file)) else b"")

    return read
