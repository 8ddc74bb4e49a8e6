"""How a WARC file and its records begin. Quick to load, since every import asks `is_warc`."""

import io
import os
import re
import zlib
from pathlib import Path
from typing import IO, Any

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
        except zlib.error:
            return False


class Member(io.RawIOBase):
    """One gzip member, which is usually one record. At its end, the file stands at the next."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._inflater = file, zlib.decompressobj(16 + zlib.MAX_WBITS)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data and not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(io.DEFAULT_BUFFER_SIZE)
            data = self._inflater.decompress(packed, len(buffer))
            if not (packed or data):
                raise zlib.error("the file is cut short")
            self._file.seek(-len(self._inflater.unused_data), os.SEEK_CUR)
        buffer[: len(data)] = data
        return len(data)
