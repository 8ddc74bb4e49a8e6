import openpyxl
import pytest

from cutline.benchmark.tagging.keywords.subject_lists import read_subjects
from cutline.benchmark.tagging.keywords.word_kinds import people_in_list
from cutline.common.workspace import Workspace
from cutline.dataset import CutlineError
from cutline.dataset.captions import CaptionSettings

SUBJECTS = ["boat", "label", "café terrace"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# mine\r\n boat \r\n\r\nlabel\r\ncafé  terrace"),
        ("a.txt", "boat, label, café terrace\n"),
        ("a.txt", "boat; label\rcafé terrace;"),
        ("a.md", "Desk list\nSubjects:\n- boat\n• label\n3. café terrace\n```"),
        ("lightroom.txt", "[THINGS]\n\tboat\n\t\t{ship}\n\tlabel\ncafé terrace"),
        ("darktable.txt", "things|boat\nthings|label\nplaces|town|café terrace"),
        ("a.csv", 'Term\n"boat"\nlabel\ncafé terrace\n'),
        ("a.csv", "boat,label,café terrace"),
        ("a.csv", "boat,,\nlabel,,\ncafé terrace,,"),
        ("a.csv", "Our list;;\nid;Subject;note\n1;boat;any size\n2;label;\n;;\n3;café terrace;x"),
        ("a.txt", "id\tkeyword\n1\tboat\n2\tlabel\n3\tcafé terrace"),
    ],
)
def test_a_list_is_read_as_people_save_it(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_subjects(tmp_path / name) == SUBJECTS


def test_a_workbook_is_read_and_a_doubtful_file_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for subject in SUBJECTS:
        book.active.append([None, subject])
    book.save(tmp_path / "a.xlsx")
    assert read_subjects(tmp_path / "a.xlsx") == SUBJECTS
    for name, text, cause in (
        ("a.csv", "1,boat\n2,snow", "several columns"),
        ("a.rtf", r"{\rtf1 x}", "plain"),
    ):
        (tmp_path / name).write_text(text)
        with pytest.raises(CutlineError, match=cause):
            read_subjects(tmp_path / name)


def test_commas_inside_a_subject_stay_and_a_header_alone_is_no_list(tmp_path):
    (tmp_path / "a.txt").write_text("# one, two, three\narts, culture, and media\nRuiz, Ana\nsea, sand, sun,")
    assert read_subjects(tmp_path / "a.txt") == [
        "arts, culture, and media",
        "Ruiz, Ana",
        "sea",
        "sand",
        "sun",
    ]
    (tmp_path / "a.csv").write_text("id,subject,note\n")
    assert read_subjects(tmp_path / "a.csv") == []


def test_people_are_told_from_things_with_no_caption(tmp_path):
    people = ["Ruiz, Ana", "angela merkel", "Kem Sokha", "Trump"]
    things = ["Boat", "bill signing", "Street Scene", "Phnom Penh", "Eiffel Tower"]
    assert (
        people_in_list(Workspace(tmp_path), CaptionSettings(), people + things).tolist()
        == [True] * 4 + [False] * 5
    )
