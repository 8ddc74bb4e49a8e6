"""Checking and storing pages and photos. Only `storing` needs Scrapy, so worker processes start quickly."""
