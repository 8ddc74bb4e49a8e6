"""Finding a photo inside the bars or the blurred fill that pad it to another shape.

Padding shows as two smooth margins of one width, each of which ends at a straight edge.
"""

import numpy as np
from PIL import Image

SIDE = 160  # the picture is looked at as a square with this side
MIN_MARGIN, MAX_MARGIN = 5, 62  # of those pixels: from 3% to 39% on each side
EDGE_WIDTH = 3  # resizing and JPEG spread an edge this far
MAX_STEP = 12  # grey levels. A long edge counts for more than a strong one
NOISE = 0.8
MIN_CONTRAST = 1.8  # of the edges over the margins. A false alarm costs only a second signature


def unpadded(pixels: np.ndarray) -> np.ndarray | None:
    """The part of a picture (height, width, 3) inside its padding, or None if it seems to have none."""
    square = Image.fromarray(pixels).convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    grey, (height, width) = np.asarray(square, np.float32), pixels.shape[:2]
    top, left = int(_margin(grey.T) * height), int(_margin(grey) * width)
    return pixels[top : height - top, left : width - left] if top or left else None


def _margin(grey: np.ndarray) -> float:
    """The share of the width that is padding, on the left and again on the right."""
    detail = np.minimum(np.abs(np.diff(grey, 2)), MAX_STEP).mean(axis=0)
    sides = np.array([detail[: MAX_MARGIN + 1], detail[: -MAX_MARGIN - 2 : -1]])
    edges = np.maximum(sides[:, :-1], sides[:, 1:])[:, MIN_MARGIN:].mean(axis=0)
    margins = np.maximum.accumulate(sides.mean(axis=0))[MIN_MARGIN - EDGE_WIDTH : -EDGE_WIDTH - 1]
    contrast = edges / (margins + NOISE)
    return (MIN_MARGIN + int(contrast.argmax()) + 3) / SIDE if contrast.max() >= MIN_CONTRAST else 0
