"""Polite, guarded downloads: the Scrapy components that every request passes through."""
