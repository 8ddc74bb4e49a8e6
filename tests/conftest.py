import pytest
from hypothesis import settings

from tests.support import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real photos, pages and captions, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED
