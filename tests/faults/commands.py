"""Each command that writes, with the state from which it starts."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count

from cutline.dataset import load
from tests.faults.desk import PHOTOS, configure, publish, write_desk
from tests.faults.processes import Ended, run
from tests.faults.state import contents

# Noon, and early in a month, so that no release's name or month depends on when the tests run.
START = datetime(datetime.now(UTC).year + 1, 1, 10, 12, tzinfo=UTC)

SUBMIT = "submit scores.csv --name guest --vocabulary named-entity"
COMMANDS = {
    "init": ("nothing", "init --contact desk@example.org"),
    "sources-add": ("configured", "sources add https://news.example/feed"),
    "crawl": ("configured", "crawl"),
    "import-manifest": ("nothing", "import desk/photos.csv"),
    "import-folder": ("configured", "import desk"),
    "import-workspace": ("beside-another", "import other"),
    "build": ("crawled", "build"),
    "bench": ("built", "bench --model crm"),
    "submit": ("finished", SUBMIT),
    "report": ("finished", "report"),
    "daily": ("configured", "daily"),
    "daily-thinning": ("aged", "daily"),
    "export": ("built", "export out"),
    "hydrate": ("beside-another", "hydrate shared --allow 127.0.0.1"),
    "remove": ("finished", "remove desk/3.jpg desk/8.jpg"),
    "train": ("finished", "train tagger --vocabulary entire-caption"),
    "annotate": ("finished", "annotate desk --format xmp"),
    "search": ("finished", "search ferry --folder desk"),
}


@dataclass(frozen=True)
class Undisturbed:
    before: dict
    after: dict
    ended: Ended


class Stages:
    """Folders that hold `desk/` and `workspace/` at each stage of the flow. Each is made on demand."""

    def __init__(self, root, site):
        self.root, self.site = root, site
        self.feed = publish(site, range(PHOTOS))
        self._turns = count()
        self.folder = cache(self._folder)
        self.undisturbed = cache(self._undisturbed)

    def copy(self, stage, folder):
        return shutil.copytree(self.folder(stage), folder)

    def run(self, folder, line, *, day=0, **options):
        now = START + timedelta(days=day, seconds=2 * next(self._turns))
        return run(folder, *line.split(), now=now, **options)

    def start(self, command, folder):
        """Make `folder` ready for one of COMMANDS."""
        return self.copy(COMMANDS[command][0], folder)

    def attempt(self, command, folder, **options):
        stage, line = COMMANDS[command]
        return self.run(folder, line, day=40 * (stage == "aged"), check=False, **options)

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

    def _configured(self, folder):
        configure(self.copy("nothing", folder), self.feed)

    def _crawled(self, folder):
        self.run(self.copy("configured", folder), "crawl")

    def _built(self, folder):
        self.run(self.copy("crawled", folder), "build first")

    def _beside_another(self, folder):
        self.run(self.copy("built", folder), "export shared --format urls")
        (folder / "workspace").rename(folder / "other")
        configure(folder)

    def _finished(self, folder):
        """Its site, submission and model are out of date, so that the commands have something to replace."""
        ids = load(self.folder("built") / "workspace").photos.query("split == 'test'")["id"]

        def write_scores(sign):
            rows = (f"{photo},Maria Keller,{sign * rank}\n" for rank, photo in enumerate(ids))
            (folder / "scores.csv").write_text("id,term,score\n" + "".join(rows))

        self.copy("built", folder)
        write_scores(1)
        for line in (SUBMIT, "report", "bench --model crm", "train tagger"):
            self.run(folder, line)
        write_scores(-1)

    def _aged(self, folder):
        """Three days of `daily`, of which the second's release will be thinned."""
        self.copy("nothing", folder)
        for day in range(3):
            configure(folder, publish(self.site, range(PHOTOS + day), "/growing"))
            self.run(folder, "daily", day=day)
        publish(self.site, range(PHOTOS + 3), "/growing")  # or the next day would make no release, and fail
