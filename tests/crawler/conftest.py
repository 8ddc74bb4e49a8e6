import pytest

from tests.crawler.site import Site


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest.fixture
def other():
    """A second host: another port of the same address."""
    with Site() as served:
        yield served
