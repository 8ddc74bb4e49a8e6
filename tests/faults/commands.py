"""Each command that writes, with the state from which it starts."""

import gzip
import shutil
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from unittest.mock import patch

from cutline.dataset import load
from tests.crawler.site import Reply
from tests.crawler.warcs import record
from tests.faults.desk import PHOTOS, caption, configure, publish, write_desk
from tests.faults.processes import ROUNDS, Ended, run
from tests.faults.state import contents

# Noon, and early in a month, so that no release's name or month depends on when the tests run. It is later
# than the times that the system stamps on files.
START = datetime(2037, 1, 10, 12, tzinfo=UTC)

MONTH = "crawl-data/CC-NEWS/2024/03"
CC_FILES = [f"{MONTH}/CC-NEWS-2024030{day}013000-00042.warc.gz" for day in (6, 7)]

SUBMIT = "submit scores.csv --name guest --vocabulary named-entity"
SUBMIT_RUN = "submit run.txt --name guest --task retrieval"
SUBMIT_CAPTIONS = "submit captions.csv --name guest --task captioning"
CC_NEWS = "import cc-news --since 2024-03-06 --until 2024-03-07 --mirror {site} --allow 127.0.0.1"
COMMANDS = {
    "init": ("nothing", "init --contact desk@example.org"),
    "sources-add": ("configured", "sources add https://news.example/feed"),
    "crawl": ("configured", "crawl"),
    "crawl-reread": ("misread", "crawl --reread"),
    "crawl-retry": ("dropped", "crawl --retry http-404"),
    "import-cc-news": ("configured", CC_NEWS),
    "import-manifest": ("nothing", "import desk/photos.csv"),
    "import-folder": ("configured", "import desk"),
    "import-workspace": ("beside-another", "import other"),
    "build": ("crawled", "build"),
    "bench": ("built", "bench --model crm"),
    "bench-retrieval": ("built", "bench --task retrieval --model crm"),
    "bench-captioning": ("built", "bench --task captioning"),
    "submit": ("finished", SUBMIT),
    "drift": ("longer", "drift --model crm --periods 2 --vocabulary named-entity"),
    "report": ("finished", "report"),
    "daily": ("configured", "daily"),
    "daily-thinning": ("aged", "daily"),
    "export": ("built", "export out"),
    "export-mteb": ("built", "export out --format mteb"),
    "hydrate": ("beside-another", "hydrate shared --allow 127.0.0.1"),
    "remove": ("finished", "remove desk/3.jpg desk/8.jpg"),
    "remove-publisher": ("finished", "remove --publisher 127.0.0.1"),
    "train": ("finished", "train tagger --model crm --vocabulary entire-caption"),
    "train-unbuilt": ("crawled", "train --model crm"),
    "annotate": ("finished", "annotate desk --format xmp --top 5"),
    "annotate-apply": ("tagged", "annotate --apply reviewed.csv"),
    "annotate-undo": ("tagged", "annotate desk --undo"),
    "search": ("finished", "search ferry --folder desk --encoder none"),
}
# These load an encoder in every run, so they meet no more faults in a long run than the others do in a short.
WITH_ENCODER = {
    "train-alone": ("crawled", "train"),
    "annotate-subjects": ("nothing", "annotate desk --subjects subjects.txt --format xmp --top 1"),
    "search-sentence": ("nothing", "search a blur of colours --folder desk"),
}
if ROUNDS > 1:  # the rest write by the same code as one above
    COMMANDS |= WITH_ENCODER | {
        "build-vocabulary-from": ("built", "build second --vocabulary-from first"),
        "submit-retrieval": ("entered", SUBMIT_RUN),
        "submit-captioning": ("entered", SUBMIT_CAPTIONS),
        "export-clip-benchmark": ("built", "export out --format clip-benchmark"),
        "export-lmms-eval": ("built", "export out --format lmms-eval"),
        "annotate-embed": ("finished", "annotate desk --format xmp --top 5 --embed"),
    }
# What these print is a result too.
PRINTING = ("annotate", "annotate-subjects", "drift", "search", "search-sentence")


def rounds_for(command):
    return 1 if command in WITH_ENCODER else ROUNDS


@dataclass(frozen=True)
class Undisturbed:
    before: dict
    after: dict
    ended: Ended


def mirror(site):
    """Serve the desk's articles as Common Crawl does, in a file for each of two days."""
    site[f"/{MONTH}/warc.paths.gz"] = gzip.compress("\n".join(CC_FILES).encode())
    for first, path in enumerate(CC_FILES):
        pages = (f"/news/{number}" for number in range(first, PHOTOS, 2))
        site[f"/{path}"] = b"".join(gzip.compress(record(site.url(p), site.routes[p])) for p in pages)


def write_entries(folder, release, *, well):
    """A submission to each task, which is right or wrong."""
    test = release.photos.query("split == 'test'")
    ids, sign = test["id"].tolist(), 1 if well else -1
    scores = (f"{photo},Maria Keller,{sign * rank}\n" for rank, photo in enumerate(ids))
    (folder / "scores.csv").write_text("id,term,score\n" + "".join(scores))
    pairs = (f"{query} Q0 {photo} 0 {sign * (query == photo)} guest\n" for query in ids for photo in ids)
    (folder / "run.txt").write_text("".join(pairs))
    test[["id"]].assign(caption=test["caption"] if well else caption(0)).to_csv(
        folder / "captions.csv", index=False
    )


class Stages:
    """Folders that hold `desk/` and `workspace/` at each stage of the flow. Each is made on demand."""

    def __init__(self, root, site):
        self.root, self.site = root, site
        self.feed = publish(site, range(PHOTOS))
        self._began = time.monotonic()
        mirror(site)
        self.folder = cache(self._folder)
        self.undisturbed = cache(self._undisturbed)

    def copy(self, stage, folder):
        return shutil.copytree(self.folder(stage), folder)

    def run(self, folder, line, *, day=0, **options):
        now = START + timedelta(days=day, seconds=time.monotonic() - self._began)
        ended = run(folder, *line.format(site=self.site.url()).split(), now=now, **options)
        return replace(ended, out=ended.out.replace(str(folder), ""))

    def start(self, command, folder):
        """Make `folder` ready for one of COMMANDS."""
        return self.copy(COMMANDS[command][0], folder)

    def attempt(self, command, folder, *more, **options):
        stage, line = COMMANDS[command]
        return self.run(folder, " ".join([line, *more]), day=40 * (stage == "aged"), check=False, **options)

    def _undisturbed(self, command):
        folder = self.start(command, self.root / f"undisturbed-{command}")
        before, ended = contents(folder), self.attempt(command, folder)
        assert ended.status == 0, ended
        return Undisturbed(before, contents(folder), ended)

    def _folder(self, stage):
        folder = self.root / stage
        getattr(self, f"_{stage.replace('-', '_')}")(folder)
        return folder

    def _nothing(self, folder):
        folder.mkdir()
        write_desk(folder / "desk")
        (folder / "subjects.txt").write_text("rainbow\nferry\ntractor\n")

    def _configured(self, folder):
        configure(self.copy("nothing", folder), self.feed)

    def _crawled(self, folder):
        self.run(self.copy("configured", folder), "crawl")

    def _misread(self, folder):
        """It was crawled with a selector that took each headline for a caption."""
        settings = self.copy("configured", folder) / "workspace/cutline.toml"
        right = settings.read_text()
        wrong = f"{{url = '{self.feed}', selectors = {{caption = 'h1'}}}}"
        settings.write_text(right.replace(f"'{self.feed}'", wrong))
        self.run(folder, "crawl")
        settings.write_text(right)

    def _dropped(self, folder):
        """Some articles and photos were not found when it was crawled."""
        gone = ["/news/1", "/news/2", "/news/3", "/photos/4.jpg", "/photos/5.jpg"]
        with patch.dict(self.site.routes, dict.fromkeys(gone, Reply(status=404))):
            self.run(self.copy("configured", folder), "crawl")

    def _longer(self, folder):
        configure(self.copy("nothing", folder), publish(self.site, range(4 * PHOTOS), "/longer"))
        for line in ("crawl", "build first"):
            self.run(folder, line)

    def _built(self, folder):
        self.run(self.copy("crawled", folder), "build first")

    def _beside_another(self, folder):
        self.run(self.copy("built", folder), "export shared --format urls")
        (folder / "workspace").rename(folder / "other")
        configure(folder)

    def _finished(self, folder):
        """Its site, submission and model are out of date, so that the commands have something to replace."""
        self._enter("built", folder, SUBMIT, "report", "bench --model crm", "train tagger --model crm")

    def _entered(self, folder):
        """It has an export, and a submission to every task, out of date likewise."""
        self._enter("finished", folder, SUBMIT_RUN, SUBMIT_CAPTIONS, "export shared")

    def _enter(self, stage, folder, *lines):
        release = load(self.copy(stage, folder) / "workspace")
        write_entries(folder, release, well=True)
        for line in lines:
            self.run(folder, line)
        write_entries(folder, release, well=False)

    def _tagged(self, folder):
        self.run(self.copy("finished", folder), COMMANDS["annotate"][1])
        rows = (f"desk/{number}.jpg,harbour\n" for number in range(PHOTOS))
        (folder / "reviewed.csv").write_text("path,word\n" + "".join(rows))

    def _aged(self, folder):
        """Three days of `daily`, of which the second's release will be thinned."""
        self.copy("nothing", folder)
        for day in range(3):
            configure(folder, publish(self.site, range(PHOTOS + day), "/growing"))
            self.run(folder, "daily", day=day)
        publish(self.site, range(PHOTOS + 3), "/growing")  # or the next day would make no release, and fail
