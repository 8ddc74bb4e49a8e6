"""Loading a library without an optional companion that is slow to load."""

import importlib
import sys


def import_without(module: str, companion: str) -> None:
    """Import `module` as if `companion` were not installed. Once that is loaded, there is nothing to save."""
    if companion not in sys.modules:
        sys.modules[companion] = None  # pyright: ignore[reportArgumentType]
        try:
            importlib.import_module(module)
        finally:
            del sys.modules[companion]
