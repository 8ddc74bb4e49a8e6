"""Reading what publishers say about the use of their photos. Nothing here fetches, or needs Scrapy."""
