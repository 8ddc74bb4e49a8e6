import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.common.tables.spreadsheet import as_cell, from_cell, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1"])
def test_a_formula_is_written_as_text(text):
    file = io.StringIO(newline="")
    write_csv(file, [text, "score"], [[text, -0.5]])
    file.seek(0)
    assert list(csv.reader(file)) == [[f"'{text}", "score"], [f"'{text}", "-0.5"]]


@given(st.text("'=-a \t", max_size=5))
def test_the_guard_can_be_undone(text):
    assert from_cell(as_cell(text)) == text
