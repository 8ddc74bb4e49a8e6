"""The tokens by which captions are scored.

Exports for lmms-eval carry a copy of this file, so it imports only from the standard library.
"""

import unicodedata

_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO ", "KHMER", "MYANMAR")


class _Spacing(dict[int, str]):
    """A table for `str.translate`. A regular expression would cut Hindi words at their vowel signs."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] not in "LMN":
            self[code] = "" if category == "Cf" else " "  # a soft hyphen or a joiner ends no word
        else:
            is_unspaced = unicodedata.name(character, "").startswith(_UNSPACED)
            self[code] = f" {character} " if is_unspaced else character
        return self[code]


_SPACING = _Spacing()


def tokenize(caption: str) -> list[str]:
    """The tokens that captions are compared by.

    Parameters
    ----------
    caption : str

    Returns
    -------
    list of str
        Its runs of letters and digits, in lower case. In a script without spaces, each character.

    Examples
    --------
    >>> tokenize("Ann Lee’s 2-year-old goat, in Köln.")
    ['ann', 'lee', 's', '2', 'year', 'old', 'goat', 'in', 'köln']
    """
    return unicodedata.normalize("NFKC", caption).lower().translate(_SPACING).split()
