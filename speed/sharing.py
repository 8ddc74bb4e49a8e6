"""Export beside a bare copy, and hydrate beside a bare download: `python -m speed.sharing MANIFEST`.

The release is synthetic, made as in `speed.importing`, and its photos are served from loopback with no delay.
"""

import argparse
import csv
import hashlib
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import requests

from cutline.crawler import fetch_wanted
from cutline.dataset import Release, build, export, import_path
from cutline.dataset.files import write_atomically
from cutline.dataset.hydration import Hydration
from cutline.dataset.images import inspect_photo
from speed.importing import make_input, print_rates

SERVER = """
import functools, http.server, sys
class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, log_message = "HTTP/1.1", True, lambda *_: None
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=sys.argv[1]))
print(server.server_port, flush=True)
server.serve_forever()
"""


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    with subprocess.Popen([sys.executable, "-c", SERVER, folder], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.terminate()


def make_release(folder: Path, origin: str, count: int) -> Release:
    """A given split keeps photos that look alike, as these all do."""
    with (folder / "given.csv").open("w", encoding="utf-8", newline="") as file:
        rows = (
            [f"{n}.jpg", f"{origin}/{n}.jpg", f"w{n % 97};w{n % 89}", "train" if n % 3 else "test"]
            for n in range(count)
        )
        csv.writer(file).writerows([["image", "image_url", "keywords", "split"], *rows])
    import_path(folder.with_name("author"), folder / "given.csv")
    return build(folder.with_name("author"))


def download(release: Release, target: Path) -> None:
    """Sixteen threads that check and durably write each photo, with no robots.txt, guard, queue or record."""
    local = threading.local()

    def get(url: str, sha256: str) -> None:
        if not hasattr(local, "session"):
            local.session = requests.Session()
            local.session.trust_env = False
        data = local.session.get(url, timeout=60).content
        assert hashlib.sha256(data).hexdigest() == sha256
        inspect_photo(data)
        write_atomically(target / sha256[:2] / sha256, data)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(get, release.photos["image_url"], release.photos["sha256"]))


def hydrate(folder: Path, workspace: Path) -> None:
    hydration = Hydration(workspace, folder)
    fetch_wanted(workspace, delay=0, allow=["127.0.0.1"], source=hydration.source)
    assert not hydration.coverage().absent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path, help="a CSV file with the columns image and caption")
    parser.add_argument("--photos", type=int, default=5_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, serving(Path(name) / "input") as origin:
        root, count = Path(name), arguments.photos
        release = make_release(make_input(arguments.manifest, root / "input", count).parent, origin, count)
        steps: dict[str, Callable[[], object]] = {
            "copy the files only": partial(
                shutil.copytree, release.workspace.archive / "photos", root / "copy"
            )
        }
        for format in ("imagefolder", "webdataset", "csv", "urls"):
            steps[f"export {format}"] = partial(export, release, root / format, format)
        steps["download on threads"] = partial(download, release, root / "download")
        steps["hydrate"] = partial(hydrate, root / "urls", root / "reader")
        print_rates(steps, count)


if __name__ == "__main__":
    main()
