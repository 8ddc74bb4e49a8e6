"""The examples in the docstrings give what they show."""

import doctest
from importlib import import_module

from cutline.dataset import captions
from cutline.dataset.credits import split_credit

PUBLIC = [*(getattr(captions, name) for name in captions.__all__), split_credit]


def test_examples():
    results = [doctest.testmod(import_module(name)) for name in {one.__module__ for one in PUBLIC}]
    assert sum(one.attempted for one in results) > 10
    assert not any(one.failed for one in results)
