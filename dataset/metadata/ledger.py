"""Cutline's keywords in an XMP packet, and its record of them, by which they can be taken out again.

The record lies in the packet, in a namespace that other programs carry along, so it moves with the photo.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...common.text import as_text
from .xmp import DIGIKAM, FLAT, LIGHTROOM, NAMESPACES, SEPARATORS, Packet, tag_of

PARENT = "Cutline"  # the keyword under which photo managers show Cutline's

# The first version of Cutline wrote this, and nothing else, for a photo that had no sidecar.
_BARE_START = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">'
    f'<rdf:Description xmlns:dc="{NAMESPACES["dc"]}" rdf:about=""><dc:subject><rdf:Bag>'
).encode()
_BARE_END = b"</rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>\n"
_BARE = re.compile(re.escape(_BARE_START) + rb"(?:<rdf:li>[^<]*</rdf:li>)+" + re.escape(_BARE_END))


@dataclass
class Ledger:
    """What Cutline has done to one packet. Each list is stored as `cutline:NAME`."""

    suggested: list[str] = field(default_factory=list)  # by a model; the next run replaces them
    accepted: list[str] = field(default_factory=list)  # by the user, in a reviewed table
    declined: list[str] = field(default_factory=list)  # by the user; no model brings them back
    fields: list[str] = field(default_factory=list)  # the lists that the words were put in
    kept: list[str] = field(default_factory=list)  # the user's own keyword that is spelled as `PARENT`
    made: list[str] = field(default_factory=list)  # 'NAME DIGEST' of the lists that Cutline began
    created: list[str] = field(default_factory=list)  # the digest of a packet that Cutline began
    earlier: list[str] = field(default_factory=list)  # the words of the bare sidecar that it replaced

    def suggest(self, words: Iterable[str]) -> None:
        self.suggested = without(words, [*self.accepted, *self.declined])

    def review(self, accepted: Sequence[str], declined: Sequence[str]) -> None:
        """Make `accepted` the only words. All others that the photo had from Cutline count as declined."""
        self.declined = without([*self.declined, *self.suggested, *self.accepted, *declined], accepted)
        self.suggested, self.accepted = [], without(accepted, ())

    def mark(self, accepted: Sequence[str], declined: Sequence[str]) -> None:
        """Accept some words and decline others. The rest stay as they are."""
        self.declined = without([*self.declined, *declined], accepted)
        self.accepted = without([*self.accepted, *accepted], self.declined)
        self.suggest(self.suggested)


def without(words: Iterable[str], others: Iterable[str]) -> list[str]:
    """Each word once, unless it is among `others`. Case does not matter."""
    seen, kept = {"", *(other.casefold() for other in others)}, []
    for word in map(as_text, words):
        if word.casefold() not in seen:
            seen.add(word.casefold())
            kept.append(word)
    return kept


def is_bare(packet: Packet) -> bool:
    """Whether it holds only a model's words, with no record of them, as Cutline 0.1 left a new sidecar."""
    return bool(_BARE.fullmatch(bytes(packet)))


def bare_packet(words: Iterable[str]) -> Packet:
    """The inverse of `is_bare`."""
    packet = Packet(_BARE_START + _BARE_END)
    packet.add(FLAT, words)
    return packet


def take_out(packet: Packet) -> Ledger:
    """Remove Cutline's keywords and record. A word that the user has deleted from any list is declined."""
    ledger = Ledger(**{name: packet.values(f"cutline:{name}") for name in vars(Ledger())})
    if ledger == Ledger():  # but a program may have dropped the record, and kept the keywords
        paths = (path for name in SEPARATORS for path in packet.paths(name))
        ledger.suggested = without((path[1] for path in paths if path[:-1] == [PARENT]), ())
        if not ledger.suggested:
            return ledger
    words = [*ledger.suggested, *ledger.accepted]
    packet.delete_namespace("cutline")
    for name in (FLAT, *SEPARATORS):
        if name in ledger.fields or name in packet:
            listed = {value.casefold() for value in packet.values(name)}
            ledger.declined += [word for word in words if _entry(name, word).casefold() not in listed]
    for name in SEPARATORS:
        packet.discard(name, [_entry(name, word) for word in words])
    # A word that the user has filed under a keyword of their own is theirs now. darktable and Lightroom
    # copy the parent into the flat list.
    filed = [level for name in SEPARATORS for path in packet.paths(name) for level in path]
    packet.discard(FLAT, without([*words, PARENT] if words else [], filed + ledger.kept))
    for name in (FLAT, *SEPARATORS):
        if f"{name} {packet.digest(name)}" in ledger.made:
            packet.delete(tag_of(name))
    ledger.suggested = without(ledger.suggested, ledger.declined)
    ledger.accepted = without(ledger.accepted, ledger.declined)
    ledger.declined, ledger.fields, ledger.kept, ledger.made = without(ledger.declined, ()), [], [], []
    return ledger


def is_untouched(packet: Packet, ledger: Ledger) -> bool:
    """Whether Cutline began this packet, and after `take_out` it says only what it said then."""
    return ledger.created == [packet.digest()]


def put_in(packet: Packet, ledger: Ledger, behind: Packet, iptc_keywords: Sequence[str]) -> bool:
    """Add the ledger's words that the user does not have, and its record. False if there is nothing to add.

    A reader takes the first list that it finds, so a list that is begun here starts with the keywords that
    it would hide: those of the packet's other lists, of the photo's own packet `behind`, and of its IPTC.
    """
    flat = without([*(packet if FLAT in packet else behind).values(FLAT), *iptc_keywords], ())
    filed = next((each for each in (packet, behind) if any(name in each for name in SEPARATORS)), packet)
    paths = [path for name in SEPARATORS for path in filed.paths(name)]
    paths += [[word] for word in without(flat, (level for path in paths for level in path))]
    starts = {FLAT: without([*flat, *(path[-1] for path in paths)], ())}
    # digiKam's list outranks Lightroom's in Immich. Begun here, it would hide what darktable adds later.
    for name in SEPARATORS if DIGIKAM in packet or DIGIKAM in behind else [LIGHTROOM]:
        starts[name] = without((joined(name, path) for path in paths), ())

    users = [*packet.values(FLAT), *(level for path in paths for level in path)]
    ledger.kept = [word for word in without(users, ()) if word.casefold() == PARENT.casefold()]
    ledger.suggested, ledger.accepted = without(ledger.suggested, users), without(ledger.accepted, users)
    words = [*ledger.accepted, *ledger.suggested]
    if not (words or ledger.declined or ledger.earlier):
        return False
    for name, start in starts.items() if words else ():
        if name not in packet:
            packet.add(name, start, "Seq" if name == DIGIKAM else "Bag")
            ledger.made.append(f"{name} {packet.digest(name)}")
        packet.add(name, [_entry(name, word) for word in words], "Seq" if name == DIGIKAM else "Bag")
        ledger.fields.append(name)
    for name, values in vars(ledger).items():
        packet.add(f"cutline:{name}", values, "Seq")
    return True


def _entry(name: str, word: str) -> str:
    return word if name == FLAT else joined(name, [PARENT, word])


def joined(name: str, path: Sequence[str]) -> str:
    """A separator inside a level, as in 'AC/DC', becomes the other list's, which is how Immich shows it."""
    separator, other = ("|", "/") if name == LIGHTROOM else ("/", "|")
    return separator.join(level.replace(separator, other) for level in path)
