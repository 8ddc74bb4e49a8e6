"""Articles, and the responses that they came in, which are kept so that better rules can read them again."""

import hashlib
import json
import sqlite3
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import datetime

from ...common.errors import Rejected
from .sighting import Sighting, now_text, time_text
from .store import IN_LIST, Archive

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Headers = list[tuple[str, str]]

_PRIVATE_HEADERS = ("set-cookie", "set-cookie2", "authentication-info")
_NEWEST_PAGE = "SELECT max(row) FROM articles WHERE url = {} AND page != ''"
_WITH_BODY = "SELECT articles.*, body FROM articles JOIN pages ON sha256 = page"


@dataclass(frozen=True)
class Article:
    """What is known of the page at `url`, which is the `page_url` of its sightings."""

    url: str
    source: str
    headline: str = ""
    language: str = ""
    canonical_url: str = ""
    fetched_at: datetime | None = None  # now, unless it comes from a WARC file or another archive
    text: str = ""  # from a manifest; a stored page gives its own
    listed: str = ""  # what feeds and sitemaps said of it, in the crawler's own form


@dataclass(frozen=True)
class CompressedPage:
    """A response as the archive keeps it."""

    sha256: str
    body: bytes
    headers: str
    url: str


@dataclass(frozen=True)
class StoredPage:
    """An article with its response. `url` is the address after redirects."""

    article: Article
    url: str
    headers: Headers
    body: bytes


def compress_page(body: bytes, headers: Iterable[tuple[str, str]] = (), *, url: str = "") -> CompressedPage:
    """Make a response, whose body is free of any content encoding, ready to store. Safe in any process."""
    kept = json.dumps([pair for pair in headers if pair[0].lower() not in _PRIVATE_HEADERS])
    return CompressedPage(hashlib.sha256(body).hexdigest(), zstd.compress(body), kept, url)


def decompress_page(sha256: str, compressed: bytes | None) -> bytes | None:
    """A stored body, or None if it is gone or no longer has its hash."""
    try:
        body = zstd.decompress(compressed or b"")
    except (zstd.ZstdError, TypeError):
        return None
    return body if hashlib.sha256(body).hexdigest() == sha256 else None


def store_article(archive: Archive, article: Article, page: CompressedPage | None = None) -> bool:
    """Record a new version of an article, unless its source gave the same last time. Says whether it did.

    Without `page`, the source's last response stays. Raises `Rejected` if the source or the publisher was
    taken down. A page that showed a removed photo is not kept, since it holds that caption.
    """
    new = vars(article) | {"fetched_at": time_text(article.fetched_at) if article.fetched_at else now_text()}
    with archive.transaction():
        archive.check_not_removed(Sighting(source=article.source, page_url=article.url), "")
        query = "SELECT * FROM articles WHERE url = ? AND source = ? ORDER BY row DESC LIMIT 1"
        last = next(map(dict, archive.records(query, article.url, article.source)), {})
        new |= {name: last.get(name, "") for name in ("page", "final_url", "headers")}
        if archive.values("SELECT 1 FROM tombstones WHERE page_url = ?", article.url):
            new["listed"] = ""
        elif page:
            new |= {"page": page.sha256, "final_url": page.url, "headers": page.headers}
            store_body(archive, page.sha256, page.body)
            _forget_damaged(archive, article.url)
        if last and all(last[name] == new[name] for name in new.keys() - {"fetched_at", "headers"}):
            return False
        archive.insert("articles", row=archive.next_row(), **new)
    return True


def store_body(archive: Archive, sha256: str, compressed: bytes) -> None:
    """Have the page with this hash. One that was damaged is mended."""
    statement = (
        "INSERT INTO pages VALUES (?1, ?2) ON CONFLICT (sha256) DO UPDATE SET body = ?2 WHERE body != ?2"
    )
    archive.run(statement, sha256, compressed)


def _forget_damaged(archive: Archive, url: str) -> None:
    """A new version is all that can be had of a page that is damaged and has no backup."""
    query = "SELECT page, body FROM articles LEFT JOIN pages ON sha256 = page WHERE url = ? AND page != ''"
    if damaged := {
        sha256 for sha256, body in archive.run(query, url) if decompress_page(sha256, body) is None
    }:
        delete_pages(archive, damaged)


def delete_pages(archive: Archive, hashes: set[str]) -> None:
    """Delete these responses. Their articles stay."""
    archive.run(f"UPDATE articles SET page = '', final_url = '', headers = '' WHERE page {IN_LIST}", hashes)
    archive.run(f"DELETE FROM pages WHERE sha256 {IN_LIST}", hashes)


def forget_pages(archive: Archive, urls: Collection[str]) -> None:
    """Delete every response of these articles."""
    delete_pages(archive, archive.values(f"SELECT page FROM articles WHERE url {IN_LIST}", list(urls)) - {""})


def stored_page(archive: Archive, url: str) -> StoredPage | None:
    """The newest response of the article at `url`, unless none is kept or it is damaged."""
    found = archive.records(f"{_WITH_BODY} WHERE row = ({_NEWEST_PAGE.format('?')})", url)
    if not found or (body := decompress_page(found[0]["page"], found[0]["body"])) is None:
        return None
    headers = [(name, value) for name, value in json.loads(found[0]["headers"])]
    return StoredPage(article_of(found[0]), found[0]["final_url"] or url, headers, body)


def stored_urls(archive: Archive, sources: Iterable[str] | None = None) -> list[str]:
    """The articles whose newest response came from one of `sources`, or from any, oldest first."""
    only = () if sources is None else (list(sources),)
    query = f"SELECT url FROM articles AS each WHERE row = ({_NEWEST_PAGE.format('each.url')})"
    return [
        url for (url,) in archive.run(f"{query}{f' AND source {IN_LIST}' * len(only)} ORDER BY row", *only)
    ]


def stored_pages(archive: Archive, sources: Iterable[str] | None = None) -> Iterator[StoredPage]:
    """The `stored_page` of each of `stored_urls`. The archive may be written between one and the next."""
    return filter(None, (stored_page(archive, url) for url in stored_urls(archive, sources)))


def article_of(row: sqlite3.Row) -> Article:
    """The article in a row of the table `articles`. Raises `Rejected` if the row is damaged."""
    said = {field.name: row[field.name] for field in fields(Article)}
    try:
        return Article(fetched_at=datetime.fromisoformat(said.pop("fetched_at")), **said)
    except (ValueError, TypeError) as error:
        raise Rejected("bad-row", str(error)) from error


@dataclass
class ArticleContent:
    """An article's headline, and its text or else the hash of the page that holds it."""

    headline: str = ""
    text: str = ""
    page: str = ""


def article_contents(archive: Archive, urls: Collection[str], cutoff: int) -> dict[str, ArticleContent]:
    """Each article as it was at `cutoff`. What was unknown then comes from the first version that knew it."""
    found: dict[str, ArticleContent] = {}
    query = f"SELECT url, row > ?, headline, text, page FROM articles WHERE url {IN_LIST} ORDER BY row"
    for url, is_later, headline, text, page in archive.run(query, cutoff, list(urls)):
        content = found.setdefault(url, ArticleContent())
        if headline and not (is_later and content.headline):
            content.headline = headline
        if (text or page) and not (is_later and (content.text or content.page)):
            content.text, content.page = text, page
    return found


def with_text(archive: Archive, urls: Collection[str]) -> set[str]:
    """Those of these articles that have a text or a stored page."""
    query = f"SELECT url FROM articles WHERE url {IN_LIST} AND (text != '' OR page != '')"
    return archive.values(query, list(urls))


def page_bodies(archive: Archive, hashes: Collection[str]) -> dict[str, bytes]:
    """The pages with these hashes, still compressed."""
    return dict(archive.run(f"SELECT sha256, body FROM pages WHERE sha256 {IN_LIST}", list(hashes)))


def page_captions(archive: Archive, urls: Collection[str]) -> dict[str, set[str]]:
    """Every caption that each of these pages has had."""
    found: dict[str, set[str]] = {url: set() for url in urls}
    for url, caption in archive.run(
        f"SELECT page_url, caption FROM sightings WHERE page_url {IN_LIST}", list(urls)
    ):
        found[url].add(caption)
    return found
