"""The whole flow at the paper's size.

The archive is synthetic: blends of the given photos at 512 px, 2% of them sent again cropped, and the given
captions with nouns and names added until the vocabularies are about as large as the paper's. Four weeks are
built and scored with an empty cache. `daily` then finds a 29th day in the archive and a loopback source with
nothing new, and runs the default models.

The words are unrelated to the pictures, so tuning picks bandwidths by chance. Each distinct one costs a pass
over the test photos, and wide ones cost most.
"""

from collections.abc import Iterator

from cutline.benchmark.results.records import read_results
from cutline.common.workspace import Workspace
from cutline.dataset import load
from cutline.dataset.releases import release_names
from cutline.workflows.newsroom import serve
from speed.build import SMALL_PHOTOS, add_extra_day, build_rows, cold_build, whole_archive
from speed.harness import Given, Row, Target
from speed.synthetic import DAYS, PAPER_PHOTOS
from speed.timing import timed_cutline


def rows(given: Given) -> Iterator[Row]:
    photos = given.pick(SMALL_PHOTOS, PAPER_PHOTOS)
    size = f"{photos:,} photos"
    workspace, build = cold_build(given)
    yield from build_rows(given, workspace, build)

    bench = timed_cutline(workspace, "bench", "--model", "crm")
    yield Row("`cutline bench` of `crm`, cold", size, bench, note=_chosen(workspace))
    yield Row("`cutline report`", size, report := timed_cutline(workspace, "report"))
    target = given.pick(None, Target(seconds=600, mb=4000))
    yield Row("cold `build`, `bench` and `report` together", size, build + bench + report, target=target)

    add_extra_day(workspace, whole_archive(given))
    with serve([]) as site:
        timed_cutline(workspace, "sources", "add", site + "feed.xml")
        daily = timed_cutline(workspace, "daily")
    assert len(release_names(workspace)) == 2, "the daily run found no new day"
    more, target = f"{photos // DAYS:,} more", given.pick(None, Target(seconds=120))
    yield Row("`cutline daily`, the next day", more, daily, target=target, note=_chosen(workspace))


def _chosen(workspace: Workspace) -> str:
    results = read_results(workspace, load(workspace).name)
    bandwidths = [f"{result.parameters['bandwidth']:g}" for result in results if result.model == "crm"]
    return f"{len({result.model for result in results})} run; `crm` at bandwidths {', '.join(bandwidths)}"
