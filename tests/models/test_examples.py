import doctest

import pytest

from cutline import models
from cutline.models.region_features import draw_region


@pytest.mark.parametrize("documented", [*(getattr(models, name) for name in models.__all__), draw_region])
def test_the_example_in_a_docstring_holds(documented):
    example = doctest.DocTestParser().get_doctest(documented.__doc__, {}, documented.__name__, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed
