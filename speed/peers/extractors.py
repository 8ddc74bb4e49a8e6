"""Print the seconds that LIBRARY, trafilatura or newspaper, takes to read the pages in FOLDER."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

URL = "https://news.example/2024/story"


def trafilatura() -> Callable[[str], object]:
    from trafilatura import bare_extraction

    return lambda html: bare_extraction(html, url=URL, include_images=True, with_metadata=True, fast=True)


def newspaper() -> Callable[[str], object]:
    from newspaper import Article
    from tldextract import tldextract

    tldextract.TLD_EXTRACTOR = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)  # fetch no list

    def read(html: str) -> object:
        return Article(URL, fetch_images=False).download(input_html=html, ignore_read_more=True).parse()

    return read


library, folder = sys.argv[1:]
read = {"trafilatura": trafilatura, "newspaper": newspaper}[library]()
pages = [path.read_bytes().decode(errors="replace") for path in sorted(Path(folder).iterdir())]
read(pages[0])
start = time.perf_counter()
for page in pages:
    try:
        read(page)
    except ImportError:  # newspaper has a tokenizer to install for each of several languages
        continue
print(time.perf_counter() - start)
