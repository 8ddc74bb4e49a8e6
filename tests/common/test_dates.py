from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.common.dates import OrderOfDates, read_date
from cutline.dataset import CutlineError


def read_column(*texts):
    order = OrderOfDates()
    for text in texts:
        order.observe(text, "here")
    times = [read_date(text, order.settle()) for text in texts]
    return [time and f"{time.astimezone(UTC) if time.tzinfo else time:%F %R}" for time in times]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05",
        "2024/3/5",
        "2024.03.05",
        "20240305",
        "2024:03:05 00:00:00",
        "5 March 2024",
        "March 5th, 2024",
        "05-Mar-24",
        "Tue, 05 Mar 2024 01:00:00 +0100",
        "Mar. 4, 2024 7:00 PM EST",
        "2024-03-05T00:00:00.000Z",
        "Tue Mar 05 2024 01:00:00 GMT+0100 (Central European Time)",
        "5 March 2024 09:00 KST",
        "5. März 2024",
        "2024年3月5日",
        "45356",
        "1709596800",
        "1709596800000",
    ],
)
def test_spellings_of_one_day(text):
    assert read_column(text) == ["2024-03-05 00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "2024",
        "March 2024",
        "March 5",
        "10:30",
        "soon",
        "160918",
        "01022011",
        "2024-02-30",
        "0000:00:00",
        "9" * 400,
        "0001-01-01T00:00+05:00",
    ],
)
def test_what_is_not_a_whole_date(text):
    assert read_date(text) is None


def test_one_clear_date_settles_its_column():
    assert read_column("03/04/2024 14:30", "25/04/2024") == ["2024-04-03 14:30", "2024-04-25 00:00"]
    assert read_column("3/4/24", "4/25/24") == ["2024-03-04 00:00", "2024-04-25 00:00"]
    assert read_column("04.04.2024", "2024-03-05") == ["2024-04-04 00:00", "2024-03-05 00:00"]
    assert read_column("25/04/2024", "04/25/2024") == ["2024-04-25 00:00"] * 2


def test_a_two_digit_year_is_in_the_past():
    assert read_column("12/25/57", "25 Dec 57") == ["1957-12-25 00:00"] * 2


@pytest.mark.parametrize(
    "column",
    [
        ["03/04/2024"],
        ["3-4-24"],
        ["10:30 3/4 2024"],
        ["18/09/16"],
        ["25/04/2024", "04/25/2024", "03/04/2024"],
    ],
)
def test_doubt_is_an_error(column):
    with pytest.raises(CutlineError, match="--date-order"):
        read_column(*column)


@given(
    st.lists(st.dates(date(1990, 1, 1), datetime.now().date()), max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d", "%d %m %Y"]),
)
def test_a_column_is_read_right_or_refused(days, spelling):
    try:
        read = read_column(*(day.strftime(spelling) for day in days))
    except CutlineError:
        return
    assert read == [f"{day} 00:00" for day in days]
