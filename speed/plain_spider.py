"""The baseline of `speed.crawl`: a plain Scrapy spider with Beautiful Soup and the stock images pipeline."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.spiders import SitemapSpider


class Plain(SitemapSpider):
    name = "plain"

    def parse(self, response: Response) -> Iterator[dict[str, Any]]:
        soup = BeautifulSoup(response.text, "lxml")
        date = soup.find("meta", property="article:published_time")
        for figure in soup.find_all("figure"):
            if figure.img and figure.figcaption:
                yield {
                    "image_urls": [response.urljoin(str(figure.img["src"]))],
                    "caption": figure.figcaption.get_text(" ", strip=True),
                    "published": date and date["content"],
                    "page_url": response.url,
                }


if __name__ == "__main__":
    sitemap, folder = sys.argv[1], Path(sys.argv[2])
    process = AsyncCrawlerProcess(
        {
            "ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1},
            "IMAGES_STORE": str(folder / "images"),
            "FEEDS": {str(folder / "items.jsonl"): {"format": "jsonlines"}},
            "ROBOTSTXT_OBEY": True,
            "HTTPPROXY_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "LOG_LEVEL": "ERROR",
        }
    )
    process.crawl(Plain, sitemap_urls=[sitemap])
    process.start()
