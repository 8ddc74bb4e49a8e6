"""The models to benchmark: ours by name, and other people's by `module:Class` or an entry point."""

import difflib
import hashlib
import inspect
import json
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ..dataset.errors import CutlineError
from ..models.base import Grid, Model
from .inputs import input_version

ENTRY_POINTS = "cutline.models"
ANY_SIZE = sys.maxsize


@dataclass(frozen=True)
class Entry:
    """A model's name, and how to make it. Nothing is imported until it is used."""

    name: str
    target: str  # module:Class
    fixed: Mapping[str, Any] = field(default_factory=dict)
    takes: str | None = None  # the kind of inputs; else the class's own `inputs`; else grid features
    quick_up_to: int = 0  # it is in the default set for releases with at most this many photos

    @cached_property
    def cls(self) -> type:
        try:
            cls = pkgutil.resolve_name(self.target)
        except (ImportError, AttributeError, ValueError) as error:
            raise CutlineError(f"cannot load the model {self.target}: {error}") from error
        if not (inspect.isclass(cls) and hasattr(cls, "fit") and hasattr(cls, "predict_scores")):
            raise CutlineError(f"{self.target} is not a class with `fit` and `predict_scores`")
        return cls

    def make(self, **parameters: Any) -> Model:
        return self.cls(**{**self.fixed, **parameters})

    @property
    def inputs(self) -> str:
        return self.takes or getattr(self.cls, "inputs", "grid")

    @property
    def is_ours(self) -> bool:
        return self.target.startswith("cutline.")

    @property
    def word_counts(self) -> bool:
        """Whether `fit` gets how often each term occurs, as the papers' models do, rather than 0 or 1."""
        return getattr(self.cls, "word_counts", self.is_ours)

    @property
    def grid(self) -> Grid:
        grid = getattr(self.cls, "tuning_grid", {})
        return {name: values for name, values in grid.items() if name not in self.fixed}

    @property
    def training_data_ends(self) -> date | None:
        declared = getattr(self.cls, "training_data_ends", None)
        return date.fromisoformat(str(declared)[:10]) if declared else None

    @property
    def recipe(self) -> str:
        """Changes with the model's code, its settings or its inputs, so that a stale result is run again."""
        file = Path(inspect.getfile(self.cls))
        files = sorted(file.parent.glob("*.py")) if self.is_ours else [file]
        code = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
        parts = [self.target, self.fixed, self.grid, input_version(self.inputs), code]
        return hashlib.sha256(json.dumps(parts, default=repr, sort_keys=True).encode()).hexdigest()[:16]


def _ours(name: str, cls: str, takes: str, quick_up_to: int, **fixed: Any) -> tuple[str, Entry]:
    return name, Entry(name, f"cutline.models:{cls}", fixed, takes, quick_up_to)


BUILT_IN = dict(
    [
        _ours("frequency", "Frequency", "photos", ANY_SIZE),
        _ours("crm-original", "CRM", "grid", ANY_SIZE, position_weights=False),
        _ours("crm", "CRM", "grid", ANY_SIZE),
        _ours("crm-voting", "CRM", "grid", 10_000, search="voting"),
        _ours("mbrm", "MBRM", "grid", 60_000),
        _ours("cooccurrence", "Cooccurrence", "segments", 2_000),
        _ours("translation", "Translation", "segments", 2_000),
        _ours("cmrm", "CMRM", "segments", 2_000),
        _ours("pwdd-unweighted", "PWDD", "segments", 2_000, weighted=False),
        _ours("pwdd", "PWDD", "segments", 2_000),
    ]
)


def installed() -> dict[str, Entry]:
    """Our models, then those that installed packages offer."""
    offered = {point.name: Entry(point.name, point.value) for point in entry_points(group=ENTRY_POINTS)}
    return BUILT_IN | {name: entry for name, entry in sorted(offered.items()) if name not in BUILT_IN}


def choose(names: Iterable[str], photos: int) -> list[Entry]:
    """The models with these names, where 'all' is every one; with no name, the quick ones at this size."""
    known = installed()
    chosen: dict[str, Entry] = {}
    for name in names:
        if name.lower() == "all":
            chosen |= known
        elif entry := known.get(name) or known.get(name.lower()):
            chosen[entry.name] = entry
        elif ":" in name:
            chosen[name] = Entry(name, name)
        else:
            near = difflib.get_close_matches(name.lower(), known, n=1)
            hint = f"did you mean '{near[0]}'?" if near else f"use {', '.join(known)}, all or module:Class"
            raise CutlineError(f"there is no model '{name}'; {hint}")
    return list(chosen.values()) or [entry for entry in known.values() if photos <= entry.quick_up_to]
