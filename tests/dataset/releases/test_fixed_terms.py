import shutil

import pytest

from cutline.common.workspace import Workspace
from cutline.dataset import CutlineError
from cutline.dataset.releases import build, regenerate
from cutline.dataset.releases.assembly.fixed_terms import fixed_terms
from tests.dataset.releases.archives import add, daily_rows, day, row


def test_another_releases_terms_are_kept_in_order_and_outlive_it(tmp_path):
    add(tmp_path, [*daily_rows(6), row(50, published=day(0), keywords=("early",))])
    first = build(tmp_path, "first")
    add(tmp_path, [row(60 + n, published=day(6 + n), keywords=("sky", "late")) for n in range(8)])
    second = build(tmp_path, "second", window=8, vocabulary_from="first")
    assert second.vocabulary("keywords") == first.vocabulary("keywords")
    assert second.labels("keywords", "test").toarray()[0].tolist() == [0, 0, 0, 0, 1]
    shutil.rmtree(first.path)
    assert regenerate(tmp_path, "second", "again").fingerprint == second.fingerprint


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_list_as_editors_save_it(tmp_path, encoding):
    add(tmp_path, [*daily_rows(4), row(50, published=day(3), keywords=("café",))])
    (tmp_path / "terms.txt").write_bytes("Sky \r\n\r\ncafé\r\nsky\r\nsea".encode(encoding))
    release = build(tmp_path, vocabulary_from=tmp_path / "terms.txt")
    assert release.vocabulary("keywords") == ["Sky", "café", "sea"]
    assert release.labels("keywords", "test").sum(axis=0).tolist() == [[2, 1, 0]]
    assert release.manifest.settings["vocabulary_from"] == "terms.txt"
    assert "Terms of the list that no photo has: 1, such as 'sea'." in release.manifest.notes


def test_a_list_as_spreadsheets_save_it(tmp_path):
    (path := tmp_path / "keywords.csv").write_text('sep=,\n# Exported today\nsky,\n"Washington, D.C.",\n,\n')
    assert fixed_terms(Workspace(tmp_path), path.name)["keywords"].terms == ["sky", "Washington, D.C."]
    path.write_text("sky\nsea,checked\n")
    with pytest.raises(CutlineError, match=r"line 2 .* several columns"):
        fixed_terms(Workspace(tmp_path), path.name)


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "no release or file"), ("\n", "no terms"), ("sky\t3", "line 1"), ("sea", "no photo has any")],
)
def test_a_bad_list_names_the_cause(tmp_path, text, message):
    add(tmp_path, daily_rows(4))
    if text:
        (tmp_path / "terms.txt").write_text(text)
    with pytest.raises(CutlineError, match=message):
        build(tmp_path, vocabulary_from="terms.txt")
