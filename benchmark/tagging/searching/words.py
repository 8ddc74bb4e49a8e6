"""The words of captions and queries as 64-bit codes, under which the index keeps them.

Case, accents, punctuation and English word endings make no difference. Each two neighbouring words have a
code too, so that a phrase can be looked up.
"""

import hashlib
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
import Stemmer

from ....dataset.captions import fold

Field = Literal["caption", "credit", "source"]

_UNSPACED = "\u2e80-\u9fff\uac00-\ud7af"  # Chinese, Japanese and Korean, where a sign counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_stem = Stemmer.Stemmer("english").stemWord


def code_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def name_code(name: str) -> int:
    return code_of(f"name {name}")


def file_code(name: str) -> int:
    """One code for a file's name, however its case, accents and punctuation are typed."""
    return code_of(f"file {' '.join(words_of(name))}")


def words_of(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def word_codes(text: str, field: Field = "caption") -> list[int]:
    return [_word_code(word, field) for word in words_of(text)]


def pair_codes(words: list[int]) -> list[int]:
    return [(first * 0x9E3779B97F4A7C15 + second) % 2**64 for first, second in pairwise(words)]


def phrase_codes(text: str, field: Field = "caption") -> list[int]:
    """All the codes of a text. Another text that has them all holds it."""
    words = word_codes(text, field)
    return words + pair_codes(words)


def caption_match(has: Callable[[int], np.ndarray], text: str, captions: int) -> tuple[int, np.ndarray]:
    """How many captions have all the words of `text`, and for each photo a match from 0 to 1.

    The match is large only where a caption has most of the rarer words. `has` tells which photos have a code.
    """
    holders = np.array([has(code) for code in dict.fromkeys(word_codes(text)) or [code_of("")]])
    rarities = np.log((captions + 1) / (np.count_nonzero(holders, axis=1) + 0.5))
    shares = np.zeros(holders.shape[1], np.float32)
    for rarity, holds in zip(rarities / rarities.sum(), holders, strict=True):
        shares[holds] += rarity
    return int(holders.all(axis=0).sum()), shares * shares * shares


@lru_cache(maxsize=2**17)
def _word_code(word: str, field: Field) -> int:
    return code_of(f"{field} {_stem(word) if field == 'caption' else word}")
