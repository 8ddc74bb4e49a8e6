"""The tutorials work as typed, and print what they show."""

import pytest

from cutline.models.features.encoder import SIGLIP, Encoder, EncoderError
from tests.docs.reader import Reader, shows
from tests.support import ROOT


# The collages repeat eight cut-outs, so a few are near the threshold for copies, and may fall either way.
@pytest.mark.parametrize(("name", "counts_may_differ"), [("benchmark", 8), ("crawl", 0), ("library", 3)])
def test_a_tutorial(name, counts_may_differ, tmp_path):
    if name == "library":
        try:
            assert Encoder(SIGLIP).folder
        except EncoderError as error:
            pytest.skip(str(error))
    with Reader(tmp_path, counts_may_differ) as reader:
        reader.follow(ROOT / "docs" / "tutorials" / f"{name}.md")


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("Release a1\ncrm 0.500 0.1\n12 photos", True),
        ("Release ...\n...\n12 photos", True),
        ("Release a1\ncrm 0.400 0.1\n12 photos", False),
        ("Release a1\ncrm 0.500 0.1\n13 photos", False),
        ("Release a1\n12 photos", False),
        ("Release a1\ncrm 0.500 0.1", False),
    ],
)
def test_only_rounding_timing_and_layout_may_differ(shown, agrees):
    assert shows(shown, "Release a1\n─────\ncrm   0.510   12.5\n\n12 photos\n") == agrees


def test_the_keywords_shown_must_be_given_to_that_photo():
    printed = "a.jpg  cup 0.94  coffee 0.94\nb.jpg  cat 0.9\n"
    assert shows("a.jpg  coffee 0.941  cup 0.94\n...", printed)
    assert not shows("a.jpg  cat 0.9\n...", printed)
