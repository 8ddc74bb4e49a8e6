"""Scrapy's downloader middlewares and the download handler, which every request passes on every hop.

They read two keys of a request's `meta`: `kind` is 'listing', 'article', 'photo' or 'rules' (robots.txt and
its like), and `named_url` is the URL that the user wrote, whose own address may be used if it is not public.
"""
