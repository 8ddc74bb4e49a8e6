"""The two places where a packet of XMP is kept: a sidecar file, and a segment inside a JPEG."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from ....common.files import write_atomically
from ....dataset.images import jpeg
from ....dataset.importing.intake import read_file
from ....dataset.metadata.sidecars import read_sidecar

_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MAX_PACKET_BYTES = 65_533 - len(_XMP)
_WRAPPER = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>%s<?xpacket end="w"?>'.encode()


class Sidecar:
    """The file `path`, which need not exist. A new one gets the owner of `photo`."""

    def __init__(self, path: Path, photo: Path) -> None:
        self.path, self._photo = Path(os.path.realpath(path)), photo
        self.packet = read_sidecar(self.path)

    def content(self, packet: bytes) -> bytes:
        """The file that holds `packet`. No bytes stand for no file."""
        return packet

    def check(self) -> None:
        if self.path.exists() and not self.path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP):
            raise ValueError("it is read-only")

    def write(self, content: bytes) -> None:
        if not content:
            self.path.unlink(missing_ok=True)
            return
        exists = self.path.exists()
        before = (self.path if exists else self._photo).stat()
        if exists and not _can_replace(before):
            _overwrite(self.path, content)
            return
        write_atomically(self.path, content)
        if hasattr(os, "chown"):
            with suppress(OSError):  # not permitted, or the file system has no owners
                os.chown(self.path, before.st_uid, before.st_gid)


class InsideJpeg(Sidecar):
    """The XMP segment of `path`: the photo itself, or a copy of it that need not exist yet."""

    def __init__(self, path: Path, photo: Path) -> None:
        self.path, self._photo = Path(os.path.realpath(path)), photo
        self._data = data = read_file(self.path if self.path.exists() else photo)
        self._start = self._end = 2
        self.packet, is_leading, self._is_indexed = b"", True, False
        has_index = False
        for kind, start, end in jpeg.segments(data):
            if kind == jpeg.APP1 and data.startswith(_XMP, start + 4):
                self._start, self._end, self._is_indexed = start, end, has_index
                self.packet = data[start + 4 + len(_XMP) : end]
                break
            if kind == jpeg.SCAN:
                break
            has_index |= kind == jpeg.APP2 and data.startswith(b"MPF\0", start + 4)
            if is_leading := is_leading and kind in (jpeg.APP0, jpeg.APP1):  # JFIF and EXIF must stay first
                self._start = self._end = end

    def check(self) -> None:
        super().check()
        if self.path.exists() and not _can_replace(
            self.path.stat()
        ):  # a crash while overwriting would ruin it
            raise ValueError("it is another user's, or has hard links; --output FOLDER writes a copy")

    def content(self, packet: bytes) -> bytes:
        if self._is_indexed:
            raise ValueError("its XMP cannot change size without losing the further pictures in it")
        if not self.packet:
            packet = _WRAPPER % packet
        if len(packet) > _MAX_PACKET_BYTES:
            raise ValueError("its XMP would be too long for a JPEG")
        segment = packet and b"\xff\xe1" + (2 + len(_XMP) + len(packet)).to_bytes(2) + _XMP + packet
        content = self._data[: self._start] + segment + self._data[self._end :]
        is_copy = self.path != Path(os.path.realpath(self._photo))
        return b"" if is_copy and content == read_file(self._photo) else content


def _can_replace(status: os.stat_result) -> bool:
    """Whether a new file could take this one's place, with its owner and group and under all its names."""
    if status.st_nlink > 1:
        return False
    if not hasattr(os, "geteuid") or os.geteuid() == 0:
        return True
    return status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())


def _overwrite(path: Path, content: bytes) -> None:
    """Keep the file's owner and links. It grows first, so that a full disk leaves its content whole."""
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b" " * (len(content) - size))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
