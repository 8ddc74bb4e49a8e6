"""What to fetch next, and what a failure does."""
