import sys

import pytest

from cutline.common.code import code_digest

FILES = {
    "mine.py": "import numpy, missing\nfrom tools import scale\n\ndef fit():\n    import late\n",
    "late.py": "raise SystemExit\n",
    "tools/__init__.py": "raise SystemExit\n",
    "tools/scale.py": "from .deep.units import METRE\n",
    "tools/deep/units.py": "import mine\nMETRE = 1\n",
    "tools/unused.py": "",
}


def write(folder, monkeypatch):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    monkeypatch.syspath_prepend(folder)


@pytest.mark.parametrize("edited", FILES)
def test_an_edit_counts_if_the_module_is_imported(tmp_path, monkeypatch, edited):
    write(tmp_path, monkeypatch)
    before = code_digest("mine")
    (tmp_path / edited).write_text(FILES[edited] + "EDITED = True\n")
    assert (code_digest("mine") != before) == ("unused" not in edited)
    assert "tools" not in sys.modules


def test_the_place_plays_no_part(tmp_path, monkeypatch):
    write(tmp_path / "a", monkeypatch)
    before = code_digest("mine")
    write(tmp_path / "b", monkeypatch)
    assert code_digest("mine") == before


@pytest.mark.parametrize(
    ("line", "follows"),
    [
        ("from cutline.models import CRM", False),
        ("from cutline.models import PWDD", True),
        ("from cutline import models", True),
    ],
)
def test_a_lazy_name_leads_to_its_module(tmp_path, monkeypatch, line, follows):
    (tmp_path / "mine.py").write_text(line)
    monkeypatch.syspath_prepend(tmp_path)
    ours = "cutline.common.errors"
    assert (code_digest("mine", ours) == code_digest("mine", ours, "cutline.models.pwdd")) == follows
