"""The demo and the reproduction.

The small demo publishes its own synthetic photos, and the large one the given photos. `reproduce` runs on
synthetic thumbnails with 4 random keywords each, a tenth of them for testing. All start with an empty
workspace.
"""

from collections.abc import Iterator

from speed.harness import Given, Row, Target
from speed.stand_ins import keyword_manifest
from speed.timing import timed_cutline


def rows(given: Given) -> Iterator[Row]:
    demo = timed_cutline(given.scratch / "demo", "demo", *given.pick((), ("--photos", given.photos)))
    size = given.pick("its own photos", f"{len(given.photo_paths()):,} photos")
    yield Row("`cutline demo`", size, demo, target=Target(seconds=180))

    photos, words = given.pick((200, 30), (2000, 260))
    manifest = keyword_manifest(given, photos, words, each=4, tested=0.1)
    reproduction = timed_cutline(given.scratch / "reproduction", "reproduce", manifest)
    yield Row("`cutline reproduce`", f"{photos:,} photos, {words} words", reproduction)
