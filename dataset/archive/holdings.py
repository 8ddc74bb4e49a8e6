"""Which photos the archive can show."""

from .store import Archive


def available_hashes(archive: Archive) -> list[str]:
    """The SHA-256 of each stored photo that is not withheld."""
    query = "SELECT sha256 FROM files WHERE sha256 NOT IN (SELECT sha256 FROM withheld)"
    return [sha256 for (sha256,) in archive.db.execute(query)]
