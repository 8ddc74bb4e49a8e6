import pytest

from cutline.benchmark import KeywordWriter


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "desk").mkdir()
    return tmp_path / "desk"


@pytest.fixture
def writer(tmp_path, desk):
    """Makes a writer, as each run of the command does."""
    return lambda **options: KeywordWriter(tmp_path / "workspace", [desk], **options)
