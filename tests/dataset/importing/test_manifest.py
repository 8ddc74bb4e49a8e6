import csv
import hashlib
import io
import json
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pytest

from cutline.dataset import Archive, CutlineError, import_path
from tests.support import photo_bytes

HEADER = ["image", "caption", "published", "credit"]
ROWS = [
    ["images/0.jpg", 'Zoë Núñez, left, reads "Harbour Lights"; a crowd listens.', "2024-03-25", "Wire"],
    ["images/1.jpg", "A ferry leaves the pier at 6 €.", "2024-04-02", ""],
    ["images/2 b.jpg", "- Rain falls on the market.", "", "Ana Ruiz"],
]
TEXT = "image,caption\nimages/0.jpg,A pier.\n"


@pytest.fixture
def desk(tmp_path):
    folder = tmp_path / "desk"
    (folder / "images").mkdir(parents=True)
    for seed, row in enumerate(ROWS):
        (folder / row[0]).write_bytes(photo_bytes(seed))
    return folder


def delimited(rows=(HEADER, *ROWS), **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def imported(desk, content, name="manifest.csv", **options):
    (desk / name).write_bytes(content.encode() if isinstance(content, str) else content)
    report = import_path(desk.parent / "workspace", desk / name, **options)
    with Archive(desk.parent / "workspace") as archive:
        return report, archive.photos()


def workbook(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes for the desk"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def dated(row):
    return [*row[:2], datetime.fromisoformat(row[2]) if row[2] else None, row[3] or None]


OBJECTS = [{key: cell for key, cell in zip(HEADER, row, strict=True) if cell} for row in ROWS]
SAVED = {
    "plain.csv": delimited(),
    "bom.csv": delimited().encode("utf-8-sig"),
    "windows.csv": delimited(delimiter=";").encode("cp1252"),
    "unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "mac.csv": delimited(lineterminator="\r"),
    "sep.csv": "sep=;\n" + delimited(delimiter=";"),
    "titled.csv": delimited([["Photo", ""], [], HEADER, [""] * 4, *ROWS[:2], HEADER, ROWS[2], []]),
    "named.csv": delimited([[" File Name", "Description", "Date (UTC)", "BYLINE"], *ROWS]),
    "backslashes.csv": delimited().replace("images/", ".\\images\\"),
    "typed.csv": delimited().replace("2024-03-25", "25/3/2024").replace("2024-04-02", "2/4/2024"),
    "guarded.csv": delimited().replace("- Rain", "'- Rain"),
    "unquoted.tsv": "".join("\t".join(row) + "\n" for row in [HEADER, *ROWS]),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "list.json": json.dumps(OBJECTS, indent=2),
    "table.parquet": pd.DataFrame(map(dated, ROWS), columns=HEADER).to_parquet(),
    "book.xlsx": workbook([["March"], [], HEADER, dated(ROWS[0])], [HEADER, *map(dated, ROWS[1:])]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_photos(desk, name):
    report, photos = imported(desk, SAVED[name], name)
    assert (report.added, report.rejected) == (3, {})
    photos["published"] = photos["published"].dt.strftime("%F").fillna("")
    assert photos[["file_name", "caption", "published", "credit"]].to_numpy().tolist() == ROWS
    assert list(photos["sha256"]) == [hashlib.sha256(photo_bytes(seed)).hexdigest() for seed in range(3)]

    again, photos = imported(desk, delimited())
    assert (again.added, again.already_there, len(photos)) == (0, 3, 3)


def test_bad_rows_are_counted_and_kept_with_their_reason(desk):
    (desk / "page.jpg").write_text("<html>")
    (desk / "short.jpg").write_bytes(photo_bytes(9)[:900])
    report, photos = imported(
        desk,
        "image,caption,split\n"
        "gone.jpg,a,\npage.jpg,b,\nshort.jpg,c,\nimages,d,\n,e,\nimages/0.jpg,,\nimages/0.jpg,f,later\n"
        f"images/0.jpg,one,two,three\nimages/2 b.jpg,{'long ' * 3000},\nimages/1.jpg,Kept.,Validation\n",
    )
    assert photos[["caption", "split"]].to_numpy().tolist() == [["Kept.", "dev"]]
    once = ["missing-file", "damaged-photo", "no-image", "no-caption", "unknown-split", "bad-row"]
    assert report.rejected == dict.fromkeys([*once, "caption-too-long"], 1) | {"not-a-photo": 2}
    with Archive(desk.parent / "workspace") as archive:
        reasons = dict(archive.db.execute("SELECT item, reason FROM rejections"))
    assert len(reasons) == 9 and reasons["line 2 (gone.jpg)"] == "missing-file"
    assert len(list((desk.parent / "workspace/archive/photos").glob("*/*"))) == 1


def test_a_mended_row_is_no_longer_listed_as_rejected(desk):
    imported(desk, TEXT + "late.jpg,Late.\n")
    (desk / "late.jpg").write_bytes(photo_bytes(7))
    report, _ = imported(desk, TEXT + "late.jpg,Late.\n")
    assert (report.added, report.already_there) == (1, 1)
    with Archive(desk.parent / "workspace") as archive:
        assert not archive.db.execute("SELECT * FROM rejections").fetchall()


def test_a_stray_quote_swallows_no_row(desk):
    text = 'image,caption\nimages/0.jpg,"Never closed\nimages/1.jpg,Plain\nimages/2 b.jpg,"Two\nlines"\n'
    assert list(imported(desk, text)[1]["caption"]) == ['"Never closed', "Plain", "Two lines"]


def test_a_broken_json_line_costs_only_itself(desk):
    lines = ['{"image": "images/0.jpg", "caption": "half a pair \\ud83d"}', '{"image": ', "[" * 100_000, "7"]
    report, photos = imported(desk, "\n".join(lines), "a.jsonl")
    assert list(photos["caption"]) == ["half a pair ?"] and report.rejected == {"bad-row": 3}


@pytest.mark.parametrize(
    "cell", ["sea;night sky", "sea, night sky", "sea|night sky|", "['sea', 'night sky']"]
)
def test_keywords_however_they_are_joined(desk, cell):
    _, photos = imported(desk, delimited([["file", "tags"], ["images/0.jpg", cell]]))
    assert photos["keywords"][0] == ["night sky", "sea"]


def test_a_column_called_url_is_of_the_photo_or_of_its_page(desk):
    rows = "images/0.jpg,https://a.example/story,a\nimages/1.jpg,https://me:key@a.example/1.JPG?w=9,b\n"
    report, photos = imported(desk, "file,url,caption\n" + rows + "gone.jpg,https://a.example/2.png,c\n")
    assert list(photos["page_url"]) == ["https://a.example/story", ""]
    assert list(photos["image_url"]) == ["", "https://a.example/1.JPG?w=9"]
    assert report.queued == 1
    report, _ = imported(desk, "url,caption\nhttps://a.example/photo/3,d\nhttps://,e\n")
    assert (report.queued, report.rejected) == (1, {"bad-url": 1})


def test_photos_inside_a_parquet_file(desk):
    table = pd.DataFrame({"image": [{"bytes": photo_bytes(5), "path": None}], "labels": [["sea", "sky"]]})
    _, photos = imported(desk, table.to_parquet(), "hub.parquet")
    assert photos["sha256"][0] == hashlib.sha256(photo_bytes(5)).hexdigest()
    assert photos["keywords"][0] == ["sea", "sky"]


def test_an_unreadable_date_keeps_its_photo(desk):
    report, photos = imported(desk, "image,caption,date\nimages/0.jpg,A pier.,last spring\n")
    assert photos["published"].isna().all() and report.added == 1
    assert "last spring" in report.notes[0]


AMBIGUOUS = "image,caption,date\nimages/0.jpg,A pier.,03/04/2024\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (AMBIGUOUS, {}, "line 2: '03/04/2024' could be 03 April 2024 or 04 March 2024.*--date-order dmy"),
        (AMBIGUOUS, {"date_order": "british"}, "use dmy or mdy"),
        (AMBIGUOUS + "images/1.jpg,A ferry.,25/04/2024\n", {"date_order": "mdy"}, "can only be dmy"),
        ('{\n"photos": []\n}', {}, "JSON object on each line"),
        ("", {}, "is empty"),
        ("image,caption\n", {}, "no rows"),
        ("pic,caption\nimages/0.jpg,A pier.\n", {}, "--column image=NAME.*pic, caption"),
        ("image,legende\nimages/0.jpg,A pier.\n", {}, "--column caption=NAME"),
        (TEXT, {"columns": {"credit": "by"}}, "no column 'by'"),
        (TEXT, {"columns": {"colour": "by"}}, "unknown field 'colour'"),
        ("image,caption\n0.jpg,A pier.\n", {}, "'0.jpg'.*--images"),
        (TEXT.encode() + b"\xff", {"encoding": "utf-8"}, "--encoding"),
        (TEXT, {"encoding": "klingon"}, "not a text encoding"),
        (b"PAR1 cut short", {}, "Parquet"),
        (SAVED["book.xlsx"][:900], {}, "xlsx"),
        (b"\xd0\xcf\x11\xe0", {}, "save it as"),
        (bytes(range(256)) * 9, {}, "manifest.csv"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refused_input_names_the_cause_and_leaves_no_workspace(desk, content, options, message):
    with pytest.raises(CutlineError, match=message):
        imported(desk, content, **options)
    assert not (desk.parent / "workspace").exists()


def test_options_settle_what_the_file_does_not(desk):
    text = "pic;legende;date;set\n0.jpg;Паром у причала;03/04/2024;Ferries\n".encode("cp1251")
    columns = {"image": "Pic", "caption": "legende", "split": ""}
    _, photos = imported(
        desk, text, columns=columns, images=desk / "images", date_order="dmy", encoding="cp1251"
    )
    assert photos["caption"][0] == "Паром у причала"
    assert photos["published"][0] == datetime(2024, 4, 3, tzinfo=UTC)


def test_manifests_of_one_name_are_different_sources_and_no_path_is_stored(tmp_path):
    def source_of(year):
        folder = tmp_path / str(year) / "desk"
        folder.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{year}.jpg").write_bytes(photo_bytes(year))
        rows = f"{tmp_path}/{year}.jpg,a\n{(tmp_path / f'{year}.jpg').as_uri()},a\n{tmp_path}/gone.jpg,b\n"
        (folder / "manifest.csv").write_text("image,caption\n" + rows)
        return import_path(tmp_path / "workspace", folder / "manifest.csv").source

    first, second = "desk/manifest.csv", "desk/manifest.csv (2)"
    assert [source_of(year) for year in (2023, 2024, 2023)] == [first, second, first]
    with Archive(tmp_path / "workspace") as archive:
        assert list(archive.photos()["file_name"]) == ["2023.jpg", "2024.jpg"]
        assert tmp_path.name not in "".join(archive.db.iterdump())


def test_a_given_split_is_not_doubled_after_its_folder_moves(desk):
    text = "image,keywords,split\nimages/0.jpg,sea,train\n"
    imported(desk, text)
    report, photos = imported(desk.rename(desk.with_name("moved")), text)
    assert (report.source, report.added, len(photos)) == ("desk/manifest.csv", 0, 1)


def test_an_interruption_keeps_finished_batches_and_the_next_import_ends_the_job(desk, monkeypatch):
    text = "image,caption\n" + "".join(f"images/0.jpg,Caption {n}\n" for n in range(300))
    add = Archive.add

    def interrupted(archive, file, sighting):
        if sighting.caption == "Caption 200":
            raise KeyboardInterrupt
        return add(archive, file, sighting)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Archive, "add", interrupted)
        imported(desk, text)
    report, photos = imported(desk, text)
    assert 0 < report.already_there <= 200
    assert list(photos["caption"]) == [f"Caption {n}" for n in range(300)]
