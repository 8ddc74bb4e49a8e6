"""Folders as cameras, photo managers and file servers leave them."""

import io

import pytest
from PIL import Image

from cutline.dataset import Archive, CutlineError, build, export, import_path, open_photo
from cutline.dataset.captions.vocabulary import keyword_vocabulary
from cutline.dataset.metadata.embedded import read_embedded
from tests.dataset.photos import exiftool, heic, jpeg, needs_exiftool, raw_file, xmp
from tests.support import photo_bytes

TEXT = "A tug guides a tanker."
SCENE = Image.open(io.BytesIO(photo_bytes(1)))


def imported(tmp_path, files, **options):
    for name, data in files.items():
        (tmp_path / "desk" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "desk" / name).write_bytes(data)
    report = import_path(tmp_path / "workspace", tmp_path / "desk", **options)
    with Archive(tmp_path / "workspace") as archive:
        return report, archive.photos().set_index("file_name")


def described(text, **others):
    exif = Image.Exif()
    exif.update(
        {270: text.encode(), 271: "Acme", 272: "Snap 5", **{int(k[1:]): v for k, v in others.items()}}
    )
    return jpeg(exif=exif)


def test_heic_and_raw_files_are_imported_and_a_pair_is_one_photo(tmp_path):
    files = {
        "phone.HEIC": heic(SCENE, xmp=xmp(dc_description=[TEXT])),
        "alone.dng": raw_file(SCENE.rotate(180), packet=xmp(dc_description=[TEXT])),
        "pair.JPG": jpeg(2),
        "pair.NEF": raw_file(SCENE, caption=TEXT),
        "other.jpg": jpeg(3),
        "other.dng": raw_file(SCENE, caption="Before the correction."),
        "other.dng.xmp": xmp(dc_description=[TEXT]),
    }
    report, photos = imported(tmp_path, files)
    assert not report.rejected and set(photos["caption"]) == {TEXT}
    formats = {"phone.HEIC": "HEIF", "alone.dng": "RAW", "pair.JPG": "JPEG", "other.jpg": "JPEG"}
    assert photos["format"].to_dict() == formats


def test_an_export_holds_only_files_that_loaders_open(tmp_path):
    files = {"0.heic": heic(SCENE), "1.dng": raw_file(Image.open(io.BytesIO(jpeg(5)))), "2.jpg": jpeg(2)}
    rows = "".join(
        f"{name},sea,{split}\n" for name, split in zip(files, ("train", "dev", "test"), strict=True)
    )
    for name, data in (files | {"m.csv": f"image,keywords,split\n{rows}".encode()}).items():
        (tmp_path / name).write_bytes(data)
    import_path(tmp_path / "workspace", tmp_path / "m.csv")
    export(build(tmp_path / "workspace"), tmp_path / "out", format="csv")
    pngs = sorted((tmp_path / "out").rglob("*.png"), reverse=True)
    for path, name in zip(pngs, ("0.heic", "1.dng"), strict=True):
        assert (
            path.read_bytes().startswith(b"\x89PNG") and (open_photo(path) == open_photo(files[name])).all()
        )


def test_a_sidecar_outranks_the_photo_field_by_field(tmp_path):
    files = {"a.jpg": jpeg(1), "A.XMP": xmp(dc_description=[TEXT]), "a.mov": b""}
    files |= {"b.jpg": jpeg(2, xmp=xmp(dc_description=["Wrong."], dc_subject=["sea"]))}
    files |= {"b.jpg.xmp": xmp(dc_description=[TEXT]), "c.jpg": described(TEXT), "c.xmp": b"<broken"}
    report, photos = imported(tmp_path, files)
    assert list(photos["caption"]) == [TEXT] * 3 and photos.loc["b.jpg", "keywords"] == ["sea"]
    assert "c.xmp" in report.notes[0]
    assert imported(tmp_path, {"b.jpg.xmp": xmp(dc_description=["A ferry."])})[0].corrected == 1


def test_thumbnails_snapshots_and_bins_are_passed_over(tmp_path):
    folders = ["", "#2 desk/", "@eaDir/", "x/#recycle/", "@Recently-Snapshot/", "$Recycle.Bin/", "P.lrdata/"]
    _, photos = imported(tmp_path, {f"{folder}a.jpg": described(TEXT) for folder in folders})
    assert sorted(photos.index) == ["#2 desk/a.jpg", "a.jpg"]


@pytest.mark.parametrize(
    "text", ["hdr", "HELLOMOTO", "oplus_32", "ACME Snap 5 camera", "zq7", "<KENOX S630>"]
)
def test_a_cameras_text_gives_way_to_the_users(text):
    assert read_embedded(described(text)).caption == ""
    assert read_embedded(described(text, t40091=TEXT.encode("utf-16-le"))).caption == TEXT


@pytest.mark.parametrize("text", ["Sunset", "港の船", "Smart car", "Acme strike", "ANA RUIZ"])
def test_a_short_caption_is_still_a_caption(text):
    assert read_embedded(described(text)).caption == text


@needs_exiftool
@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_iptc_that_was_corrected_after_the_xmp_wins(tmp_path, format):
    credit = "Harbour Wire and the Coastal Press Agency"  # longer than IPTC allows
    (path := tmp_path / f"a.{format}").write_bytes(photo_bytes(1, format=format))
    in_step = ["-XMP:Description=Old.", "-Caption-Abstract=Older.", "-IPTCDigest=new"]
    exiftool(path, *in_step, f"-XMP:Credit={credit}", f"-IPTC:Credit={credit[:32]}")
    assert read_embedded(path).caption == "Old."
    exiftool(path, f"-Caption-Abstract={TEXT}")
    assert (read_embedded(path).caption, read_embedded(path).credit) == (TEXT, credit)


@needs_exiftool
def test_iptc_in_an_old_code_page_is_reported_and_settled_by_the_encoding(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(jpeg())
    exiftool(path, "-charset", "iptc=Cyrillic", "-Caption-Abstract=Буксир в порту.")
    report, _ = imported(tmp_path, {"a.jpg": path.read_bytes(), "b.jpg": described("Łódź at night.")})
    assert "--encoding" in report.notes[0] and ": 1," in report.notes[0]
    report, photos = imported(tmp_path, {}, encoding="cp1251")
    assert set(photos["caption"]) == {"Буксир в порту.", "Łódź at night."} and not report.notes
    with pytest.raises(CutlineError, match="not a text encoding"):
        imported(tmp_path, {}, encoding="russian")


def test_keywords_are_split_and_read_from_trees_without_bookkeeping():
    flat = ["darktable", "format", "jpg", "pier ; sea", "Ruiz, Ana", "WPResize", "153839"]
    packet = xmp(dc_subject=flat, lr_hierarchicalSubject=["darktable|format|jpg", "birds|gull"])
    assert read_embedded(jpeg(xmp=packet)).keywords == ("pier", "sea", "Ruiz, Ana", "gull")


def test_bookkeeping_is_not_learned():
    kept = ["2016", "Boeing 747", "f-16", "McDonald", "WPA"]
    words = [*kept, "WPResize", "153839", "darktable|format", "2017-05-31", "EOS1DMkII-234742"]
    assert sorted(keyword_vocabulary([words], [True], 1).terms) == sorted(kept)
    assert keyword_vocabulary([["n01440764"]], [True], 1).terms == ["n01440764"]
