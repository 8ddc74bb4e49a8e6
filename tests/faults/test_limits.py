"""Input past each stated limit, through the real commands, with little memory and time to spend on it."""

import gzip
import io
import json
import re
import struct
import tarfile
import zipfile
import zlib
from functools import cache

import openpyxl
import pandas as pd
import pytest
from PIL import Image

from cutline.dataset import Archive
from tests.crawler.site import Reply, article, feed
from tests.crawler.warcs import record
from tests.faults.commands import CC_FILES, CC_NEWS, MONTH
from tests.faults.desk import PHOTOS, caption, configure, photo, publish
from tests.faults.processes import ROUNDS, Caps, run

CAPS = Caps(megabytes=400, cpu_seconds=60)
BOMB_MEBIBYTES = 600
DEEP = 100_000
SECRET = "the-contents-of-a-local-file"
LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
MEBIBYTE = 1 << 20


def deflated(head, filler, mebibytes):
    """A raw deflate stream of `head` and then this much of `filler`, with the CRC and the size of it all."""
    block, packer = filler * (MEBIBYTE // len(filler)), zlib.compressobj(9, wbits=-15)
    start, more = (packer.compress(part) + packer.flush(zlib.Z_FULL_FLUSH) for part in (head, block))
    crc = zlib.crc32(head)
    for _ in range(mebibytes):
        crc = zlib.crc32(block, crc)
    return start + more * mebibytes + packer.flush(), crc, len(head) + len(block) * mebibytes


@cache
def gzip_bomb(head=b"", filler=b" "):
    stream, crc, size = deflated(head, filler, BOMB_MEBIBYTES)
    return gzip.compress(b"")[:10] + stream + struct.pack("<II", crc, size)


@cache
def pixel_bomb():
    """A PNG of 50,000 by 50,000 black pixels, of which the file holds a quarter."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 50_000, 50_000, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", b"\x78\xda" + gzip_bomb(filler=b"\0")[10:-8])
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def endless(head=b"", filler=b"<p>and so on</p>"):
    def answer(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + head)
        while True:  # until the client hangs up
            handler.wfile.write(filler * 10_000)

    return answer


def endless_headers(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
    while True:
        handler.wfile.write(b"X-More: and so on\r\n" * 1000)


def captions(folder):
    with Archive(folder / "workspace") as archive:
        return sorted(archive.photos()["caption"])


def reasons(folder):
    with Archive(folder / "workspace") as archive:
        return dict(archive.db.execute("SELECT item, reason FROM rejections"))


def capped(folder, *arguments):
    ended = run(folder, *arguments, caps=CAPS, check=False)
    assert ended.status in (0, 1) and "memory" not in ended.err.lower(), ended
    assert len(ended.out + ended.err) < 20_000
    return ended


def test_the_caps_stop_what_passes_them(tmp_path):
    """A photo of 500 MiB is within the product's limit, so it is read."""
    with (tmp_path / "large.jpg").open("wb") as file:
        file.truncate(500 * MEBIBYTE)
    with pytest.raises(AssertionError, match=r"(?i)memory"):
        capped(tmp_path, "import", "large.jpg")


def test_articles_and_photos(site, tmp_path):
    configure(tmp_path, publish(site, range(12)))
    packed = {"Content-Encoding": "gzip"}
    refused = {
        "/news/0": (endless(), "too-large"),
        "/news/1": (Reply(gzip_bomb(), headers=packed), "too-large"),
        "/photos/2.jpg": (endless(photo(2), b"\xff"), "too-large"),
        "/photos/3.jpg": (Reply(gzip_bomb(), headers=packed), "too-large"),
        "/photos/4.jpg": (pixel_bomb(), "too-many-pixels"),
        "/news/5": ("<img " + " ".join(f"a{n}=1" for n in range(DEEP)) + ">", "page-too-large"),
    }
    site.routes |= {path: answer for path, (answer, _) in refused.items()}
    site["/news/6"] = endless_headers
    site["/news/7"] = article(("/photos/7.jpg", "A ferry sails. " * 500_000))
    for number, tail in {
        8: "<div>" * DEEP,
        9: '<script type="application/ld+json">' + '{"a":[' * DEEP + "</script>",
        10: "<figure><img src=/x.jpg>" * DEEP,
    }.items():
        site.routes[f"/news/{number}"] += tail
    assert capped(tmp_path, "crawl").status == 0
    assert captions(tmp_path) == sorted(map(caption, range(8, 12)))
    assert reasons(tmp_path).items() >= {site.url(path): why for path, (_, why) in refused.items()}.items()


def test_listings(site, tmp_path):
    """Each hostile listing gives the story that stands before its trouble."""
    (tmp_path / "secret").write_text(SECRET)
    publish(site, range(6))

    def start(number):
        return feed(site.url(f"/news/{number}")).removesuffix("</channel></rss>").encode()

    def with_entities(number, entities, used):
        picture = f'<media:content url="{site.url("/photos/5.jpg")}" medium="image"><media:description>'
        more = f"{picture}A ferry passes {used} at dawn.</media:description></media:content>"
        text = feed((site.url(f"/news/{number}"), more))
        return text.replace("<rss", f"<!DOCTYPE rss [{entities}]><rss")

    listings = {
        "/bomb.xml.gz": gzip_bomb(start(0)),
        "/deep.xml": start(1) + b"<item>" + b"<a>" * DEEP,
        "/laughs.xml": with_entities(2, LAUGHS, "&e10;"),
        "/local.xml": with_entities(3, f'<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">', "&e;"),
        "/remote.xml": with_entities(4, f'<!ENTITY e SYSTEM "{site.url("/entity")}">', "&e;"),
        "/endless.xml": endless(b"<rss><channel>"),
    }
    site.routes |= listings | {"/robots.txt": endless(filler=b"# and so on\n")}
    configure(tmp_path, *map(site.url, listings))
    ended = capped(tmp_path, "crawl")
    found = captions(tmp_path)
    assert set(found) >= set(map(caption, range(5))), ended
    assert not any(SECRET in text or "haha" in text for text in found) and not site.paths("/entity")
    assert f"Failed: {site.url('/endless.xml')}: too-large" in ended.out


@pytest.mark.parametrize("origin", ["file", "cc-news"])
def test_warc_records(site, tmp_path, origin):
    configure(tmp_path)
    publish(site, range(2))
    first, last = (record(site.url(f"/news/{n}"), site.routes[f"/news/{n}"]) for n in range(2))
    size = BOMB_MEBIBYTES * MEBIBYTE
    huge = record(site.url("/huge"), "", warc={"Content-Length": size}).removesuffix(b"\r\n\r\n")
    members = [
        gzip.compress(first),
        gzip.compress(record(site.url("/packed"), gzip_bomb(), {"Content-Encoding": "gzip"})),
        gzip.compress(record(site.url("/headers"), "", {f"X-{n}": "more" for n in range(DEEP)})),
        gzip_bomb(huge),
        gzip.compress(last),
    ]
    (tmp_path / "news.warc.gz").write_bytes(b"".join(members))
    site[f"/{MONTH}/warc.paths.gz"] = gzip.compress(CC_FILES[0].encode())
    site[f"/{CC_FILES[0]}"] = b"".join(members)
    line = "import news.warc.gz --allow 127.0.0.1" if origin == "file" else CC_NEWS.format(site=site.url())
    ended = capped(tmp_path, *line.split())
    assert captions(tmp_path) == [caption(1), caption(0)] and "too-large" in ended.out


@pytest.mark.parametrize("answer", [gzip_bomb, endless])
def test_a_mirrors_list_of_files(site, tmp_path, answer):
    site[f"/{MONTH}/warc.paths.gz"] = answer()
    assert site.origin in capped(tmp_path, *CC_NEWS.format(site=site.url()).split()).error


def with_xmp(number, xmp):
    buffer = io.BytesIO()
    image = Image.open(io.BytesIO(photo(number)))
    image.save(buffer, "WEBP", exif=image.getexif(), xmp=xmp.encode())
    return buffer.getvalue()


def test_files_in_a_folder(stages, tmp_path):
    folder = stages.copy("finished", tmp_path / "folder")
    desk = folder / "desk"
    (desk / "bomb.png").write_bytes(pixel_bomb())
    (desk / "laughs.webp").write_bytes(with_xmp(20, f"<!DOCTYPE x [{LAUGHS}]><x>&e10;</x>"))
    (desk / "deep.webp").write_bytes(with_xmp(21, "<a>" * DEEP + "</a>" * DEEP))
    sidecars = {desk / "0.jpg.xmp": f"<!DOCTYPE x [{LAUGHS}]><x>&e10;</x>", desk / "1.jpg.xmp": "<a>" * DEEP}
    for path, text in sidecars.items():
        path.write_text(text)

    tagged = capped(folder, "annotate", "desk", "--format", "xmp", "--top", 5)
    assert f"{PHOTOS} tagged, 3 not" in tagged.err and "too-many-pixels" in tagged.err
    assert "2 not" in capped(folder, "annotate", "desk", "--undo").out
    assert all(path.read_text() == text for path, text in sidecars.items())
    assert "too-many-pixels" in capped(folder, "search", "ferry", "--folder", "desk", "--encoder", "none").err

    capped(folder, "search", "(a -ferry not " * DEEP, "--encoder", "none")

    with (desk / "vast.jpg").open("wb") as file:
        file.truncate(3 << 30)  # sparse, so it takes no room
    assert f"{PHOTOS + 2} added" in capped(folder, "import", "desk").out
    assert sorted(reasons(folder).values()) == ["file-too-large", "too-many-pixels"]


def test_rows_of_a_manifest(stages, tmp_path):
    folder = stages.copy("nothing", tmp_path / "folder")
    at_the_limit = "(Photo by A, " * 769
    rows = [
        json.dumps({"image": "0.jpg", "caption": "A ferry sails. " * 100_000}),
        '{"image": "1.jpg", "caption": ' + "[" * DEEP,
        json.dumps({"image": "2.jpg", "caption": at_the_limit, "published": "2024-03-01"}),
    ]
    (folder / "desk/rows.jsonl").write_text("\n".join(rows))
    assert "1 added" in capped(folder, "import", "desk/rows.jsonl").out
    assert sorted(reasons(folder).values()) == ["bad-row", "caption-too-long"]

    (folder / "desk/rows.csv").write_text(f'image,caption\n3.jpg,"{"A ferry, " * 50_000}"\n4.jpg,A ferry.\n')
    assert "1 added, 0 already there, 1 rejected" in capped(folder, "import", "desk/rows.csv").out
    capped(folder, "import", "desk/photos.csv")
    assert capped(folder, "build").status == 0


def workbook(member, data=None, bomb=None):
    """A small xlsx file, with one member replaced by `data`, or by a raw stream with its CRC and size."""
    book, plain, packed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["image", "caption"])
    book.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) if name != member else data or bomb[0])
        if bomb:
            stated = new.getinfo(member)
            stated.compress_type, stated.CRC, stated.file_size = zipfile.ZIP_DEFLATED, *bomb[1:]
    return packed.getvalue()


def zip_bomb(member, stated_size=None):
    packed = gzip_bomb()
    crc, size = struct.unpack("<II", packed[-8:])
    return workbook(member, bomb=(packed[10:-8], crc, stated_size or size))


SHEET = "xl/worksheets/sheet1.xml"
REFUSED = {
    "bomb.xlsx": (lambda: zip_bomb(SHEET, 3 << 30), "GiB|cannot read"),
    "understated.xlsx": (lambda: zip_bomb("xl/styles.xml", 1000), "cannot read"),
    "styles.xlsx": (lambda: zip_bomb("xl/styles.xml"), "cannot read"),
    "laughs.xlsx": (lambda: workbook(SHEET, f"<!DOCTYPE x [{LAUGHS}]><x>&e10;</x>"), "cannot read"),
    "deep.xlsx": (lambda: workbook("xl/workbook.xml", "<a>" * DEEP + "</a>" * DEEP), "cannot read"),
    "deep.json": (lambda: b"[" * DEEP, "not valid JSON|no header"),
    "keys.jsonl": (lambda: json.dumps(dict.fromkeys(range(DEEP))).encode(), "different keys"),
    "bomb.csv.gz": (gzip_bomb, "compressed"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_tables_that_are_refused_whole(stages, tmp_path, name):
    make, cause = REFUSED[name]
    folder = stages.copy("built", tmp_path / "folder")
    (folder / name).write_bytes(make())
    assert re.search(cause, capped(folder, "import", name).error)
    assert name in capped(folder, "submit", name, "--name", "guest", "--vocabulary", "named-entity").error


READERS = (
    "submit {} --task retrieval",
    "submit {} --task captioning",
    "score shared {} --vocabulary named-entity",
    "annotate --apply {}",
    "annotate desk --subjects {}",
    "build --vocabulary-from {}",
)
VAST = {"vast.csv": b"id,caption\n", "vast.jsonl": b'{"id": "', "vast.txt": b""}  # then 3 GiB in one line


@pytest.mark.parametrize("name", [*REFUSED, *VAST] if ROUNDS > 1 else ["laughs.xlsx", "vast.txt"])
def test_every_other_reader_of_a_table_or_list_refuses_them(stages, tmp_path, name):
    folder = stages.copy("entered", tmp_path / "folder")
    with (folder / name).open("wb") as file:
        if name in VAST:
            file.write(VAST[name])
            file.truncate(3 << 30)
        else:
            file.write(REFUSED[name][0]())
    for line in READERS:
        assert name in capped(folder, *line.format(name).split()).error, line


def test_a_huge_caption_in_a_submission(stages, tmp_path):
    folder = stages.copy("entered", tmp_path / "folder")
    table = pd.read_csv(folder / "captions.csv", dtype=str).assign(caption="Maria Keller sails. " * 100_000)
    table.to_parquet(folder / "huge.parquet")
    assert capped(folder, "submit", "huge.parquet", "--task", "captioning").status == 0


@pytest.mark.parametrize("size", [DEEP, 3 << 30])
def test_a_deep_or_vast_record_in_a_strangers_export(tmp_path, size):
    (tmp_path / "shared/dev").mkdir(parents=True)
    member = tarfile.TarInfo("0.json")
    member.size = size
    with (tmp_path / "shared/dev/0.tar").open("wb") as file:
        file.write(member.tobuf() + b"[" * DEEP)
        file.truncate(size + MEBIBYTE)
    assert "damaged" in capped(tmp_path, "score", "shared", "scores.csv").error


def test_nested_settings_manifests_and_models(stages, tmp_path):
    folder = stages.copy("finished", tmp_path / "folder")
    (folder / "shared").mkdir()
    for data, cause in ((b"[" * DEEP, "not valid JSON"), (b" " * 21_000_000, "larger than a manifest")):
        (folder / "shared/manifest.json").write_bytes(data)
        assert cause in capped(folder, "hydrate", "shared").error
    (folder / "bomb.cutline").write_bytes(zip_bomb(SHEET, 17 << 30))
    assert "GiB" in capped(folder, "annotate", "desk", "--model", "bomb.cutline").error
    (folder / "workspace/cutline.toml").write_text("sources = " + "[" * DEEP)
    assert "not valid" in capped(folder, "status").error
