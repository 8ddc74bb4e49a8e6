"""`search`: ranking the photos of a folder or the archive for a sentence, or by likeness to a photo.

`holdings` lists the photos, and `store` keeps a vector and the caption's `words` of each in `shards`.
`queries` reads what was asked, `ranking` scores the photos with the help of `learning`.
"""

from .duplicates import find_duplicates
from .hits import Hit, Hits
from .index import SearchIndex, search

__all__ = ["Hit", "Hits", "SearchIndex", "find_duplicates", "search"]
