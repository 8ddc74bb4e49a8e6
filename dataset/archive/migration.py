"""Bringing a new or an older database to the schema in `schema.sql`."""

import logging
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from ...common.formats import ARCHIVE

log = logging.getLogger(__name__)


def migrate(db: sqlite3.Connection) -> None:
    """Make what is missing, and make again, with its rows, each table that differs.

    It is one transaction, so a kill or a full disk leaves the old format whole. Foreign keys must be off.
    """
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        wanted = _definitions(model)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA legacy_alter_table = ON")  # or references would follow a table to its passing name
    db.execute("BEGIN IMMEDIATE")
    with db:
        if present := _definitions(db):
            log.info("Upgrading the archive to format %d.", ARCHIVE)
        counter = _newest_row(db) if present else 0
        for (kind, name), sql in present.items():
            if kind != "table" and wanted.get((kind, name), sql) != sql:
                db.execute(f"DROP {kind} {name}")
        for (kind, name), sql in wanted.items():
            if kind == "table" and present.get((kind, name), sql) != sql:
                _rebuild(db, name, sql)
        present = _definitions(db)
        for key, sql in wanted.items():
            if key not in present:
                db.execute(sql)
        db.execute("DELETE FROM sqlite_sequence")
        db.execute("INSERT INTO sqlite_sequence VALUES ('sightings', ?)", (counter,))
        db.execute(f"PRAGMA user_version = {ARCHIVE}")
    db.execute("PRAGMA legacy_alter_table = OFF")


def _definitions(db: sqlite3.Connection) -> dict[tuple[str, str], str]:
    """Each table, index and view, without its comments: a large table is not copied for one of those."""
    query = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"
    return {(kind, name): re.sub(r" *--.*", "", sql) for kind, name, sql in db.execute(query)}


def _newest_row(db: sqlite3.Connection) -> int:
    """Even of a sighting that was taken down since, which a release may have as its cut-off."""
    return db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0]


def _rebuild(db: sqlite3.Connection, table: str, sql: str) -> None:
    columns = ", ".join(name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,)))
    db.execute(f"ALTER TABLE {table} RENAME TO outgoing")
    db.execute(sql)
    db.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM outgoing")
    db.execute("DROP TABLE outgoing")
