"""Whether a caption says that its photo is an old one, taken from the files."""

import re

_PICTURE = r"(?:photo(?:graph)?|picture|pic|image|shot|footage|portrait|foto)s?"
_LABEL = re.compile(
    # "In this 2018 file photo", but not "they file photos with the court".
    rf"(?<!\bto )(?<!they )\b(?:file|archiv(?:e|al)|stock)[ -]{_PICTURE}\b|\blibrary (?:picture|image)\b"
    r"|(?:^|[(\[/,|*–—]|\. | -) ?(?:files?|archives?|archivo?|arquivo|archief|arkiv) ?(?:[)\]/*|]|\W?$)"
    r"|(?:^\W{0,4}|[(\[] ?|-- ?)(?:files?|archives?|archivo?|arquivo) ?[,:;._–—-]"
    r"|(?:archiv|archief|arkiv|symbol)(?:bild|foto|beeld|aufnahme)|\barkistokuva|архивное фото"
    r"|\b(?:foto(?:graf[ií]a)?|image[nm]?|photo|immagine) d(?:e |['’] ?|i )(?:archives?|archivi?o|arquivo)\b"
)
_SLUG = re.compile(r"^\W{0,4}FILES? (?=[A-Z]?[a-z]|A )|\bFILES? ?[–—-]")
# Every label holds one of these, and most captions hold none, which is much quicker to see.
_HINTS = ("file", "archi", "arquivo", "arki", "stock", "library", "symbol", "архив")


def is_file_photo(caption: str) -> bool:
    """Whether a caption or a credit calls its photo a file, archive or stock photo.

    Parameters
    ----------
    caption : str
        As it was published: cleaning removes the label.

    Returns
    -------
    is_file_photo : bool

    Examples
    --------
    >>> is_file_photo("Ann Lee speaks. (AP Photo/Eva Ito, File)"), is_file_photo("Ann Lee files a claim.")
    (True, False)
    """
    text = caption.lower()
    places = [place for hint in _HINTS if (place := text.find(hint)) >= 0]
    return bool(places) and bool(_LABEL.search(text, max(min(places) - 16, 0)) or _SLUG.search(caption))
