"""What publishers say about the use of their photos, and the permissions that the user has from them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..publishers import covering_names, publishing_host
from ..urls import site_of
from .sighting import now_text
from .store import IN_LIST, Archive

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

PERMISSION = "permission"
CONFIGURATION = "cutline.toml"  # the origin of permissions


@dataclass(frozen=True, order=True)
class Signal:
    """One thing that a publisher says, such as a reservation of rights."""

    name: str
    detail: str = ""
    binding: bool = False  # whether it is addressed to Cutline, and forbids it to take photos
    path: str = ""  # if not the whole site: a page, a photo, or a `site_of` for all the photos there

    @property
    def effect(self) -> str:
        """What Cutline does about it, in a few words."""
        if self.binding:
            if self.path and self.path == site_of(self.path):
                return f"refuses the photos on {self.path}"
            return "refuses some pages" if self.path else "refuses the site"
        return "waives refusals" if self.name == PERMISSION else "recorded only"


def record_signals(
    archive: Archive, publisher: str, signals: Iterable[Signal], *, origin: str, seen_at: str = ""
) -> None:
    """Record all that `origin`, such as "robots.txt", says now for a publisher, in place of the last.

    `seen_at` is for a statement from another archive, which yields to a later one here.
    """
    signals = sorted(set(signals))
    last_said, last_seen = last_statement(archive, publisher, origin)
    if signals != last_said and (not seen_at or seen_at >= last_seen):
        with archive.transaction():
            said, when = json.dumps(list(map(vars, signals))), seen_at or now_text()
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


def last_statement(archive: Archive, publisher: str, origin: str) -> tuple[list[Signal], str]:
    """What `origin` says for a publisher, and since when."""
    query = "SELECT said, seen_at FROM signals WHERE publisher = ? AND origin = ? ORDER BY row DESC LIMIT 1"
    said, seen_at = archive.run(query, publisher, origin).fetchone() or ("[]", "")
    return signals_in(said), seen_at


def has_permission(archive: Archive, publisher: str) -> bool:
    """Whether the user has the permission of a publisher, or of a domain above it."""
    query = f"SELECT said, max(row) FROM signals WHERE publisher {IN_LIST} AND origin = ? GROUP BY publisher"
    return any(said != "[]" for said, _ in archive.run(query, set(covering_names(publisher)), CONFIGURATION))


def opt_outs(archive: Archive, cutoff: int | None = None) -> dict[str, list[Signal]]:
    """The binding signals of each publisher that has any, and has not given the user permission."""
    said = signals_at(archive, cutoff)
    permitted = {name for name, signals in said.items() if any(each.name == PERMISSION for each in signals)}
    return {
        publisher: binding
        for publisher, signals in said.items()
        if (binding := [each for each in signals if each.binding])
        and permitted.isdisjoint(covering_names(publisher))
    }


def reserved(archive: Archive, photos: "pd.DataFrame", cutoff: int | None = None) -> "np.ndarray":
    """For each row of `photos`, whether an opt-out covers its `page_url` or its `image_url`.

    Returns an array of shape (n_photos,) and dtype bool.
    """
    import numpy as np

    places = {(name, each.path) for name, said in opt_outs(archive, cutoff).items() for each in said}
    if not places:
        return np.zeros(len(photos), bool)
    rows = photos.reindex(columns=["page_url", "image_url"]).fillna("").to_numpy()
    return np.array([_is_among(places, *row) for row in rows], bool)


def _is_among(places: set[tuple[str, str]], page_url: str, image_url: str) -> bool:
    publisher = publishing_host(page_url, image_url)
    return any((publisher, path) in places for path in covering_paths(page_url, image_url))


def covering_paths(page_url: str, image_url: str) -> tuple[str, ...]:
    """Each `path` with which a signal of its publisher covers a photo."""
    return "", page_url, image_url, site_of(image_url)


def signals_in(said: str) -> list[Signal]:
    """The signals in the column `said`."""
    return [Signal(**signal) for signal in json.loads(said)]
