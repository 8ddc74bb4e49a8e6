import pytest

from cutline.benchmark.arff import read_blobs
from cutline.common.errors import CutlineError

HEADER = """% made up
@relation pond
@attribute Cluster1 {0,1}
@attribute duck {0,1}
@attribute Cluster2 numeric
@attribute 'lily pad' {0,1}
@data
"""
LABELS = '<labels xmlns="urn:labels"><label name="lily pad"/><label name="duck"/></labels>'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pond.xml").write_text(LABELS)
    (tmp_path / "pond-train.arff").write_text(HEADER + "{0 1,1 1}\n{2 3,3 1}\n{}\n")
    (tmp_path / "pond-test.arff").write_text(HEADER + "1,0,2,1\n", encoding="utf-8-sig", newline="\r\n")
    return tmp_path


def test_sparse_and_dense_rows_split_into_blobs_and_words(folder):
    *tables, words = read_blobs(folder)
    assert words == ["duck", "lily pad"]
    assert [table.toarray().tolist() for table in tables] == [
        [[1, 0], [0, 3], [0, 0]],
        [[1, 0], [0, 1], [0, 0]],
        [[1, 2]],
        [[0, 1]],
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("more-train.arff", HEADER, "holds 2"),
        ("pond-test.arff", "a,b\n1,2\n", "not an ARFF file"),
        ("pond-test.arff", HEADER + "{9 1}\n", "not an ARFF file"),
        ("pond-test.arff", HEADER + "1,0,?,1\n", "in every cell"),
        ("pond-test.arff", HEADER, "at least one row"),
        ("pond-test.arff", HEADER.replace("duck", "swan") + "{}\n", "different attributes"),
        ("pond.xml", LABELS.replace("duck", "swan"), "must list some"),
        ("pond.xml", "duck", "not a Mulan label list"),
    ],
)
def test_a_bad_file_is_named(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(CutlineError, match=message):
        read_blobs(folder)


def test_duygulus_tokens(shared):
    data = read_blobs(shared / "corel5k-blobs")
    assert [table.shape for table in data[:4]] == [(4500, 499), (4500, 374), (500, 499), (500, 374)]
