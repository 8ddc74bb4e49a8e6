import pytest

from cutline.dataset.archive.staging import Staging, sweep


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("count", [1, 20])
def test_files_appear_when_the_block_ends_and_survive_a_sweep(tmp_path, count):
    files = {tmp_path / f"{n:02}" / f"{n:02}ab": bytes([n]) for n in range(count)}
    with Staging(tmp_path) as staging:
        for path, data in [*files.items()] * 2:
            staging.write(path.name, data)
        sweep(tmp_path)
        assert not any(path.exists() for path in files)
    assert files_in(tmp_path) == files


def test_a_failed_batch_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), Staging(tmp_path) as staging:
        staging.write("abcd", b"whole")
        raise KeyboardInterrupt
    assert not files_in(tmp_path)


def test_only_a_killed_writers_files_are_swept(tmp_path):
    for name in (f".{'a' * 32}-0.partial", f".{'a' * 32}.lock", f".{'b' * 32}.lock", ".keep"):
        (tmp_path / name).touch()
    sweep(tmp_path)
    assert [*files_in(tmp_path)] == [tmp_path / ".keep"]
