"""The models to benchmark: ours by name, and other people's by `module:Class` or an entry point."""

import difflib
import hashlib
import inspect
import json
import logging
import pkgutil
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import CutlineError
from ...common.files import file_sha256
from ...models.base import Grid, Model
from ...models.features.encoder import has_torch
from .external_models import one_line_errors
from .inputs import EMBEDDINGS, EXACT_EMBEDDINGS, input_version

ENTRY_POINTS = "cutline.models"
ANY_SIZE = sys.maxsize
DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"

log = logging.getLogger(__name__)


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
        with one_line_errors(f"cannot load the model {self.target}: "):
            cls = pkgutil.resolve_name(self.target)
        if not (inspect.isclass(cls) and hasattr(cls, "fit") and hasattr(cls, "predict_scores")):
            raise CutlineError(f"{self.target} is not a class with `fit` and `predict_scores`")
        return cls

    def make(self, **parameters: Any) -> Model:
        """An argument that has no default, and is not given, takes its first value in the tuning grid."""
        asked = inspect.signature(self.cls).parameters.values()
        grid = self.grid
        needed = {p.name: grid[p.name][0] for p in asked if p.default is p.empty and p.name in grid}
        return self.cls(**{**needed, **self.fixed, **parameters})

    @property
    def inputs(self) -> str:
        return self.takes or getattr(self.cls, "inputs", "grid")

    @property
    def encoder(self) -> str | None:
        return self.inputs.partition(":")[2] or None

    def with_encoder(self, encoder: str) -> "Entry":
        """This model on another encoder's embeddings, under the name MODEL@ENCODER."""
        if not self.encoder:
            raise CutlineError(f"the model {self.name} uses no encoder")
        if encoder == self.encoder:
            return self
        folder = Path(encoder).expanduser()
        shown, source = (folder.resolve().name, folder.resolve()) if folder.is_dir() else (encoder, encoder)
        return replace(self, name=f"{self.name}@{shown}", takes=f"{self.inputs.partition(':')[0]}:{source}")

    def is_quick(self, photos: int) -> bool:
        """Whether it runs by default. Another package's model says so itself, in `quick_up_to`."""
        try:
            return photos <= (self.quick_up_to if self.is_ours else getattr(self.cls, "quick_up_to", 0))
        except CutlineError as error:
            log.warning("%s", error)
            return False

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
        return {
            name: [value.item() if isinstance(value, np.generic) else value for value in values]
            for name, values in grid.items()
            if name not in self.fixed
        }

    def grid_for(self, photos: int) -> Grid:
        """The values that are tried with this many training photos."""
        limits = getattr(self.cls, "tuning_limits", {}).items()
        dropped = [choice for choice, most in limits if photos > most]
        return {name: [v for v in values if (name, v) not in dropped] for name, values in self.grid.items()}

    @property
    def training_data_ends(self) -> date | None:
        declared = getattr(self.cls, "training_data_ends", None)
        return date.fromisoformat(str(declared)[:10]) if declared else None

    @property
    def recipe(self) -> str:
        """Changes with the model's code, its settings or its inputs, so that a stale result is run again."""
        file = Path(inspect.getfile(self.cls))
        files = sorted(file.parent.rglob("*.py")) if self.is_ours else [file]
        code = list(map(file_sha256, files))
        parts = [self.target, self.fixed, self.grid, input_version(self.inputs), code]
        return hashlib.sha256(json.dumps(parts, default=repr, sort_keys=True).encode()).hexdigest()[:16]


def _ours(name: str, cls: str, takes: str, quick_up_to: int, **fixed: Any) -> tuple[str, Entry]:
    return name, Entry(name, f"cutline.models:{cls}", fixed, takes, quick_up_to)


BUILT_IN = dict(
    [
        _ours("frequency", "Frequency", "photos", ANY_SIZE),
        _ours("crm-original", "CRM", "grid", 20_000, position_weights=False),
        _ours("crm", "CRM", "grid", ANY_SIZE),
        _ours("crm-voting", "CRM", "grid", 10_000, search="voting"),
        _ours("mbrm", "MBRM", "grid", 20_000),
        _ours("cooccurrence", "Cooccurrence", "segments", 2_000),
        _ours("translation", "Translation", "segments", 2_000),
        _ours("cmrm", "CMRM", "segments", 2_000),
        _ours("pwdd-unweighted", "PWDD", "segments", 2_000, weighted=False),
        _ours("pwdd", "PWDD", "segments", 2_000),
        # These download an encoder, so they run only when asked for.
        _ours("2pknn", "TwoPassKNN", f"{EMBEDDINGS}{DINOV2}+{SIGLIP}", 0),
        _ours("neural", "Neural", f"{EMBEDDINGS}{DINOV2}+{SIGLIP}", 0),
        _ours("zero-shot", "ZeroShot", EXACT_EMBEDDINGS + SIGLIP, 0),
    ]
)


def installed() -> dict[str, Entry]:
    """Our models, then those that installed packages offer."""
    offered = {point.name: Entry(point.name, point.value) for point in entry_points(group=ENTRY_POINTS)}
    return BUILT_IN | {name: entry for name, entry in sorted(offered.items()) if name not in BUILT_IN}


def choose(names: Iterable[str], photos: int, encoder: str | None = None) -> list[Entry]:
    """The models with these names, where 'all' is every one; with no name, the quick ones at this size.

    `encoder` replaces the encoder of each that has one and names none itself.
    """
    known = installed()
    everything = [
        name for name, entry in known.items() if has_torch() or not (entry.is_ours and entry.encoder)
    ]
    names = [each for name in names for each in (everything if name.lower() == "all" else [name])]
    entries = [find(name) for name in names] or [e for e in known.values() if e.is_quick(photos)]
    if encoder:
        if not any(entry.encoder for entry in entries):
            raise CutlineError("an encoder needs a model that uses one: 2pknn, neural or zero-shot")
        entries = [e.with_encoder(encoder) if e.encoder and "@" not in e.name else e for e in entries]
    return list({entry.name: entry for entry in entries}.values())


def find(name: str) -> Entry:
    """The model with this name: ours, an entry point's or module:Class, perhaps followed by @ENCODER."""
    known = installed()
    name, _, encoder = name.partition("@")
    if file := re.fullmatch(r"(.+)\.py:(\w+)", name):
        module = ".".join(Path(file[1]).parts)
        hint = f"{module}:{file[2]}" if re.fullmatch(r"\w+(\.\w+)*", module) else "module:Class"
        raise CutlineError(f"name a model as Python imports it from this folder or the workspace: {hint}")
    entry = known.get(name) or known.get(name.lower()) or (Entry(name, name) if ":" in name else None)
    if not entry:
        near = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"did you mean '{near[0]}'?" if near else f"use {', '.join(known)}, all or module:Class"
        raise CutlineError(f"there is no model '{name}'; {hint}")
    return entry.with_encoder(encoder) if encoder else entry
