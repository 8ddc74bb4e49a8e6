"""Reading a query: what is wanted, what is not, and which days may match."""

import re
from dataclasses import dataclass, field
from datetime import date

from ....common.errors import CutlineError

MAX_CHARACTERS = 5000
MOST_EXCLUDED_WORDS = 3  # after a plain "not"; more make it part of a sentence

DayLike = date | str | None

_TOKEN = re.compile(r'-?["“][^"“”]*["”]|\S+')
_NEGATIONS = ("not", "without")
_LINKS = ("but", "and")
_CHOICES = ("or", "nor")
# After these, "not" belongs to a verb: "a man who is not smiling".
_BEFORE_A_VERBS_NOT = re.compile(
    r"am|is|are|was|were|be|been|do|does|did|has|have|had|will|would|can|could|may|might|must|shall|should|or"
    r"|\w+['’](?:m|re|ve|ll)|(?:it|he|she|that|who|there)['’]s"
)
_DAY = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")


@dataclass
class Query:
    wanted: str = ""
    excluded: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on how it was read


@dataclass(frozen=True)
class Filters:
    first_day: int | None  # as YYYYMMDD
    last_day: int | None
    credit: str | None
    source: str | None

    @classmethod
    def of(cls, since: DayLike, until: DayLike, credit: str | None, source: str | None) -> "Filters":
        first, last = _day_number(since, last=False), _day_number(until, last=True)
        if first and last and first > last:
            raise CutlineError(f"no day is since {since} and until {until}")
        return cls(first, last, credit, source)


def read_query(text: str) -> Query:
    """Split a query into its sentence and its exclusions.

    `-word`, `-2019`, `-"two words"` and `NOT word` always exclude. A plain `not` or `without` does only
    where a few words follow it to the end, and no verb comes before it.
    """
    if len(text) > MAX_CHARACTERS:
        raise CutlineError(f"a query may have {MAX_CHARACTERS:,} characters at most")
    text = text.encode(errors="replace").decode()  # a shell can pass bytes that are no text
    tokens, kept, excluded = _TOKEN.findall(text), [], []
    while tokens:
        token = tokens.pop(0)
        if re.match(r'-["“]|-[^\W\d_]|-\d{4}$', token):
            excluded.append(token[1:])
        elif token == "NOT" and tokens and not text.isupper():
            excluded.append(tokens.pop(0))
        else:
            kept.append(token)
    tail: list[str] = []
    while (start := _last_negation(kept)) is not None:
        tail = _choices(kept[start + 1 :]) + tail
        kept = kept[: start - (start > 0 and kept[start - 1] in _LINKS)]
    excluded = [phrase for each in (*excluded, *tail) if (phrase := each.strip('"“”,;. '))]
    query = Query(" ".join(kept).rstrip(",") if excluded else " ".join(kept), excluded)
    if excluded:
        wanted = f"'{query.wanted}'" if query.wanted else "any photo"
        query.notes.append(f"Read as {wanted}, but not {' or '.join(map(repr, excluded))}.")
    if negation := next((token for token in kept if token.lower() in (*_NEGATIONS, "no")), None):
        query.notes.append(f"'{negation}' is read as part of the sentence. To exclude a word, write -word.")
    return query


def _day_number(day: DayLike, *, last: bool) -> int | None:
    """YYYYMMDD of the first or `last` day of a year, a month or a day."""
    if not day:
        return None
    text = day.isoformat()[:10] if isinstance(day, date) else str(day).strip()
    try:
        if not (match := _DAY.fullmatch(text)):
            raise ValueError
        year, month, number = match.groups()
        date(int(year), int(month or 1), int(number or 1))
    except ValueError:
        raise CutlineError(f"'{text}' is not a date; write 2017, 2017-03 or 2017-03-05") from None
    unstated = 99 if last else 0
    return int(year) * 10_000 + int(month or unstated) * 100 + int(number or unstated)


def _last_negation(tokens: list[str]) -> int | None:
    """The place of a "not" that excludes the rest."""
    start = max((place for place, token in enumerate(tokens) if token in _NEGATIONS), default=None)
    if start is None or (start and _BEFORE_A_VERBS_NOT.fullmatch(tokens[start - 1].lower())):
        return None
    lengths = [len(phrase.split()) for phrase in _choices(tokens[start + 1 :])]
    # A full stop marks a pasted sentence: "Ana Lee, not pictured, spoke."
    is_prose = tokens[-1].endswith(".") or any(token.endswith((",", ")")) for token in tokens[start:-1])
    return start if 0 < min(lengths) <= max(lengths) <= MOST_EXCLUDED_WORDS and not is_prose else None


def _choices(tokens: list[str]) -> list[str]:
    """The things that "a hat or the sea" names: "hat" and "sea"."""
    phrases = re.split(rf" (?:{'|'.join(_CHOICES)}) ", " ".join(tokens))
    return [re.sub(r"^(?:(?:in|at|on|from|of|with|a|an|the|any) )+", "", phrase) for phrase in phrases]
