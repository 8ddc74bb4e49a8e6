"""Which photos tell one story: those of one page, copies, and those with like captions, near in time.

Models succeed and fail by story, so a story is one observation however many photos it has. Only words
of the moment join captions: a stock phrase, or a name that is always in the news, would chain them all.
"""

# pyright: reportAttributeAccessIssue=false
# (pyarrow.compute makes its functions at run time)

import hashlib
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from babel import Locale, localedata
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...common.errors import Rejected
from ..urls import page_url
from .privacy import publishing_hosts

NEAR_DAYS = 3
MIN_COSINE = 0.35  # of two captions' words, weighted by rarity
TIMELY_LIFT = 4  # a timely word is this many times commoner in the days around than on all others
MIN_SURPRISE = 2.0  # by how much, in nats, the shared timely words must be too rare to recur by chance
SEARCH_WORDS = 10  # a caption is compared only with the next two that use one of its rarest words
THEME_SHARE = 1 / 3  # a package's theme is a word in this much of what a publisher ran on a day,
THEME_PHOTOS = 3  # in at least this many photos,
THEME_LIFT = 8  # and this many times commoner in the days around than on all others
CHUNK = 100_000

_TIDY_URL = re.compile(r"https?://[a-z0-9.-]+/[\w/.-]*", re.ASCII)  # most are, and tidying is slow


def find_stories(rows: pd.DataFrame, groups: "pd.Series", language: str) -> np.ndarray:
    """A name for each row's story, taken from its earliest photo.

    `rows` have id, published, page_url, publisher and clean_caption, and come in order of time. Copies share
    a group. Rows without a date count as near to each other.
    """
    days = ((rows["published"] - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(na_value=1e9)
    everyone = np.arange(len(rows))
    has, words = _words(rows["clean_caption"])
    timely, themes = _bursts(has, days, ~_is_date(words, language) & (words != ""))
    links = np.hstack(
        [
            _successors(page_numbers(rows), everyone),
            _near(_successors(pd.factorize(groups)[0], everyone), days),
            _alike(has, timely, days),
            _packages(timely, themes, days, pd.factorize(rows["publisher"])[0]),
        ]
    )
    graph = sparse.coo_array((np.ones(links.shape[1]), tuple(links)), shape=(len(rows), len(rows)))
    stories = connected_components(graph, directed=False)[1]
    firsts = rows["id"].iloc[np.unique(stories, return_index=True)[1]].tolist()
    return np.array([hashlib.sha256(first.encode()).hexdigest()[:12] for first in firsts], object)[stories]


def page_numbers(rows: pd.DataFrame) -> np.ndarray:
    """A number that the photos of one page share, however its address is spelled."""
    urls = rows["page_url"].tolist()
    return pd.factorize(np.array([_page_key(url) if url else at for at, url in enumerate(urls)], object))[0]


def _page_key(url: str) -> str:
    with suppress(Rejected):
        url = url if _TIDY_URL.fullmatch(url) else page_url(url)
    return url.removeprefix("https://").removeprefix("http://").removeprefix("www.").removesuffix("/")


def with_stories(photos: pd.DataFrame, language: str) -> pd.DataFrame:
    """The photos of a release in format 1, with the columns that it did not store."""
    hosts = publishing_hosts(photos)
    photos = photos.assign(
        story="", publisher=hosts.mask(hosts == "", photos["source"]).astype("str"), headline=""
    )
    rows = photos.sort_values("published", kind="stable")
    return photos.assign(story=pd.Series(find_stories(rows, rows["sha256"], language), rows.index, "str"))


def _successors(keys: np.ndarray, rows: np.ndarray, step: int = 1) -> np.ndarray:
    """Pairs (2, n): each of the ascending `rows`, and the one `step` later among those with its key."""
    order = np.argsort(keys, kind="stable")
    same = keys[order[step:]] == keys[order[:-step]]
    return np.array([rows[order[:-step][same]], rows[order[step:][same]]])


def _near(pairs: np.ndarray, days: np.ndarray) -> np.ndarray:
    return pairs[:, np.abs(days[pairs[0]] - days[pairs[1]]) <= NEAR_DAYS]


def _words(captions: "pd.Series") -> tuple[sparse.csr_array, pd.Index]:
    """Which caption has which word, and the words in order. It needs no language model."""
    lists = pc.call_function("utf8_split_whitespace", [pa.array(captions.tolist(), pa.large_string())])
    tokens = lists.flatten().dictionary_encode()
    plain = pc.replace_substring_regex(pc.utf8_lower(tokens.dictionary), r"['’]s$|[^\pL\pN]", "")
    columns, words = pd.factorize(plain.to_pandas(), sort=True)
    parts = np.ones(len(tokens), bool), columns[np.asarray(tokens.indices)], np.array(lists.offsets)
    has = sparse.csr_array(parts, shape=(len(captions), len(words)))
    has.sum_duplicates()
    return has, words


def _is_date(words: pd.Index, language: str) -> np.ndarray:
    """Numbers and the names of months and days, which come in bursts without being a subject."""
    locale = Locale.parse(language if localedata.exists(language) else "en")
    lists = [
        names["format"][width] for names in (locale.months, locale.days) for width in ("wide", "abbreviated")
    ]
    names = {name.lower().rstrip(".") for some in lists for name in some.values()} | {"sept"}
    return words.isin(names) | np.asarray(words.str.contains("[0-9]"), bool)


def _bursts(
    has: sparse.csr_array, days: np.ndarray, is_subject: np.ndarray
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The uses in `has` of words that are timely, and of those that could be a package's theme."""
    by_word, count = has.tocsc(), len(days)
    rows, totals = by_word.indices, np.diff(by_word.indptr)
    words = np.repeat(np.arange(len(totals)), totals)
    # Rows are in order of time, so the days around one are a range of rows, in each word's column too.
    start, stop = np.searchsorted(days, np.add.outer([-NEAR_DAYS, NEAR_DAYS + 1], np.floor(days)))[:, rows]
    low, high = np.searchsorted(words * count + rows, words * count + np.array([start, stop]))
    inside, outside, around = high - low, totals[words] - (high - low), stop - start
    is_recurring = is_subject[words] & (inside > 1)

    def uses(lift: int, elsewhere: np.ndarray) -> sparse.csr_array:
        kept = is_recurring & (inside * (count - around) >= lift * elsewhere * around)
        return sparse.csr_array((np.ones(kept.sum(), bool), (rows[kept], words[kept])), shape=has.shape)

    return uses(TIMELY_LIFT, outside), uses(THEME_LIFT, outside + 1)


def _packages(
    timely: sparse.csr_array, themes: sparse.csr_array, days: np.ndarray, publishers: np.ndarray
) -> np.ndarray:
    """Pairs (2, n) of photos in a package, such as a week's reports from one country."""
    rows, words = themes.nonzero()
    cells = pd.factorize(publishers * len(days) + pd.factorize(np.floor(days))[0])[0]  # a publisher's day
    in_cell = pd.factorize(words * np.int64(len(days)) + cells[rows])[0]
    leads = (
        np.bincount(in_cell)[in_cell]
        >= np.maximum(THEME_PHOTOS, THEME_SHARE * np.bincount(cells))[cells[rows]]
    )
    leading = (words * np.int64(len(days)) + publishers[rows])[leads]
    rows, words = timely.nonzero()
    topics = words * np.int64(len(days)) + publishers[rows]
    is_theme = np.isin(topics, leading)
    return _near(_successors(topics[is_theme], rows[is_theme]), days)


def _alike(has: sparse.csr_array, timely: sparse.csr_array, days: np.ndarray) -> np.ndarray:
    """Pairs (2, n) of captions that are near in time, alike in words, and share rare words of the moment."""
    users = has.sum(axis=0)
    rarity = np.log(len(days) / np.maximum(users, 1))
    lengths = np.sqrt(has @ rarity**2)

    rows, words = (each.astype(np.int64) for each in timely.nonzero())
    order = np.argsort(rows * (len(days) + 1) + users[words], kind="stable")
    rarest = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < SEARCH_WORDS]
    first, second = _near(np.hstack([_successors(words[rarest], rows[rarest], n) for n in (1, 2)]), days)
    pairs = np.array(np.divmod(pd.unique(first * len(days) + second), len(days)))

    found = []
    for some in np.split(pairs, range(CHUNK, pairs.shape[1], CHUNK), axis=1):
        some = some[:, timely[some[0]].multiply(timely[some[1]]) @ rarity >= np.log(len(days)) + MIN_SURPRISE]
        products = has[some[0]].multiply(has[some[1]]) @ rarity**2
        found.append(some[:, products >= MIN_COSINE * lengths[some].prod(axis=0)])
    return np.hstack(found)
