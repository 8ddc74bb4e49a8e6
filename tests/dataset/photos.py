"""Synthetic photos as cameras, phones and desks save them, and exiftool to write and read their metadata."""

import io
import json
import shutil
import subprocess

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from cutline.dataset.metadata.xmp import NAMESPACES
from tests.support import photo_bytes

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")


def exiftool(path, *arguments):
    command = ["exiftool", "-q", "-m", "-overwrite_original", *arguments, path]
    return subprocess.run(command, check=True, capture_output=True).stdout


def tags(path):
    """By group and name, such as 'XMP-dc:Subject'. A list is one text, with ', ' between its items."""
    return json.loads(exiftool(path, "-json", "-G1", "-sep", ", ", "-validate", "-all"))[0]


def xmp(**properties):
    """A packet, from names such as `dc_subject` and a list for each."""
    spaces = "\n  ".join(
        f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items() if prefix != "cutline"
    )
    body = "".join(
        f"\n <{tag}><rdf:{kind}>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:{kind}></{tag}>"
        for name, items in properties.items()
        for tag, kind in [(name.replace("_", ":"), "Alt" if name == "dc_description" else "Bag")]
    )
    description = f'<rdf:Description rdf:about=""\n  xmp:Rating="4"><!-- mine -->{body}</rdf:Description>'
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {spaces}>{description}</rdf:RDF></x:xmpmeta>'.encode()
    )


def jpeg(seed=0, **options):
    buffer = io.BytesIO()
    Image.open(io.BytesIO(photo_bytes(seed))).save(buffer, "JPEG", **options)
    return buffer.getvalue()


def heic(image, **options):
    buffer = io.BytesIO()
    pillow_heif.from_pillow(image).save(buffer, quality=90, enc_params={"preset": "ultrafast"}, **options)
    return buffer.getvalue()


def raw_file(image, *, preview=None, orientation=1, caption="", packet=b""):
    """A DNG whose sensor saw `image`. Its first picture is a black thumbnail, as in a camera's files."""
    linear = (np.asarray(image) / 255) ** 2.2 * 4095
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    first = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Maker"), (272, "s", 0, "One")]
    first += [(274, "H", 1, orientation), *([(700, "B", len(packet), packet)] if packet else [])]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    buffer, plain = io.BytesIO(), {"metadata": None}
    with tifffile.TiffWriter(buffer) as tiff:
        thumbnail, more = np.zeros((120, 160, 3), np.uint8), 1 + bool(preview)
        tiff.write(thumbnail, subfiletype=1, subifds=more, description=caption, extratags=first, **plain)
        tiff.write(mosaic.astype(np.uint16), photometric="cfa", extratags=sensor, **plain)
        if preview:  # as a row of bytes, which its tags then call a JPEG: tifffile has no codec for it
            tiff.write(np.frombuffer(preview, np.uint8)[None], subfiletype=1, **plain)
    if preview:
        buffer.seek(0)
        with tifffile.TiffFile(buffer) as tiff:
            width, height = Image.open(io.BytesIO(preview)).size
            for tag, value in {256: width, 257: height, 278: height, 259: 7, 262: 6, 277: 3}.items():
                tiff.pages[0].pages[1].tags[tag].overwrite(value)
    return buffer.getvalue()
