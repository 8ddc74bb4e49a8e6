"""Small synthetic archives. Rows with keywords and no caption are built without spaCy, and so quickly."""

from datetime import UTC, datetime, timedelta

from cutline.dataset.archive import Archive, Sighting
from tests.support import photo_bytes

START = datetime(2024, 3, 1, tzinfo=UTC)


def day(number, hour=12):
    return START + timedelta(days=number, hours=hour)


def row(photo, **fields):
    """A photo (a seed or bytes) and the fields of its sighting."""
    return {"photo": photo, "source": "desk", "keywords": ("sky",), **fields}


def daily_rows(days, each=2, first_seed=0, first_day=0):
    return [
        row(first_seed + n, published=day(first_day + n // each, n % each), keywords=("sky", f"kind {n % 3}"))
        for n in range(days * each)
    ]


def given_rows(source="set.csv", keywords=("sky",), first_seed=0):
    return [
        row(
            n, source=source, file_name=f"{n}.jpg", split="test" if n % 4 == 0 else "train", keywords=keywords
        )
        for n in range(first_seed, first_seed + 16)
    ]


def add(workspace, rows):
    """Put the rows in the workspace's archive, and give each one's file hash."""
    hashes = []
    with Archive(workspace, create=True) as archive, archive.transaction():
        for fields in map(dict, rows):
            photo = fields.pop("photo")
            file = archive.store(photo if isinstance(photo, bytes) else photo_bytes(photo))
            archive.add(file, Sighting(**fields))
            hashes.append(file.sha256)
    return hashes
