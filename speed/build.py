"""Time a cold `cutline build` of a synthetic archive, the next day's, and one with nothing new.

python -m speed.build WORKSPACE MANIFEST CAPTIONS [--photos 56117]
"""

import shutil
import sys

from speed.synthetic import LAST_DAY, archive_from_arguments
from speed.timing import timed_command


def main() -> None:
    workspace = archive_from_arguments(__doc__)
    for folder in (workspace.cache, workspace.releases):
        shutil.rmtree(folder, ignore_errors=True)
    command = [sys.executable, "-m", "cutline.cli", "-C", workspace.root, "build"]
    timings = {
        "cold": timed_command(*command, "--until", LAST_DAY),
        "one more day": timed_command(*command),
        "nothing new": timed_command(*command),
    }
    print(f"\n{'build':<14}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'wall / cold':>13}")
    for name, timing in timings.items():
        share = timing.wall / timings["cold"].wall
        print(f"{name:<14}{timing.wall:>8.1f}{timing.cpu:>8.1f}{timing.peak_mb:>9.0f}{share:>13.1%}")


if __name__ == "__main__":
    main()
