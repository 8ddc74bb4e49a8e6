from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from cutline.common.errors import CutlineError
from cutline.common.workspace import Workspace
from cutline.workflows import newsroom
from cutline.workflows.daily import daily


def test_once_there_are_releases_a_day_without_one_is_a_failure(tmp_path):
    def run(extra=""):
        settings = f'[crawl]\ndelay = 0\n[bench]\nmodels = ["frequency"]\n{extra}\n'
        (tmp_path / "cutline.toml").write_text(f'{settings}[[sources]]\nurl = "{url}sitemap.xml"\n')
        return list(daily(Workspace(tmp_path)))

    with newsroom.serve(newsroom.synthetic_stories(112)) as url:
        assert run()[1].name == run()[1].name  # repeating the day's run is no failure
        with pytest.raises(CutlineError, match="no release was made today"):
            run("[build]\nwindow = 1")
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        with time_machine.travel(tomorrow), pytest.raises(CutlineError, match="no photo was added"):
            run()
