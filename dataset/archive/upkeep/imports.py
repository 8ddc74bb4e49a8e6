"""What the archive remembers of each import: its source's name, and why rows were rejected."""

import hashlib
import itertools
from pathlib import Path

from ....common.files import file_sha256
from ....common.text import as_text
from ..store import Archive


def name_source(archive: Archive, path: Path) -> str:
    """The name that this place or this very file had before, or else an unused 'folder/file' or 'folder'."""
    # Only a hash of the path is kept. What lies inside the workspace keeps its name when that is moved.
    root = archive.workspace.root
    relative = path.relative_to(root) if path.is_relative_to(root) else path
    place = content = hashlib.sha256(bytes(relative)).digest()
    if path.is_file():
        content = bytes.fromhex(file_sha256(path))
    stem = as_text(path.name if path.is_dir() else f"{path.parent.name}/{path.name}".lstrip("/"))
    with archive.transaction():
        known = dict(archive.db.execute("SELECT source, place FROM imports"))
        names = itertools.chain(
            (name for name, hashes in known.items() if hashes.startswith(place)),
            (name for name, hashes in known.items() if hashes.endswith(content)),
            (name for n in itertools.count(1) if (name := f"{stem} ({n})" if n > 1 else stem) not in known),
        )
        source = next(names)
        archive.db.execute("INSERT OR REPLACE INTO imports VALUES (?, ?)", (source, place + content))
    return source


def clear_rejected_rows(archive: Archive, source: str) -> None:
    """Forget why the last import of `source` rejected rows and files. URLs are left to the crawler."""
    archive.db.execute("DELETE FROM rejections WHERE source = ? AND item NOT LIKE 'http%://%'", (source,))


def has_earlier_import(archive: Archive, source: str) -> bool:
    """Whether anything of `source` is stored, or waits to be fetched."""
    waiting = "SELECT 1 FROM urls WHERE source = ?1 AND state = 'waiting'"
    return bool(
        archive.run(
            f"SELECT 1 FROM sightings WHERE source = ?1 UNION ALL {waiting} LIMIT 1", source
        ).fetchone()
    )
