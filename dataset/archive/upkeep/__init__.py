"""Work on the archive as a whole: taking down, verifying, and keeping track of imports and merges."""
