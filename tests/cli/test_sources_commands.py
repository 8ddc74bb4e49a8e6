import json
import signal
import subprocess

from cutline.dataset.archive import Archive, Sighting
from tests.crawler.site import Site
from tests.support import COMMAND, cutline, photo_bytes


def test_from_init_to_a_checked_source(tmp_path):
    with Site() as site:
        url = site.stories([1])
        cutline(tmp_path, "init", "--contact", "ada@quay.example")
        cutline(tmp_path, "sources", "add", url, "--name", "[red]Quay\x1b[2J")
        listed = cutline(tmp_path, "sources").stdout
        assert url in listed
        assert "[red]Quay" in listed
        assert "\x1b" not in listed
        (check,) = json.loads(cutline(tmp_path, "sources", "check", url, "--delay", 0, "--json").stdout)
    assert (check["permission"], check["photos"]) == ("allowed", 1)
    assert "ada@quay.example" in site.hits[0].headers["User-Agent"]


def test_status_verify_and_remove(tmp_path):
    with Archive(tmp_path, create=True) as archive:
        files = [archive.store(photo_bytes(n)) for n in range(2)]
        for file in files:
            archive.add(file, Sighting(source="mine.csv"))
        archive.path(files[0].sha256).unlink()

    failed = cutline(tmp_path, "verify", check=False)
    assert failed.returncode == 1
    assert f"missing-photo {files[0].sha256}" in failed.stdout
    assert "To mend" in failed.stdout

    assert "Would remove 2 photos" in cutline(tmp_path, "remove", "--source", "mine.csv", "--dry-run").stdout
    cutline(tmp_path, "remove", files[0].sha256[:16])
    assert "all is well" in cutline(tmp_path, "verify").stdout
    assert json.loads(cutline(tmp_path, "status", "--json").stdout)["photos"] == 1


def test_status_loads_nothing_heavy(tmp_path):
    Archive(tmp_path, create=True).close()
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "-C", tmp_path, "status"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in loaded
    assert not loaded & {"pandas", "numpy", "scrapy"}


def test_schedule_prints_a_cron_line(tmp_path):
    assert cutline(tmp_path, "schedule", "--at", "4:15", "--cron").stdout.startswith("15 4 * * * ")


def test_schedule_runs_daily_and_stops_when_asked(tmp_path):
    (tmp_path / "cutline.toml").write_text("[broken")
    with subprocess.Popen(
        [*COMMAND, "-C", tmp_path, "schedule"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            lines = []
            for line in process.stderr:
                lines.append(line)
                if "Trying again" in line:
                    break
            assert any("not valid UTF-8 TOML" in line for line in lines)
            assert process.poll() is None
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()
