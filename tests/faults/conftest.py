import pytest

from tests.crawler.site import Site
from tests.faults.commands import Stages


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    with Site() as site:
        yield Stages(tmp_path_factory.mktemp("stages"), site)


@pytest.fixture
def site():
    with Site() as served:
        yield served
