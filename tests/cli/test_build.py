from cutline.dataset import load
from tests.dataset.releases.archives import add, daily_rows, row
from tests.support import cutline


def test_build_with_options_and_again_from_its_manifest(tmp_path):
    add(tmp_path, [*daily_rows(8), row(99)])
    printed = cutline(tmp_path, "build", "spring", "--days", "3,1,1,2", "--source", "desk").stdout
    release = load(tmp_path, "spring")
    assert release.fingerprint[:12] in printed
    assert "2024-03-02 to 2024-03-04" in printed
    assert "Left out: 2 outside-period, 1 no-date" in printed

    add(tmp_path, daily_rows(3, first_seed=50))
    assert "The fingerprint matches" in cutline(tmp_path, "build", "again", "--from", "spring").stdout
    assert load(tmp_path, "again").fingerprint == release.fingerprint


def test_mistakes_end_in_one_line(tmp_path):
    for arguments, cause in [([], "has no archive"), (["--from", "a", "--window", "9"], "leave out")]:
        done = cutline(tmp_path, "build", *arguments, check=False)
        assert done.returncode == 1
        assert cause in done.stderr
        assert len(done.stderr.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []
