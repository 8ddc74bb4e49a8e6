import io
import os

import pytest
from PIL import Image

from cutline.common.errors import Rejected
from cutline.dataset import Archive, import_path, open_photo
from cutline.dataset.metadata.xmp import DIGIKAM, FLAT, LIGHTROOM, Packet
from tests.dataset.photos import exiftool, jpeg, needs_exiftool, raw_file, tags, xmp

# As Cutline 0.1.0 wrote it for a photo that had none.
OLD = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" rdf:about=""><dc:subject><rdf:Bag>'
    b"<rdf:li>sky</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>\n"
)
OWN = xmp(dc_subject=["wedding"], dc_description=["A wedding."])


def put(desk, files):
    for name, data in files.items():
        (desk / name).write_bytes(data)
    return desk / next(iter(files))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def listed(path, name=FLAT):
    return Packet(path.read_bytes()).values(name)


@needs_exiftool
def test_a_new_sidecar_starts_from_all_three_of_the_photos_blocks(desk, writer):
    photo = put(desk, {"a.jpg": jpeg()})
    own = [
        "-XMP:Subject=wedding",
        "-Keywords=Zoë",
        "-Caption-Abstract=A wedding.",
        "-Artist=Ana",
        "-Rating=4",
    ]
    exiftool(photo, *own, "-EXIF:Copyright=Mine", "-XMP-crs:Exposure2012=2", "-XMP:CreateDate=2024:01:01")
    writer().suggest(photo, ["gull", "AC/DC"])
    found = tags(desk / "a.jpg.xmp")
    assert {name.partition(":")[2]: value for name, value in found.items() if name.startswith("XMP-dc")} == {
        "Subject": "wedding, Zoë, gull, AC/DC",
        "Description": "A wedding.",
        "Creator": "Ana",
        "Rights": "Mine",
    }
    assert found["XMP-lr:HierarchicalSubject"] == "wedding, Zoë, Cutline|gull, Cutline|AC/DC"
    assert found["XMP-xmp:Rating"] == 4 and found["ExifTool:Validate"] == "OK"
    assert not found.keys() & {"XMP-crs:Exposure2012", "XMP-xmp:CreateDate", "XMP-digiKam:TagsList"}


def test_each_list_that_a_reader_prefers_gets_the_words(desk, writer):
    photo = put(desk, {"a.jpg": jpeg(), "a.xmp": xmp(dc_subject=["Oslo"], digiKam_TagsList=["Places/Oslo"])})
    writer().suggest(photo, ["oslo", "<b> & c", "AC/DC"])
    assert listed(desk / "a.xmp") == ["Oslo", "<b> & c", "AC/DC"]
    assert listed(desk / "a.xmp", DIGIKAM) == ["Places/Oslo", "Cutline/<b> & c", "Cutline/AC|DC"]
    assert listed(desk / "a.xmp", LIGHTROOM) == ["Places|Oslo", "Cutline|<b> & c", "Cutline|AC/DC"]
    assert all(kept in (desk / "a.xmp").read_text() for kept in ('xmp:Rating="4"', "<!-- mine -->"))


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({"a.jpg": jpeg(xmp=OWN)}, ["a.jpg.xmp"]),
        ({"a.jpg": jpeg(), "a.xmp": OWN, "a.mov": b"", "a.AAE": b""}, ["a.xmp"]),
        ({"a.jpg": jpeg(), "a.XMP": OWN, "a.jpg.xmp": b"\xef\xbb\xbf" + OWN}, ["a.XMP", "a.jpg.xmp"]),
        ({"a.jpg": jpeg(), "a.xmp": OWN.decode().encode("utf-16")}, ["a.xmp"]),
        ({"a.jpg": jpeg(), "a.xmp": OWN, "a.png": b""}, ["a.jpg.xmp"]),
        (
            {"a.jpg": jpeg(), "a.xmp": OWN, "a.dng": raw_file(Image.new("RGB", (64, 64)))},
            ["a.jpg.xmp", "a.xmp"],
        ),
        (
            {"a.jpg": jpeg(), "a.xmp": xmp(dc_subject=["wedding", "cutline"], lr_hierarchicalSubject=[])},
            ["a.xmp"],
        ),
        ({"a.jpg": jpeg(xmp=OWN), "a.jpg.xmp": OLD}, ["a.jpg.xmp"]),
    ],
)
def test_a_second_run_replaces_the_words_and_undo_restores_every_byte(desk, writer, files, written):
    photo = put(desk, files)
    writer().suggest(photo, ["gull", "ship"])
    writer().suggest(photo, ["ship", "pier"])
    assert sorted(name for name, data in contents(desk).items() if data != files.get(name)) == written
    for name in written:
        assert set(listed(desk / name)) - {"sky", "cutline"} == {"wedding", "ship", "pier"}
    (again := writer()).suggest(photo, ["ship", "pier"])
    assert again.report.changed == 0
    writer().undo(photo)
    assert contents(desk) == files


def test_an_old_sidecar_keeps_its_words_and_hides_nothing_any_more(desk, writer):
    writer().suggest(put(desk, {"a.jpg": jpeg(xmp=OWN), "a.jpg.xmp": OLD}), ["gull"])
    assert listed(desk / "a.jpg.xmp") == ["wedding", "sky", "gull"]
    assert listed(desk / "a.jpg.xmp", "dc:description") == ["A wedding."]


@needs_exiftool
@pytest.mark.parametrize(
    "deletion", ["-Subject-=gull", "-HierarchicalSubject-=Cutline|gull", "-TagsList=Cutline/ship"]
)
def test_a_deleted_word_stays_deleted_and_undo_keeps_the_users_edits(desk, writer, deletion):
    photo, sidecar = put(desk, {"a.jpg": jpeg(xmp=OWN)}), desk / "a.jpg.xmp"
    writer().suggest(photo, ["gull", "ship"])
    exiftool(sidecar, deletion, "-Rating=2")
    for _ in range(2):
        writer().suggest(photo, ["gull", "ship"])
        assert listed(sidecar) == ["wedding", "ship"] and "Cutline|gull" not in listed(sidecar, LIGHTROOM)
    writer().undo(photo)
    assert listed(sidecar) == ["wedding"] and listed(sidecar, "xmp:Rating") == ["2"]
    assert b"utline" not in sidecar.read_bytes()


@needs_exiftool
def test_a_word_that_the_user_files_elsewhere_becomes_theirs(desk, writer):
    photo, sidecar = put(desk, {"a.jpg": jpeg()}), desk / "a.jpg.xmp"
    writer().suggest(photo, ["gull", "ship"])
    exiftool(
        sidecar, "-HierarchicalSubject-=Cutline|gull", "-HierarchicalSubject+=birds|gull", "-Subject+=Cutline"
    )
    writer().undo(photo)
    assert (listed(sidecar), listed(sidecar, LIGHTROOM)) == (["gull"], ["birds|gull"])


def test_an_import_learns_only_the_words_that_the_user_accepted(tmp_path, desk, writer):
    files = {f"{name}.jpg": jpeg(seed, xmp=OWN) for seed, name in enumerate("abcd")}
    put(desk, files | {"d.jpg.xmp": OLD})
    writer().suggest(desk / "a.jpg", ["gull"])
    writer().review(desk / "b.jpg", ["ship"])
    writer().suggest(desk / "b.jpg", ["gull"])
    writer(embed=True).suggest(desk / "c.jpg", ["gull"])
    (desk / "a.jpg").write_bytes(jpeg(0, xmp=xmp(dc_subject=["baptism"])))  # corrected after it was tagged
    import_path(tmp_path / "workspace", desk)
    with Archive(tmp_path / "workspace") as archive:
        assert list(archive.photos()["keywords"]) == [
            ["baptism"],
            ["ship", "wedding"],
            ["wedding"],
            ["wedding"],
        ]


@pytest.mark.parametrize(
    "bad", [b"<broken", b"<html/>", xmp().replace(b"<!-- mine -->", b"<dc:subject>a</dc:subject>")]
)
def test_no_file_of_a_photo_changes_if_one_cannot(desk, writer, bad):
    photo = put(desk, files := {"a.jpg": jpeg(), "a.jpg.xmp": OWN, "a.xmp": bad})
    with pytest.raises(Rejected, match=r"a\.xmp"):
        writer().suggest(photo, ["sky"])
    assert contents(desk) == files


def test_a_photo_without_words_gets_no_sidecar(desk, writer):
    writer().suggest(put(desk, {"a.jpg": jpeg(xmp=OWN)}), ["wedding"])
    assert list(contents(desk)) == ["a.jpg"]


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give a file away")
def test_a_sidecar_keeps_its_owner_mode_and_links(desk, writer):
    put(desk, {"a.jpg": jpeg(), "a.xmp": OWN, "b.jpg": jpeg(), "c.jpg": jpeg(), "c.xmp": OWN})
    (desk / "a.xmp").chmod(0o660)
    os.link(desk / "c.xmp", desk / "linked")
    for name in ("a.xmp", "b.jpg"):
        os.chown(desk / name, 1234, 567)
    for name in "abc":
        writer().suggest(desk / f"{name}.jpg", ["gull"])
    for status in ((desk / "a.xmp").stat(), (desk / "b.jpg.xmp").stat()):
        assert (status.st_uid, status.st_gid) == (1234, 567)
    assert (desk / "a.xmp").stat().st_mode & 0o777 == 0o660 and "gull" in listed(desk / "linked")


@pytest.mark.parametrize("embed", [False, True])
def test_an_output_folder_mirrors_the_share_and_leaves_it_alone(tmp_path, desk, writer, embed):
    (desk / "may").mkdir()
    put(desk, files := {"may/a.jpg": jpeg(xmp=OWN), "b.jpg": jpeg(), "b.xmp": OWN})
    (desk / "b.xmp").chmod(0o444)
    options = {"output": tmp_path / "out", "embed": embed}
    for name in ("may/a.jpg", "b.jpg") * 2:
        writer(**options).suggest(desk / name, ["gull"])
    assert set(contents(tmp_path / "out")) == {
        "b.xmp",
        *(("may/a.jpg", "b.jpg") if embed else ["may/a.jpg.xmp"]),
    }
    assert listed(tmp_path / "out/b.xmp") == ["wedding", "gull"]
    for name in ("may/a.jpg", "b.jpg"):
        writer(**options).undo(desk / name)
    assert contents(desk) == files and not contents(tmp_path / "out")


@needs_exiftool
@pytest.mark.parametrize("keyword", ["-XMP:Subject=wedding", "-IPTC:Keywords=wedding"])
def test_embedding_changes_only_the_xmp_and_is_undone_only_when_asked(desk, writer, keyword):
    photo = put(desk, {"a.jpg": jpeg()})
    exiftool(photo, keyword, "-Artist=Ana")
    before, warnings = photo.read_bytes(), tags(photo)["ExifTool:Validate"]
    for words in (["ship"], ["gull"]):
        writer(embed=True).suggest(photo, words)
    found = tags(photo)
    assert found["XMP-dc:Subject"] == "wedding, gull" and found["IFD0:Artist"] == "Ana"
    assert (
        found["XMP-lr:HierarchicalSubject"] == "wedding, Cutline|gull"
        and found["ExifTool:Validate"] == warnings
    )
    assert (open_photo(photo) == open_photo(before)).all()
    (unasked := writer()).undo(photo)
    assert unasked.report.changed == 0 and "--undo --embed" in unasked.report.notes()[0]
    writer(embed=True).undo(photo)
    assert contents(desk) == {"a.jpg": before}


def test_embedding_keeps_the_further_pictures_of_an_mpo(desk, writer):
    first, second = (Image.open(io.BytesIO(jpeg(seed))) for seed in (1, 2))
    first.save(photo := desk / "a.jpg", "MPO", save_all=True, append_images=[second])
    with Image.open(photo) as before:
        before.seek(1)
        pixels = before.tobytes()
    writer(embed=True).suggest(photo, ["gull"])
    with Image.open(photo) as after:
        assert b"gull" in after.info["xmp"]
        after.seek(1)
        assert after.tobytes() == pixels


def test_short_names_never_mix_two_photos(desk, writer):
    put(desk, {"a.jpg": jpeg(1), "a.jpeg": jpeg(2), "b.jpg": jpeg(3)})
    short = writer(short=True)
    for photo in sorted(desk.iterdir()):
        short.suggest(photo, ["gull"])
    assert {path.name for path in desk.glob("*.xmp")} == {"a.jpg.xmp", "a.jpeg.xmp", "b.xmp"}


def test_embedding_gives_a_raw_file_the_sidecar_that_lightroom_reads(desk, writer):
    photo = put(desk, {"a.nef": raw_file(Image.new("RGB", (64, 64))), "a.nef.xmp": OWN})
    writer(embed=True).suggest(photo, ["gull"])
    assert listed(desk / "a.xmp") == ["gull"] and listed(desk / "a.nef.xmp") == ["wedding", "gull"]


def test_a_photo_is_never_overwritten_in_place(desk, writer):
    os.link(photo := put(desk, {"a.jpg": jpeg()}), desk / "b.jpg")
    with pytest.raises(Rejected, match="hard links"):
        writer(embed=True).suggest(photo, ["gull"])
    assert photo.read_bytes() == jpeg()


def test_single_words_are_accepted_and_declined_and_a_run_with_no_words_leaves_only_those(desk, writer):
    photo = put(desk, {"a.jpg": jpeg(), "b.jpg": jpeg()})
    for each in (photo, desk / "b.jpg"):
        writer().suggest(each, ["gull", "ship", "pier"])
    writer().mark(photo, accepted=["pier", "fog"], declined=["ship"])
    words = writer().ledger(photo)
    assert (words.suggested, words.accepted, words.declined) == (["gull"], ["pier", "fog"], ["ship"])
    for each in (photo, desk / "b.jpg"):
        writer().suggest(each, [])
    assert listed(desk / "a.jpg.xmp") == ["pier", "fog"]
    assert not (desk / "b.jpg.xmp").exists()
