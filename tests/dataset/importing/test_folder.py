import io
import struct
from datetime import UTC, datetime

import pandas as pd
import pytest
from PIL import Image

from cutline.dataset import Archive, CutlineError, import_path
from cutline.dataset.metadata.embedded import Embedded, read_embedded
from tests.support import photo_bytes

CAPTION = "Zoë Núñez opens the harbour’s new pier."
TAKEN = datetime(2024, 3, 5, 21, 30, tzinfo=UTC)
XMP = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:Credit="Wire">
  <p:DateCreated>2024-03-05T21:30:00-08:00</p:DateCreated></rdf:Description>
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
  <dc:description><rdf:Alt><rdf:li xml:lang="de">Ein Steg.</rdf:li>
    <rdf:li xml:lang="x-default">{CAPTION}</rdf:li></rdf:Alt></dc:description>
  <dc:subject><rdf:Bag><rdf:li>pier</rdf:li><rdf:li>sea</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def photo(seed=0, format="JPEG", **options):
    buffer = io.BytesIO()
    Image.open(io.BytesIO(photo_bytes(seed))).save(buffer, format, **options)
    return buffer.getvalue()


def with_iptc(jpeg, encoding="utf-8"):
    fields = [(120, CAPTION), (110, "Wire"), (55, "20240305"), (60, "213000-0800"), (25, "pier"), (25, "sea")]
    encoded = [(number, text.encode(encoding)) for number, text in fields]
    records = b"".join(struct.pack(">BBBH", 28, 2, number, len(data)) + data for number, data in encoded)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(block) + 2) + block + jpeg[2:]


def exif(caption=CAPTION):
    tags = Image.Exif()
    tags.update({270: caption.encode(), 315: "Wire", 40094: "pier;sea\0".encode("utf-16-le")})
    tags.get_ifd(0x8769)[36867] = "2024:03:05 21:30:00"
    return tags.tobytes()


CASES = {
    "xmp": photo(xmp=XMP),
    "xmp in WebP": photo(format="WEBP", xmp=XMP),
    "xmp in TIFF": photo(format="TIFF", tiffinfo={700: XMP}),
    "xmp over the others": with_iptc(photo(xmp=XMP, exif=exif("An older caption."))),
    "iptc": with_iptc(photo()),
    "iptc in Windows-1252": with_iptc(photo(), "cp1252"),
    "iptc beside broken blocks": with_iptc(photo(xmp=b"\xff<<", exif=b"Exif\0\0broken")),
    "exif": photo(exif=exif()),
    "exif in PNG": photo(format="PNG", exif=exif()),
}


@pytest.mark.parametrize("case", CASES)
def test_each_block_gives_the_same_fields(case):
    assert read_embedded(CASES[case]) == Embedded(CAPTION, "Wire", ("pier", "sea"), TAKEN, case.split()[0])


@pytest.mark.parametrize("text", ["OLYMPUS DIGITAL CAMERA    ", "SONY DSC", "IMG_0042.JPG", "    "])
def test_a_cameras_own_text_is_no_caption(text):
    assert read_embedded(photo(exif=exif(text))).caption == ""


def test_a_folder_can_be_its_own_workspace_and_imported_twice(tmp_path):
    (tmp_path / "march").mkdir()
    files = {"a.JPG": photo(1, xmp=XMP), "march/b.jpeg": with_iptc(photo(2)), "bare.jpg": photo(3)}
    files |= {"phone.heic": b"....ftypheic", "._a.JPG": b"Finder", "notes.txt": b"To do"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    first, second = import_path(tmp_path, tmp_path), import_path(tmp_path, tmp_path)
    assert (first.added, second.added, second.already_there) == (2, 0, 2)
    assert first.rejected == {"no-caption": 1, "not-a-photo": 1}
    with Archive(tmp_path) as archive:
        assert list(archive.photos()["file_name"]) == ["a.JPG", "march/b.jpeg"]


def test_a_folder_without_captions_points_to_its_manifest(tmp_path):
    (tmp_path / "a.jpg").write_bytes(photo())
    (tmp_path / "list.csv").write_text("image,caption\n")
    with pytest.raises(CutlineError, match=r"no photo with an embedded caption.*list\.csv"):
        import_path(tmp_path / "workspace", tmp_path)
    assert not (tmp_path / "workspace").exists()


def test_real_press_photos_agree_with_their_manifest(shared, tmp_path):
    assert import_path(tmp_path, shared / "press-photos-embedded").added == 26
    manifest = pd.read_csv(shared / "press-photos/manifest.csv", index_col="image").fillna("")
    with Archive(tmp_path) as archive:
        photos = archive.photos()
    expected = manifest.loc["images/" + photos["file_name"]]
    assert list(photos["caption"]) == list(expected["caption"])
    assert list(photos["published"].dt.strftime("%F").fillna("")) == list(expected["published"])
