"""What the real darktable makes of Cutline's sidecars. `make test-darktable` runs these alone."""

import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.dataset.photos import exiftool, jpeg, needs_exiftool, xmp

pytestmark = [
    needs_exiftool,
    pytest.mark.skipif(not shutil.which("darktable-cli"), reason="darktable is not installed"),
]


def catalogued(photo, sidecars="never"):
    """The tags, the texts and the stars that darktable has for a photo once it has imported it."""
    with tempfile.TemporaryDirectory() as home:
        library = Path(home, "library.db")
        core = ["--configdir", home, "--cachedir", home, "--library", library, "--disable-opencl"]
        command = ["darktable-cli", photo, Path(home, "out.jpg"), "--width", "16", "--core", *core]
        subprocess.run(
            [*command, "--conf", f"write_sidecar_files={sidecars}"], check=True, capture_output=True
        )
        with closing(sqlite3.connect(library)) as db:
            db.execute("ATTACH ? AS data", [f"{home}/data.db"])
            tags = {name for (name,) in db.execute("SELECT name FROM tagged_images JOIN tags ON id = tagid")}
            texts = {text for (text,) in db.execute("SELECT value FROM meta_data")}
            (stars,) = db.execute("SELECT flags & 7 FROM images").fetchone()
    return {tag for tag in tags if not tag.startswith("darktable|")}, texts, stars


def test_a_new_sidecar_hides_nothing_of_the_photo(desk, writer):
    (photo := desk / "a.jpg").write_bytes(jpeg())
    own = ["-XMP:Subject=wedding", "-IPTC:Keywords=bride", "-Caption-Abstract=A wedding.", "-XMP:Rating=4"]
    exiftool(photo, *own, "-XMP:Creator=Ana", "-EXIF:Copyright=Mine")
    assert catalogued(photo) == ({"wedding", "bride"}, {"A wedding.", "Ana", "Mine"}, 4)
    writer().suggest(photo, ["gull"])
    assert catalogued(photo) == ({"wedding", "bride", "Cutline|gull"}, {"A wedding.", "Ana", "Mine"}, 4)


def test_the_words_outlast_darktables_own_writing_and_can_still_be_taken_back(desk, writer):
    (photo := desk / "a.jpg").write_bytes(jpeg())
    (desk / "a.jpg.xmp").write_bytes(xmp(dc_subject=["Oslo"], lr_hierarchicalSubject=["Places|Oslo"]))
    writer().suggest(photo, ["gull"])
    assert catalogued(photo, "on import")[0] == {"Places|Oslo", "Cutline|gull"}
    rewritten = (desk / "a.jpg.xmp").read_bytes()
    assert b"darktable:history" in rewritten and b"cutline:suggested" in rewritten
    writer().undo(photo)
    assert b"utline" not in (desk / "a.jpg.xmp").read_bytes()
    assert catalogued(photo) == ({"Places|Oslo"}, set(), 4)
