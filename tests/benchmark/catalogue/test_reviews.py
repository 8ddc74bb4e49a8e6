import pytest

from cutline.benchmark import apply_keywords
from cutline.dataset import CutlineError
from cutline.dataset.metadata.xmp import FLAT, Packet
from tests.dataset.photos import jpeg


@pytest.fixture
def apply(tmp_path, desk, writer):
    """Applies a table to a photo that a model has tagged."""
    (desk / "a.jpg").write_bytes(jpeg())
    writer().suggest(desk / "a.jpg", ["gull", "ship"])

    def apply(text):
        (tmp_path / "table").write_text(text, "utf-8")
        return apply_keywords(tmp_path / "workspace", tmp_path / "table")

    return apply


def keywords(desk):
    return Packet((desk / "a.jpg.xmp").read_bytes()).values(FLAT)


@pytest.mark.parametrize(
    "table",
    [
        "path,rank,word,score\ndesk/a.jpg,1,gull,0.5\ndesk/a.jpg,,Zoë,\n",
        "Reviewed\n\nFile name;WORD;Keep (y/n)\ndesk\\A.JPG;gull;x\ndesk/a.jpg;ship;\ndesk/a.jpg;Zoë;X\n",
        "path,word,keep\ndesk/a.jpg,gull,\ndesk/a.jpg,ship,no\ndesk/a.jpg,Zoë,\n",
        "path,word,reject\ndesk/a.jpg,gull,\ndesk/a.jpg,ship,x\ndesk/a.jpg,Zoë,\n",
        'file,keywords\ndesk/a.jpg,"gull, Zoë"\n',
        '{"path": "desk/a.jpg", "words": [{"term": "gull", "score": 1}, {"term": "Zoë"}], "error": ""}\n',
    ],
)
def test_a_reviewed_table_is_written_and_no_model_overrules_it(desk, writer, apply, table):
    assert apply(table).photos == 1
    assert keywords(desk) == ["gull", "Zoë"]
    writer().suggest(desk / "a.jpg", ["ship", "pier"])
    assert keywords(desk) == ["gull", "Zoë", "pier"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("path,score\ndesk/a.jpg,1\n", "needs the columns"),
        ("path,word\n", "no rows"),
        ("path,word\ndesk/a.jpg,\n", "no rows with words"),
        ("path,word,verdict\ndesk/a.jpg,pier,no\n", "marks in column 3"),
        ("path,word\ndesk/a.jpg,pier\n,sea\n", "line 3 names no photo"),
        ("path,word,keep\ndesk/a.jpg,pier,maybe\n", "'maybe'"),
        ("path,word,keep\ndesk/a.jpg,a,yes\ndesk/a.jpg,b,no\ndesk/a.jpg,c,\n", "line 4 is not marked"),
        ("path,word\nlost.jpg,pier\n", "missing-file"),
    ],
)
def test_a_doubtful_table_changes_nothing(desk, apply, table, message):
    with pytest.raises(CutlineError, match=message):
        apply(table)
    assert keywords(desk) == ["gull", "ship"]


def test_a_lost_photo_stops_no_other(desk, apply):
    report = apply("path,word\nlost.jpg,pier\ndesk/a.jpg,\n")
    assert [path.name for path in report.failed] == ["lost.jpg"] and keywords(desk) == []
