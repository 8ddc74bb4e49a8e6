-- The archive, format 1. Times are ISO 8601 text with an offset. Missing text is '', never NULL.

-- One row for each distinct file under archive/photos/.
CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    format TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL
) WITHOUT ROWID;

-- One row for each place where a file was seen. Row numbers only rise, so one of them is a cut-off.
CREATE TABLE sightings (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    identity BLOB NOT NULL UNIQUE,
    sha256 TEXT NOT NULL REFERENCES files,
    source TEXT NOT NULL,
    image_url TEXT NOT NULL,
    page_url TEXT NOT NULL,
    file_name TEXT NOT NULL,
    caption TEXT NOT NULL,
    credit TEXT NOT NULL,
    alt TEXT NOT NULL,
    keywords TEXT NOT NULL,  -- a JSON list
    split TEXT NOT NULL,
    published TEXT,
    published_source TEXT NOT NULL,
    first_seen TEXT NOT NULL
);
CREATE INDEX sightings_by_file ON sightings (sha256);

-- Files that are kept but are not photos, such as an "image unavailable" picture. They are left out of every
-- view whose cut-off is `from_row` or later, so that older releases can still be regenerated.
CREATE TABLE withheld (
    sha256 TEXT PRIMARY KEY,
    reason TEXT NOT NULL,
    from_row INTEGER NOT NULL
) WITHOUT ROWID;

-- What was taken down and may not return.
CREATE TABLE removed (
    kind TEXT NOT NULL,  -- 'sha256' or 'source'
    value TEXT NOT NULL,
    removed_at TEXT NOT NULL,
    PRIMARY KEY (kind, value)
) WITHOUT ROWID;

-- Why a row, a file or a URL was not stored.
CREATE TABLE rejections (
    source TEXT NOT NULL,
    item TEXT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    rejected_at TEXT NOT NULL,
    PRIMARY KEY (source, item)
) WITHOUT ROWID;
