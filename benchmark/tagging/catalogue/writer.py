"""Which files get a photo's keywords, and what each then holds."""

import errno
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ....common.errors import CutlineError, Rejected
from ....common.files import write_atomically
from ....common.text import check_encoding
from ....common.workspace import Workspace, WorkspaceLike
from ....dataset.folders import Listings, suffix_of
from ....dataset.metadata.blocks import Blocks, read_blocks
from ....dataset.metadata.ledger import Ledger, bare_packet, is_bare, is_untouched, put_in, take_out, without
from ....dataset.metadata.sidecars import open_sidecar, owns_short_name, sidecars_of
from ....dataset.metadata.xmp import FLAT, Packet
from . import seeding
from .places import InsideJpeg, Sidecar

_JPEG = ("JPEG", "MPO")


@dataclass
class WriteReport:
    """What became of the photos.

    Attributes
    ----------
    photos : int
        Those whose keywords are now as they were asked to be.
    changed : int
        Files that were written or deleted for that.
    failed : dict of Path to str
        Why each other photo was passed over.
    """

    photos: int = 0
    changed: int = 0
    failed: dict[Path, str] = field(default_factory=dict)
    not_embedded: list[Path] = field(default_factory=list)
    still_embedded: list[Path] = field(default_factory=list)
    not_unicode: list[Path] = field(default_factory=list)

    def notes(self) -> list[str]:
        """What else the user should know."""
        kinds = {
            "Not JPEGs, so given only a sidecar, which Lightroom does not read": self.not_embedded,
            "Holding Cutline's keywords inside them, which --undo --embed takes out": self.still_embedded,
            "Text copied to sidecars as Windows-1252; if wrong, run again with --encoding": self.not_unicode,
        }
        return [f"{text}: {len(paths):,}, such as {paths[0]}" for text, paths in kinds.items() if paths]


@dataclass
class _Target:
    """One packet that gets keywords, without those that Cutline put there before."""

    place: Sidecar
    packet: Packet
    ledger: Ledger
    photo: Blocks
    source: Path | None = None  # the sidecar that a new one starts from, if any
    is_own_source: bool = False


class KeywordWriter:
    """Writes keywords to photos' sidecars. A method that raises `Rejected` has failed for that photo alone.

    Parameters
    ----------
    workspace : str, Path or Workspace
        Its cache remembers how sidecars were laid out, so that `undo` restores them to the byte.
    paths : iterable of str or Path, optional
        The photos or folders to be tagged. `output` mirrors the folder that holds them all.
    short : bool, default=False
        Name a new sidecar `photo.xmp`, and not `photo.jpg.xmp`.
    embed : bool, default=False
        Write where Lightroom reads: inside a JPEG, which alters it, and to `photo.xmp` for a raw file.
    output : str or Path, optional
        Write only in this folder. With `embed`, it gets copies of the JPEGs.
    encoding : str, optional
        Of IPTC and EXIF text that is neither Unicode nor Windows-1252.

    Examples
    --------
    >>> writer = KeywordWriter("workspace")  # doctest: +SKIP
    >>> writer.review(Path("pier.jpg"), accepted=["gull"], declined=["ship"])  # doctest: +SKIP
    """

    def __init__(
        self,
        workspace: WorkspaceLike,
        paths: Iterable[str | os.PathLike[str]] = (),
        *,
        short: bool = False,
        embed: bool = False,
        output: str | os.PathLike[str] | None = None,
        encoding: str | None = None,
    ) -> None:
        check_encoding(encoding)
        self.report = WriteReport()
        self._layouts = Workspace(workspace).cache / "sidecars"
        self._short, self._embed, self._encoding, self._listings = short or embed, embed, encoding, Listings()
        self._output = self._root = None
        if output is not None:
            self._output = _absolute(output)
            folders = (path if os.path.isdir(path) else path.parent for path in map(_absolute, paths))  # noqa: PTH112
            self._root = Path(os.path.commonpath(list(folders) or [Path.cwd()]))
            if self._output.exists() and (not self._output.is_dir() or self._output.samefile(self._root)):
                raise CutlineError(f"--output takes a folder other than the photos', not {output}")

    def suggest(self, photo: Path, words: Sequence[str]) -> None:
        """Put a model's words in place of its earlier ones, but none that the user has deleted."""
        self._write(photo, lambda ledger: ledger.suggest(words))

    def review(self, photo: Path, accepted: Sequence[str], declined: Sequence[str] = ()) -> None:
        """Put the words that the user has accepted in place of all of Cutline's. No model changes them."""
        self._write(photo, lambda ledger: ledger.review(accepted, declined))

    def mark(self, photo: Path, accepted: Sequence[str] = (), declined: Sequence[str] = ()) -> None:
        """Accept some words and decline others, and leave the rest of Cutline's as they are."""
        self._write(photo, lambda ledger: ledger.mark(accepted, declined))

    def ledger(self, photo: Path) -> Ledger:
        """The words that the photo has `suggested`, `accepted` and `declined`. Nothing is written."""
        return self._read(photo)[1]

    def undo(self, photo: Path) -> None:
        """Take out all of Cutline's words, and delete a sidecar that says nothing else of its own."""
        if not os.path.lexists(photo):
            raise Rejected("missing-file")
        changes = {}
        for file in (photo, *self._listings.raw_twins(photo)):
            own, shared = sidecars_of(file, self._listings)
            names = [*own, *shared, *((_long(file), file.with_suffix(".xmp")) if self._output else ())]
            places = [(Sidecar, path) for path in names]
            blocks = self._blocks_or_none(file)
            if blocks and blocks.format in _JPEG and self._embed:
                places.append((InsideJpeg, file))
            elif blocks and blocks.ledger != Ledger():
                self.report.still_embedded.append(file)
            for kind, path in places:
                with _left_alone(path):
                    place = kind(self._mirrored(path), file)
                    ledger = take_out(packet := Packet(place.packet))
                    if ledger != Ledger() and (kind is Sidecar or place.path.exists()):
                        changes[place.path] = place, self._restored(place, packet, ledger)
        self._commit(changes.values())

    def _read(self, photo: Path) -> tuple[list[_Target], Ledger]:
        files = {photo: read_blocks(photo, self._encoding)}
        for twin in self._listings.raw_twins(photo):
            if blocks := self._blocks_or_none(twin):
                files[twin] = blocks
        targets = {each.place.path: each for file in files.items() for each in self._targets(*file)}
        # What the user did in one of a photo's files holds for them all.
        ledgers = [target.ledger for target in targets.values() if target.ledger != Ledger()]
        ledgers = ledgers or [blocks.ledger for blocks in files.values()]
        declined = without((word for ledger in ledgers for word in ledger.declined), ())
        accepted = without((word for ledger in ledgers for word in ledger.accepted), declined)
        suggested = without((word for ledger in ledgers for word in ledger.suggested), accepted + declined)
        return list(targets.values()), Ledger(suggested, accepted, declined)

    def _write(self, photo: Path, change: Callable[[Ledger], None]) -> None:
        (targets, words), changes = self._read(photo), []
        change(words)
        for target in targets:
            with _left_alone(target.place.path):
                is_first = target.ledger == Ledger()
                target.ledger = replace(
                    target.ledger, suggested=words.suggested, accepted=words.accepted, declined=words.declined
                )
                changes.append((target.place, self._tagged(target, photo, is_first)))
        self._commit(changes)

    def _targets(self, file: Path, blocks: Blocks) -> Iterator[_Target]:
        own, shared = sidecars_of(file, self._listings)
        is_inside = self._embed and blocks.format in _JPEG
        if self._embed and not is_inside and (blocks.format != "RAW" or suffix_of(file.name) == ".dng"):
            self.report.not_embedded.append(file)
        places = [(InsideJpeg, file, None)] if is_inside else []
        places += [(Sidecar, path, path if self._output else None) for path in own]
        if not places:
            twins = self._listings.raw_twins(file)
            if self._short and (len(twins) == 1 or owns_short_name(file, self._listings)):
                path = shared[0] if shared else file.with_suffix(".xmp")
            else:
                path = _long(file)
            places = [(Sidecar, path, path if shared == [path] and self._output else None)]
        elif self._embed and blocks.format == "RAW" and owns_short_name(file, self._listings):
            # Lightroom reads no `photo.nef.xmp`.
            has_short = any(path.stem.casefold() == file.stem.casefold() for path in own)
            places += [] if has_short else [(Sidecar, file.with_suffix(".xmp"), None)]
        for kind, path, source in places:
            if kind is Sidecar and not source and shared and path not in shared:
                source = shared[0]
            with _left_alone(path):
                place = kind(self._mirrored(path), file)
                packet = Packet(place.packet)
                yield _Target(place, packet, take_out(packet), blocks, source, source == path)

    def _tagged(self, target: _Target, photo: Path, is_first: bool) -> bytes:
        place, packet, ledger = target.place, target.packet, target.ledger
        if is_bare(packet):
            ledger.earlier = packet.values(FLAT)
        if not place.packet.strip() or is_bare(packet) or is_untouched(packet, ledger):
            packet = self._seed(target, photo)
            ledger.created = [packet.digest()]
        elif is_first and bytes(packet) != place.packet:
            write_atomically(self._layout(place, packet), place.packet)
        before = packet.copy()
        hidden = Blocks("") if ledger.created and not target.source else target.photo
        if put_in(packet, ledger, hidden.packet, hidden.iptc.get("keywords", ())):
            is_same = not is_first and packet.digest() == Packet(place.packet).digest()
            return place.packet if is_same else bytes(packet)  # no file is rewritten for its layout alone
        return place.packet if is_first else self._restored(place, before, ledger)

    def _seed(self, target: _Target, photo: Path) -> Packet:
        earlier = target.ledger.earlier
        if target.source:
            take_out(source := open_sidecar(target.source))
            if not is_bare(source):
                return _with(seeding.from_sidecar(source, target.photo, is_own=target.is_own_source), earlier)
            earlier = [*earlier, *source.values(FLAT)]
        packet = seeding.from_photo(target.photo)
        if not self._encoding and packet.says_any(target.photo.not_unicode):
            self.report.not_unicode.append(photo)
        return _with(packet, earlier)

    def _restored(self, place: Sidecar, packet: Packet, ledger: Ledger) -> bytes:
        if is_untouched(packet, ledger):
            return bytes(bare_packet(ledger.earlier)) if ledger.earlier else b""
        with suppress(OSError, ValueError):
            if bytes(Packet(original := self._layout(place, packet).read_bytes())) == bytes(packet):
                return original
        return bytes(packet)

    def _layout(self, place: Sidecar, packet: Packet) -> Path:
        """Where the bytes are kept that `packet` was parsed from. XML loses the space between attributes."""
        return self._layouts / hashlib.sha256(os.fsencode(place.path) + bytes(packet)).hexdigest()

    def _commit(self, changes: Iterable[tuple[Sidecar, bytes]]) -> None:
        """Nothing is written for a photo until all its files are known to take their change."""
        contents = []
        for place, packet in changes:
            if packet != place.packet:
                with _left_alone(place.path):
                    place.check()
                    contents.append((place, place.content(packet)))
        for place, content in contents:
            with _left_alone(place.path):
                place.write(content)
            self.report.changed += 1
        self.report.photos += 1

    def _blocks_or_none(self, file: Path) -> Blocks | None:
        with suppress(Rejected):
            return read_blocks(file, self._encoding)

    def _mirrored(self, path: Path) -> Path:
        if not (self._output and self._root):
            return path
        return self._output / _absolute(path).relative_to(self._root)


def _with(packet: Packet, keywords: Sequence[str]) -> Packet:
    packet.add(FLAT, without(keywords, packet.values(FLAT)))
    return packet


def _long(file: Path) -> Path:
    return file.with_name(f"{file.name}.xmp")


def _absolute(path: str | os.PathLike[str]) -> Path:
    """Links are not followed, so that a linked photo keeps its place in the folder."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


@contextmanager
def _left_alone(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        code = getattr(error, "errno", None)
        if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise  # the next file would fare no better
        cause = getattr(error, "strerror", None) or error
        hint = "; --output FOLDER writes elsewhere" if code in (errno.EROFS, errno.EACCES) else ""
        raise Rejected("sidecar-left-alone", f"{path.name}: {cause}{hint}") from error
