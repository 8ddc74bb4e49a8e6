"""The whole flow at the paper's size.

The archive is synthetic: blends of the given photos at 512 px, 2% of them sent again cropped, and the given
captions with words added until there are about 4,000. Four weeks are built and scored with an empty cache.
`daily` then finds a 29th day in the archive, and runs the default models on five vocabularies.
"""

from collections.abc import Iterator

from cutline.dataset.releases import release_names
from cutline.workflows.newsroom import serve
from speed.build import SMALL_PHOTOS, add_extra_day, cold_build, one_more_day, whole_archive
from speed.harness import Given, Row, Target
from speed.synthetic import DAYS, PAPER_PHOTOS
from speed.timing import timed_cutline


def rows(given: Given) -> Iterator[Row]:
    photos = given.pick(SMALL_PHOTOS, PAPER_PHOTOS)
    size = f"{photos:,} photos"
    workspace, build = cold_build(given)
    yield Row("`cutline build`, cold", size, build, target=given.pick(None, Target(seconds=240, mb=3000)))
    later = one_more_day(workspace, whole_archive(given), given.scratch / "later")
    more, target = f"{photos // DAYS:,} more", given.pick(None, Target(faster=10))
    yield Row("`cutline build`, the next day", more, timed_cutline(later, "build"), "cold", build, target)

    bench = timed_cutline(workspace, "bench", "--model", "crm")
    yield Row("`cutline bench` of `crm`, cold", size, bench)
    yield Row("`cutline report`", size, report := timed_cutline(workspace, "report"))
    target = given.pick(None, Target(seconds=600, mb=4000))
    yield Row("the three together, cold", size, build + bench + report, target=target)

    add_extra_day(workspace, whole_archive(given))
    with serve([]) as site:
        timed_cutline(workspace, "sources", "add", site + "feed.xml")
        daily = timed_cutline(workspace, "daily")
    assert len(release_names(workspace)) == 2, "the daily run found no new day"
    yield Row("`cutline daily`, the next day", more, daily, target=given.pick(None, Target(seconds=120)))
