-- The archive, format 2. Times are ISO 8601 text with an offset. Missing text is '', never NULL.
--
-- Sightings, articles and signals take their `row` from one counter, which only rises, so that one number is a
-- cut-off for all of them. An older archive is brought to this schema by copying the columns that it has: give a
-- new column a default.

-- One row for each distinct file under archive/photos/.
CREATE TABLE files (
    sha256 TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    format TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    captured TEXT  -- when the file says that it was taken; NULL until a build asks
) WITHOUT ROWID;

-- One row for each place where a file was seen.
CREATE TABLE sightings (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    identity BLOB NOT NULL,  -- a hash of the file and of what was said about it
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
    first_seen TEXT NOT NULL,
    publisher TEXT NOT NULL DEFAULT '',  -- as a manifest names it; else the page's host stands for it
    headline TEXT NOT NULL DEFAULT '',  -- as a manifest gives it; else the article's holds
    superseded_at INTEGER,  -- the cut-off from which a later statement replaces this one
    superseded_time TEXT
);
CREATE UNIQUE INDEX sightings_current ON sightings (identity) WHERE superseded_at IS NULL;
CREATE INDEX sightings_superseded ON sightings (identity) WHERE superseded_at IS NOT NULL;
CREATE INDEX sightings_by_page ON sightings (page_url, image_url);
CREATE INDEX sightings_by_file ON sightings (sha256);
CREATE INDEX sightings_by_source ON sightings (source, first_seen, sha256, superseded_at);

CREATE VIEW current_sightings AS
    SELECT * FROM sightings WHERE superseded_at IS NULL AND sha256 NOT IN (SELECT sha256 FROM withheld);

-- One row for each version of an article that a source gave.
CREATE TABLE articles (
    row INTEGER PRIMARY KEY,
    url TEXT NOT NULL,  -- the `page_url` of its sightings
    source TEXT NOT NULL,
    headline TEXT NOT NULL,
    language TEXT NOT NULL,
    canonical_url TEXT NOT NULL,
    fetched_at TEXT NOT NULL,
    page TEXT NOT NULL,  -- the hash of its row in `pages`, if the response is kept
    final_url TEXT NOT NULL,  -- of the response, if it was redirected
    headers TEXT NOT NULL,  -- a JSON list of pairs
    listed TEXT NOT NULL,  -- what feeds and sitemaps said of it, as the crawler writes that
    text TEXT NOT NULL  -- from a manifest
);
CREATE INDEX articles_by_url ON articles (url, row);

-- The body of each stored response.
CREATE TABLE pages (
    sha256 TEXT NOT NULL UNIQUE,  -- of the body as it came
    body BLOB NOT NULL  -- one Zstandard frame
);

-- What a publisher says about the use of its photos. The newest row for a publisher and an origin holds.
CREATE TABLE signals (
    row INTEGER PRIMARY KEY,
    publisher TEXT NOT NULL,
    origin TEXT NOT NULL,  -- where it is said, such as 'robots.txt'
    said TEXT NOT NULL,  -- a JSON list, which is empty once nothing is said there any more
    seen_at TEXT NOT NULL
);
CREATE INDEX signals_by_publisher ON signals (publisher, origin, row);

-- The sites whose pages each source led to. They are asked again, so that a later opt-out is noticed.
CREATE TABLE sites (
    site TEXT NOT NULL,  -- a scheme and a host
    source TEXT NOT NULL,
    heard_at TEXT NOT NULL DEFAULT '',  -- when one of its pages was last asked for
    rules TEXT NOT NULL DEFAULT '',  -- hashes of the rules that its stored photos were last checked against
    PRIMARY KEY (site, source)
) WITHOUT ROWID;

-- The hosts that serve the photos of each of those sites. They may opt out too.
CREATE TABLE photo_hosts (
    site TEXT NOT NULL,
    host TEXT NOT NULL,  -- with its scheme; it may be the site itself
    asked_at TEXT NOT NULL DEFAULT '',
    rules TEXT NOT NULL DEFAULT '',  -- as in `sites`
    PRIMARY KEY (site, host)
) WITHOUT ROWID;

-- How far each file of Common Crawl has been read.
CREATE TABLE warc_progress (
    file TEXT NOT NULL,
    filters TEXT NOT NULL,
    offset INTEGER NOT NULL,  -- of the first gzip member that is not recorded; -1 once all are
    PRIMARY KEY (file, filters)
) WITHOUT ROWID;

-- Files that are kept but are not photos, such as an "image unavailable" picture. They are left out of every
-- view whose cut-off is `from_row` or later, so that older releases can still be regenerated.
CREATE TABLE withheld (
    sha256 TEXT PRIMARY KEY,
    reason TEXT NOT NULL,
    from_row INTEGER NOT NULL
) WITHOUT ROWID;

-- What was taken down and may not return.
CREATE TABLE removed (
    kind TEXT NOT NULL,  -- 'sha256', 'source', 'publisher', or 'url' for an image that format 1 took down
    value TEXT NOT NULL,
    removed_at TEXT NOT NULL,
    PRIMARY KEY (kind, value)
) WITHOUT ROWID;

-- What is left of a sighting that was taken down: enough to know it again, and to lift its ban.
CREATE TABLE tombstones (
    ban TEXT NOT NULL,  -- the `value` in `removed` that took it down
    sha256 TEXT NOT NULL,
    image_url TEXT NOT NULL,
    page_url TEXT NOT NULL,
    caption_hash TEXT NOT NULL,
    likeness BLOB NOT NULL,  -- 8 by 8 mean colours; empty if the file was lost, or stays under another source
    UNIQUE (sha256, ban, image_url, page_url, caption_hash)
);
CREATE INDEX tombstones_by_image ON tombstones (image_url);
CREATE INDEX tombstones_by_page ON tombstones (page_url);

-- Why a row, a file or a URL was not stored.
CREATE TABLE rejections (
    source TEXT NOT NULL,
    item TEXT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    rejected_at TEXT NOT NULL,
    PRIMARY KEY (source, item)
) WITHOUT ROWID;
CREATE INDEX rejections_by_reason ON rejections (source, reason);

-- What there is to fetch, and what became of it. A photo has one row for each sighting that wants it.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,  -- a hash of what makes two rows the same work
    kind TEXT NOT NULL,  -- 'listing' (a source, feed, sitemap or section page), 'article', 'photo', or 'page' for its text alone
    source TEXT NOT NULL,
    url TEXT NOT NULL,
    host TEXT NOT NULL,  -- with its port, if that is not the scheme's own
    priority REAL NOT NULL,  -- the highest goes first; for an article, its date in seconds since 1970
    payload TEXT NOT NULL,  -- JSON: what is known before the fetch; once it is done, no caption
    queued_at TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting',  -- or 'done', or 'dropped'
    reason TEXT NOT NULL DEFAULT '',  -- of the last failure
    attempts INTEGER NOT NULL DEFAULT 0,  -- that failed for a passing reason
    run INTEGER NOT NULL DEFAULT 0,  -- the last run that tried it
    sha256 TEXT NOT NULL DEFAULT ''  -- of the photo that the URL gave
);
CREATE INDEX urls_waiting ON urls (host, attempts, priority DESC) WHERE state = 'waiting';
CREATE INDEX urls_fetched ON urls (url) WHERE sha256 != '';
CREATE INDEX urls_by_page ON urls (json_extract(payload, '$.sighting.page_url')) WHERE kind = 'photo' AND state != 'done';
CREATE INDEX urls_by_look ON urls (json_extract(payload, '$.look')) WHERE json_extract(payload, '$.look') NOT NULL;
CREATE INDEX urls_doubted ON urls (source) WHERE json_extract(payload, '$.due') NOT NULL;  -- it may have given a wall
CREATE INDEX urls_adopted ON urls (source) WHERE reason = 'listing';  -- listed as an article, and found to be a listing

-- What crawls have learned about each source.
CREATE TABLE sources (
    url TEXT PRIMARY KEY,
    kind TEXT NOT NULL DEFAULT '',  -- 'feed', 'sitemap', 'index', 'section' or 'article'
    public INTEGER NOT NULL DEFAULT 0,  -- once seen on a public address, it is never followed to a private one
    settings TEXT NOT NULL DEFAULT ''  -- its selectors and allowed hosts at the last crawl
) WITHOUT ROWID;

-- Hosts that asked, with Retry-After, to be left alone.
CREATE TABLE pauses (
    host TEXT PRIMARY KEY,
    until TEXT NOT NULL
) WITHOUT ROWID;

-- One row for each source in each crawl that came to its end.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT NOT NULL,
    failure TEXT NOT NULL,  -- why the source could not be read
    articles INTEGER NOT NULL,  -- read
    photos INTEGER NOT NULL,  -- new sightings
    waiting INTEGER NOT NULL,  -- URLs left for a later run
    drops TEXT NOT NULL,  -- a JSON object: a count for each reason
    gap TEXT NOT NULL DEFAULT ''  -- why some of its articles may have been missed
);
CREATE INDEX runs_by_source ON runs (source, started_at);

-- The source name that each imported file or folder was given. `place` is a SHA-256 of its path, then one of its content.
-- For a merged workspace, `source` holds the hash of its path, and `place` is JSON that says how far the merges came.
CREATE TABLE imports (
    source TEXT PRIMARY KEY,
    place BLOB NOT NULL
) WITHOUT ROWID;
