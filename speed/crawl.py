"""Crawl a synthetic loopback site of 300 kB articles, beside a plain Scrapy spider.

python -m speed.crawl 5000
python -m speed.crawl 50000 --no-baseline
"""

import argparse
import json
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path

from cutline.dataset import Archive
from speed.newswire import newswire
from speed.timing import CommandTiming, timed_command


def _served(origin: str) -> int:
    connection = HTTPConnection(origin.removeprefix("http://"))
    connection.request("GET", "/served")
    return sum(json.load(connection.getresponse()).values())


def _line(name: str, articles: int, photos: int, run: CommandTiming) -> str:
    return (
        f"{name:<14}{photos:>8,} photos {run.wall:8.1f} s {articles / run.wall:7.1f} articles/s"
        f" {1000 * run.cpu / articles:6.1f} ms CPU each {run.peak_mb:6.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=int, nargs="?", default=5_000)
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    count = options.articles
    with newswire(count) as origin, tempfile.TemporaryDirectory() as folder:
        _served(origin)  # waits for the site
        sitemap, workspace = f"{origin}/sitemap.xml", Path(folder, "ours")
        command = (sys.executable, "-m", "cutline.cli", "-C", workspace, "crawl", sitemap, "--delay", 0)
        ours = timed_command(*command)
        with Archive(workspace) as archive:
            lines = [_line("Cutline", count, archive.cutoff(), ours)]
        before = _served(origin)
        again = timed_command(*command)
        lines.append(
            f"nothing new: {again.wall:.1f} s, {_served(origin) - before} articles and photos fetched"
        )
        if not options.no_baseline:
            plain = timed_command(sys.executable, "-m", "speed.plain_spider", sitemap, folder)
            lines.append(_line("plain Scrapy", count, len(list(Path(folder).glob("images/*/*"))), plain))
            lines.append(
                f"ratio: {plain.wall / ours.wall:.1f}x by the clock, {plain.cpu / ours.cpu:.1f}x by CPU"
            )
    print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
