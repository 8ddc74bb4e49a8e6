"""How a WARC file and its records begin. Quick to load, since every import asks `is_warc`."""

import io
import os
import re
from pathlib import Path
from typing import Any, cast

from isal import isal_zlib  # twice as fast as zlib, and inflating is the part that one core must do alone

InflateError = cast("type[Exception]", isal_zlib.error)  # its stub calls it an instance

GZIP = b"\x1f\x8b\x08"
VERSION_LINE = re.compile(rb"WARC/\d\.\d+\r?\n")


def is_warc(path: str | os.PathLike[str]) -> bool:
    """Whether the file, gzipped or not, starts as a WARC file does."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        stream = Member(file) if file.peek().startswith(GZIP) else file
        try:
            return bool(VERSION_LINE.match(stream.readline(16)))
        except InflateError:
            return False


class Member(io.RawIOBase):
    """One gzip member, which is usually one record. At its end, the file stands at the next.

    It never goes back in the file, which may be arriving over the network.
    """

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self._inflater = file, isal_zlib.decompressobj(16 + isal_zlib.MAX_WBITS)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, inflater = b"", self._inflater
        while not data and not inflater.eof:
            packed = self._file.peek()
            data = inflater.decompress(packed, len(buffer))
            if not (packed or data):
                raise InflateError("the file is cut short")
            self._file.read(len(packed) - len(inflater.unused_data or inflater.unconsumed_tail))
        buffer[: len(data)] = data
        return len(data)


def find_member(file: io.BufferedReader, start: int) -> None:
    """Go to where the first gzip member from byte `start` on seems to begin, or else to the end."""
    file.seek(start)
    tail = b""
    while piece := file.peek():
        if (found := (tail + piece).find(GZIP)) >= 0:
            file.seek(found - len(tail), os.SEEK_CUR)
            return
        tail = (tail + file.read(len(piece)))[1 - len(GZIP) :]
