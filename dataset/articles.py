"""The text of articles: as a manifest gave it, or read from the stored page."""

import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from importlib.metadata import version

import pandas as pd

from ..common.cache import cached
from ..common.workspace import Workspace, WorkspaceLike
from .archive import Archive
from .archive.articles import article_contents, decompress_page, page_bodies, page_captions

MIN_CAPTION_WORDS = 4  # a shorter caption, such as a name, is found in any article
MIN_QUOTED_WORDS = 6  # a shorter one, such as a name with a title, belongs to the sentence that has it
CREDIT_WORDS = 12  # that a caption's paragraph may have besides

_WORD = re.compile(r"[^\W\u2e80-\u9fff]+|\w")  # Chinese and Japanese have no spaces


def article_texts(
    workspace: WorkspaceLike, page_urls: Iterable[str], cutoff: int | None = None
) -> pd.DataFrame:
    """The headline and the text of each of these pages that the archive has an article for.

    Text from a stored page has its photos' captions taken out, since they are what a model is asked for.

    Parameters
    ----------
    workspace : str or path-like
        The workspace's folder. It need not have an archive.
    page_urls : iterable of str
        As in the column `page_url` of the archive or a release. Repeats count once.
    cutoff : int, optional
        Give the articles as they were at this cut-off. One that was fetched only later comes as it first was.

    Returns
    -------
    pandas.DataFrame of shape (n_articles, 3)
        `page_url`, `headline` and `text`, in the order of `page_urls`. What is unknown is ''.

    Examples
    --------
    >>> article_texts("workspace", ["https://news.example/pier"])["headline"][0]
    'The new pier opens'
    """
    workspace, urls, rows = Workspace(workspace), list(dict.fromkeys(filter(None, page_urls))), []
    if workspace.database.exists():
        with Archive(workspace) as archive:
            found = article_contents(archive, urls, archive.cutoff() if cutoff is None else cutoff)
            pages = {url: each.page for url, each in found.items() if each.page and not each.text}
            captions = page_captions(archive, pages)
        path = workspace.cache / f"articles-trafilatura-{version('trafilatura')}.sqlite"
        work, hashes = partial(_extract, workspace), {page: page for page in pages.values()}
        texts = dict(cached(path, work, hashes, description="Reading articles", batch_size=100, local=True))
        for url, page in pages.items():
            # Nothing comes of a damaged page, which may have been restored since.
            text = texts[page] or _extract(workspace, [page])[0]
            found[url].text = _without_captions(text.decode(), captions[url])
        rows = [(url, found[url].headline, found[url].text) for url in urls if url in found]
    return pd.DataFrame(rows, columns=["page_url", "headline", "text"], dtype="str")


def _extract(workspace: Workspace, hashes: Sequence[str]) -> list[bytes]:
    with warnings.catch_warnings(action="ignore"):  # urllib3 warns of a proxy library that nothing here uses
        import trafilatura

    with Archive(workspace) as archive:
        stored = page_bodies(archive, hashes)

    def text_of(sha256: str) -> bytes:
        if (page := decompress_page(sha256, stored.get(sha256, b""))) is None:
            return b""
        # Even a page without text gives a line, which tells it from a damaged one.
        return f"{trafilatura.extract(page, include_comments=False, fast=True) or ''}\n".encode(
            errors="replace"
        )

    return list(map(text_of, hashes))


def _without_captions(text: str, captions: Collection[str]) -> str:
    """Without each paragraph that is a caption, with perhaps its credit, and each caption inside another."""
    known = sorted(filter(None, map(_words, captions)), key=lambda words: (-len(words), words))
    return "\n".join(filter(None, (_cut(line, known).strip() for line in text.splitlines())))


def _cut(line: str, captions: list[tuple[str, ...]]) -> str:
    words = _words(line)
    for caption in captions:
        if f" {' '.join(caption)} " not in f" {' '.join(words)} ":
            continue
        if len(words) <= len(caption) + CREDIT_WORDS * (len(caption) >= MIN_CAPTION_WORDS):
            return ""
        if len(caption) >= MIN_QUOTED_WORDS:
            spans = [found.span() for found in _WORD.finditer(line)]
            for at in range(len(words) - len(caption), -1, -1):
                if words[at : at + len(caption)] == caption:
                    line = line[: spans[at][0]] + line[spans[at + len(caption) - 1][1] :].lstrip(".!?。 ")
            words = _words(line)
    return line


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text))
