import pytest

from cutline.common.cache import read_cached, write_cached
from cutline.common.cache.ahead import MIN_ITEMS, caching_ahead
from cutline.common.workers import map_batches

ITEMS = {str(number): number for number in range(MIN_ITEMS + 50)}


def encoded(numbers):
    return [str(number).encode() for number in numbers]


def test_what_is_missing_is_cached_while_other_work_shares_the_workers(tmp_path):
    path = tmp_path / "cache.sqlite"
    list(write_cached(path, [[("7", b"kept")]]))
    with caching_ahead(path, encoded, ITEMS, 100):
        assert list(map_batches(encoded, [1, 2], description="Other", batch_size=1)) == [[b"1"], [b"2"]]
    assert dict(read_cached(path, ITEMS)) == {key: key.encode() for key in ITEMS} | {"7": b"kept"}


def test_an_error_in_the_block_comes_through_and_leaves_the_workers_usable(tmp_path):
    with pytest.raises(ZeroDivisionError), caching_ahead(tmp_path / "cache.sqlite", encoded, ITEMS, 100):
        raise ZeroDivisionError
    assert list(map_batches(encoded, [1, 2], description="Other", batch_size=1)) == [[b"1"], [b"2"]]
