"""Finding when an article was published."""
