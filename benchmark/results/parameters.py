"""Chosen parameters as a result records them, for anyone to read."""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

HIDDEN = "(a path)"

_HUB_NAME = re.compile(r"\w[\w-]*/[\w-]+(\.\d[\w-]*)*")  # owner/model-1.5, but not folder/weights.pt


def publishable(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """`parameters` as JSON values, with HIDDEN for each that holds a path or an address, however deep."""
    plain = json.loads(json.dumps(parameters, default=_as_text))
    return {name: HIDDEN if _has_path(value) else value for name, value in plain.items()}


def _as_text(value: object) -> str:
    return HIDDEN if isinstance(value, os.PathLike) else repr(value)


def _has_path(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_path, [*value, *value.values()] if isinstance(value, dict) else value))
    if not isinstance(value, str):
        return False
    if _HUB_NAME.fullmatch(value):  # users' models are found on `sys.path`, and their files lie beside them
        return any(os.path.exists(Path(folder, value)) for folder in (".", *sys.path))  # noqa: PTH110
    return "/" in value or "\\" in value
