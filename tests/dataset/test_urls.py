from datetime import UTC, datetime, timedelta

import pytest

from cutline.dataset.urls.dates import is_date_doubtful


@pytest.mark.parametrize(
    ("path", "found_in", "is_doubtful"),
    [
        ("/2017/7/12/harbour", "json-ld", True),
        ("/2023/11/harbour", "meta", True),
        ("/2024/02/harbour", "meta", False),
        ("/2024/03/18/next-issue", "feed", False),
        ("/2023/11/05/war-live", "post", False),
        ("/the-flood-of-2013-06-02", "meta", False),
        ("/issues/2019/4/harbour", "meta", False),
        ("/harbour", "htmldate", True),
        ("/2024/03/harbour", "htmldate", False),
    ],
)
def test_an_older_address_or_a_lone_guess_makes_a_date_doubtful(path, found_in, is_doubtful):
    published = datetime(2024, 3, 5, tzinfo=UTC)
    assert is_date_doubtful(f"https://news.example{path}", published, found_in, timedelta(30)) == is_doubtful
