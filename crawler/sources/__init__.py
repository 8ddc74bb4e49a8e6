"""The sources to crawl: their configuration, trial, sharing among machines, and health."""
