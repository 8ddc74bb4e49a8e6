"""Helpers for the tests of every folder."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
COMMAND = [sys.executable, "-m", "cutline.cli"]


def cutline(workspace, *arguments, check=True, **options):
    """Run the real command in a process of its own."""
    command = [*COMMAND, "-C", str(workspace), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr, done.stderr
    if check:
        assert done.returncode == 0, done.stderr
    return done


def photo_bytes(seed, size=(240, 160), format="JPEG"):
    """A synthetic photo: smooth random colours, unlike that of any other seed."""
    pixels = np.random.default_rng(seed).integers(0, 256, (8, 12, 3), dtype=np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC).save(buffer, format)
    return buffer.getvalue()
