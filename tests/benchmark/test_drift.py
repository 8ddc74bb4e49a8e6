import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cutline.benchmark import drift
from cutline.benchmark.drifting import equal_periods
from cutline.dataset import CutlineError
from tests.support import cutline


def test_periods_are_equal_and_share_no_day_and_no_story():
    day = np.repeat([0, 1, 2, 3, 4, 5, np.nan], [15, 15, 500, 20, 20, 20, 50])
    story = np.arange(len(day))
    story[[0, 100, 560]] = -1
    photos = pd.DataFrame({"story": story, "published": pd.to_datetime(day, unit="D", utc=True)})
    periods = equal_periods(photos, 3, seed=0)
    assert [len(rows) for rows in periods] == [30] * 3
    assert [set(day[rows]) for rows in periods] == [{0, 1}, {2}, {3, 4, 5}]
    assert not {100, 560} & set(np.concatenate(periods))
    for count, message in ((7, "need as many days"), (6, None)):
        with pytest.raises(CutlineError, match=message or "try fewer"):
            equal_periods(photos[8:], count, seed=0)


def test_each_period_is_scored_on_each_later_one_and_drawn(workspace):
    found = json.loads(cutline(workspace, "drift", "--model", "crm", "--periods", "3", "--json").stdout)
    assert [(cell["train"], cell["test"]) for cell in found["cells"]] == list(combinations(range(3), 2))
    for cell in found["cells"]:
        assert found["matrix"][cell["train"]][cell["test"]] == pytest.approx(cell["map"] - cell["chance"])
        assert cell["lead"] > 0.03 and found["matrix"][cell["test"]][cell["train"]] is None
    assert Path(found["picture"]).read_text().count("<svg") == 1


def test_a_model_that_never_looks_has_no_lead(workspace):
    found = drift(workspace, "frequency", periods=2, picture=workspace / "matrix.PDF")
    assert found.matrix[0][1] == pytest.approx(0, abs=1e-9)
    assert found.picture.read_bytes().startswith(b"%PDF")
