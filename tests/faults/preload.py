"""Imported by the fork server. It goes through the whole flow once, to load libraries, models and kernels."""

import gc
import tempfile
from importlib import import_module
from pathlib import Path

from cutline.benchmark import bench
from cutline.benchmark.site.pages import report
from cutline.benchmark.tagging.searching import search
from cutline.benchmark.tagging.training import train
from cutline.crawler import crawl
from cutline.dataset import build, import_path
from tests.crawler.site import Site
from tests.faults.desk import publish, write_desk

with tempfile.TemporaryDirectory() as scratch:
    write_desk(Path(scratch, "desk"))
    import_path(scratch, Path(scratch, "desk", "photos.csv"))
    build(scratch)
    bench(scratch, ["crm"], ["named-entity"])
    report(scratch)
    train(scratch, model="crm")
    search(scratch, "ferry", encoder="none")
    with Site() as site:
        crawl(scratch, [publish(site, [0])], delay=0)

for module in ("benchmark.submission", "workflows.thinning", "dataset.hydration", "models.frequency"):
    import_module(f"cutline.{module}")
for module in ("tests.faults.processes", "rich.table", "rich.console"):
    import_module(module)
gc.freeze()
