"""What publishers say about the use of their photos, and the permissions that the user has from them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from .sighting import now_text
from .store import Archive

PERMISSION = "permission"


@dataclass(frozen=True, order=True)
class Signal:
    """One thing that a publisher says, such as a reservation of rights."""

    name: str
    detail: str = ""
    binding: bool = False  # whether it is addressed to Cutline, and forbids it to take photos
    path: str = ""  # what it applies to, if not the whole site


def record_signals(
    archive: Archive, publisher: str, signals: Iterable[Signal], *, origin: str, seen_at: str = ""
) -> None:
    """Record all that `origin`, such as "robots.txt", says now for a publisher, in place of the last.

    `seen_at` is for a statement from another archive, which yields to a later one here.
    """
    said = json.dumps([vars(signal) for signal in sorted(set(signals))])
    query = "SELECT said, seen_at FROM signals WHERE publisher = ? AND origin = ? ORDER BY row DESC LIMIT 1"
    last_said, last_seen = archive.run(query, publisher, origin).fetchone() or ("[]", "")
    if said != last_said and (not seen_at or seen_at >= last_seen):
        with archive.transaction():
            when = seen_at or now_text()
            archive.insert(
                "signals", row=archive.next_row(), publisher=publisher, origin=origin, said=said, seen_at=when
            )


def signals_at(archive: Archive, cutoff: int | None = None) -> dict[str, list[Signal]]:
    """The signals of each publisher that has any, as they stood at `cutoff` or stand now."""
    found: dict[str, set[Signal]] = {}
    query = "SELECT publisher, said, max(row) FROM signals WHERE row <= ? GROUP BY publisher, origin"
    for publisher, said, _ in archive.run(query, archive.cutoff() if cutoff is None else cutoff):
        found.setdefault(publisher, set()).update(signals_in(said))
    return {publisher: sorted(signals) for publisher, signals in found.items() if signals}


def opted_out(archive: Archive, cutoff: int | None = None) -> set[str]:
    """The publishers that reserve their whole site, and have not given the user permission."""
    return {
        publisher
        for publisher, signals in signals_at(archive, cutoff).items()
        if any(signal.binding and not signal.path for signal in signals)
        and not any(signal.name == PERMISSION for signal in signals)
    }


def signals_in(said: str) -> list[Signal]:
    """The signals in the column `said`."""
    return [Signal(**signal) for signal in json.loads(said)]
