"""Checking and opening photos: the one place where their bytes are decoded."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PIL import Image, ImageOps, UnidentifiedImageError

from .errors import Rejected

if TYPE_CHECKING:
    import numpy as np

PhotoSource = bytes | str | os.PathLike[str]

WEB_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF")
FORMATS = (*WEB_FORMATS, "TIFF", "BMP")
MAX_PIXELS = 160_000_000

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS is our limit


@dataclass(frozen=True)
class PhotoInfo:
    format: str
    width: int
    height: int


def inspect_photo(
    data: bytes, *, formats: tuple[str, ...] = FORMATS, max_pixels: int = MAX_PIXELS
) -> PhotoInfo:
    """Decode `data` to its end, as cheaply as its format allows. Raises `Rejected` unless it is a photo."""
    with opened(data, formats=formats, max_pixels=max_pixels) as image:
        info = PhotoInfo(image.format or "", *image.size)
        image.draft(None, (1, 1))
        image.load()
    return info


def open_photo(source: PhotoSource, *, min_side: int | None = None) -> "np.ndarray":
    """A photo as a viewer shows it: uint8 RGB (height, width, 3), upright, with transparency over white.

    With `min_side`, a large photo may come smaller, which is much faster, but with no side below that.
    """
    import numpy as np

    with opened(source) as image:
        if min_side:
            image.draft(None, (min_side, min_side))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I;16"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return np.asarray(image.convert("RGB"))


@contextmanager
def opened(
    source: PhotoSource, *, formats: tuple[str, ...] = FORMATS, max_pixels: int = MAX_PIXELS
) -> Iterator[Image.Image]:
    """The photo with only its header read. A failure to decode it, here or in the block, is `Rejected`."""
    try:
        with Image.open(
            io.BytesIO(source) if isinstance(source, bytes) else source, formats=formats
        ) as image:
            if image.width * image.height > max_pixels:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError as error:
        raise Rejected("too-many-pixels", f"the limit is {max_pixels:,}") from error
    except UnidentifiedImageError as error:
        raise Rejected("not-a-photo", f"not one of {', '.join(formats)}") from error
    except FileNotFoundError as error:
        raise Rejected("missing-file", str(error.filename)) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise Rejected("damaged-photo", str(error)) from error
