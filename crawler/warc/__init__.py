"""Pages that another crawler has fetched, in WARC files."""
