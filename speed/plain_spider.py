"""The baseline of `speed.crawl`: a stock Scrapy spider with Cutline's `extract` and `FilesPipeline`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.spiders import SitemapSpider

from cutline.crawler import extract


class Plain(SitemapSpider):
    name = "plain"

    def parse(self, response: Response) -> Iterator[dict[str, Any]]:
        page = extract(response.body, response.url)
        for photo in page.photos:
            yield {
                "file_urls": [photo.image_url],
                "caption": photo.caption,
                "credit": photo.credit,
                "published": page.published,
                "page_url": response.url,
            }


if __name__ == "__main__":
    sitemap, folder = sys.argv[1], Path(sys.argv[2])
    process = AsyncCrawlerProcess(
        {
            "ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1},
            "FILES_STORE": str(folder / "files"),
            "FEEDS": {str(folder / "items.jsonl"): {"format": "jsonlines", "mode": "create"}},
            "ROBOTSTXT_OBEY": True,
            "HTTPPROXY_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "LOG_LEVEL": "ERROR",
        }
    )
    process.crawl(Plain, sitemap_urls=[sitemap])
    process.start()
