"""Patterns for dates as English captions write them. They find dates and never read their value."""

MONTHS = [
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
SHORT_MONTHS = ["Jan", "Feb", "Mar", "Apr", "Jun", "Jul", "Aug", "Sept", "Sep", "Oct", "Nov", "Dec"]
SHORT_WEEKDAYS = ["Mon", "Tues", "Tue", "Wed", "Thurs", "Thur", "Thu", "Fri", "Sat", "Sun"]


def _any_of(full: list[str], short: list[str]) -> str:
    return rf"\b(?i:(?:{'|'.join(full)})\b|(?:{'|'.join(short)})\b\.?)"


MONTH = _any_of(MONTHS, SHORT_MONTHS)
WEEKDAY = _any_of(WEEKDAYS, SHORT_WEEKDAYS)
DAY = r"\d\d?(?i:st|nd|rd|th)?\b"
YEAR = r"(?:1[89]|20)\d\d\b"
NUMERIC_DATE = r"(?:\d{1,4}[/.-]{1,2}\d\d?[/.-]{1,2}\d{2,4}\b)"
DATE = (
    rf"(?:(?:{WEEKDAY},? )?(?:{MONTH},? ?{DAY}(?:,? ?{YEAR})?|{DAY} {MONTH}(?:,? {YEAR})?"
    rf"|(?:{MONTH},?|(?i:circa)) {YEAR}|{NUMERIC_DATE}))"
)

CALENDAR = frozenset(name.lower() for name in MONTHS + WEEKDAYS)
SHORT_CALENDAR = frozenset(name.lower() for name in SHORT_MONTHS + SHORT_WEEKDAYS)
