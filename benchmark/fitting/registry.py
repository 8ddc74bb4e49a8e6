"""Finding models: ours by name, and other people's by `module:Class` or an entry point."""

import difflib
import logging
import pkgutil
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ...common.errors import CutlineError
from ...models.features.encoder import has_torch
from .external_models import one_line_errors
from .inputs import EMBEDDINGS, encoder_label, encoder_names
from .spec import ModelSpec

ENTRY_POINTS = "cutline.models"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NamedModel:
    """A model that is not imported yet, so that one which cannot be stops no other."""

    name: str
    target: str  # module:Class
    fixed: Mapping[str, Any] = field(default_factory=dict)
    input_kind: str | None = None  # in place of the class's, for another encoder

    def load(self) -> ModelSpec:
        with one_line_errors(f"cannot load the model {self.target}: "):
            spec = ModelSpec.of(pkgutil.resolve_name(self.target), self.name, self.fixed)
        return replace(spec, input_kind=self.input_kind or spec.input_kind)

    def with_encoder(self, encoder: str) -> "NamedModel":
        """This model on another encoder's embeddings, under the name MODEL@ENCODER."""
        spec = self.load()
        if not spec.encoder:
            raise CutlineError(f"the model {self.name} uses no encoder")
        names = encoder_names(EMBEDDINGS + encoder)
        if names == encoder_names(spec.input_kind):
            return self
        kind = EMBEDDINGS + "+".join(names)
        return replace(self, name=f"{self.name}@{encoder_label(kind)}", input_kind=kind)

    def is_quick(self, photos: int) -> bool:
        """Whether it runs without being named, on a release of this size."""
        try:
            return photos <= (_OURS[self.name][2] if self.name in _OURS else self.load().quick_up_to)
        except CutlineError as error:
            log.warning("%s", error)
            return False


# A name's class, its fixed arguments, and the most photos at which it runs unasked. That size belongs to the
# name and not to the class, so that a subclass does not join the default set by inheritance.
_OURS: dict[str, tuple[str, dict[str, Any], int]] = {
    "frequency": ("Frequency", {}, sys.maxsize),
    "crm-original": ("CRM", {"position_weights": False}, 20_000),
    "crm": ("CRM", {}, sys.maxsize),
    "crm-voting": ("CRM", {"search": "voting"}, 10_000),
    "mbrm": ("MBRM", {}, 20_000),
    "cooccurrence": ("Cooccurrence", {}, 2_000),
    "translation": ("Translation", {}, 2_000),
    "cmrm": ("CMRM", {}, 2_000),
    "pwdd-unweighted": ("PWDD", {"weighted": False}, 2_000),
    "pwdd": ("PWDD", {}, 2_000),
    # These download an encoder, so they run only when asked for.
    "2pknn": ("TwoPassKNN", {}, 0),
    "neural": ("Neural", {}, 0),
    "zero-shot": ("ZeroShot", {}, 0),
}
BUILT_IN = {name: NamedModel(name, f"cutline.models:{cls}", fixed) for name, (cls, fixed, _) in _OURS.items()}


def installed() -> dict[str, NamedModel]:
    """Our models, then those that installed packages offer."""
    offered = {point.name: NamedModel(point.name, point.value) for point in entry_points(group=ENTRY_POINTS)}
    return BUILT_IN | {name: model for name, model in sorted(offered.items()) if name not in BUILT_IN}


def choose(names: Iterable[str], photos: int, encoder: str | None = None) -> list[NamedModel]:
    """The models with these names, where 'all' is every one; with no name, the quick ones at this size.

    `encoder` replaces the encoder of each that has one and names none itself.
    """
    models = [model for name in names for model in (_runnable() if name.lower() == "all" else [find(name)])]
    models = models or [model for model in installed().values() if model.is_quick(photos)]
    if encoder:
        if not any(model.load().encoder for model in models):
            raise CutlineError("an encoder needs a model that uses one: 2pknn, neural or zero-shot")
        models = [m.with_encoder(encoder) if m.load().encoder and "@" not in m.name else m for m in models]
    return list({model.name: model for model in models}.values())


def find(name: str) -> NamedModel:
    """The model with this name: ours, an entry point's or module:Class, perhaps followed by @ENCODER."""
    known = installed()
    name, _, encoder = name.partition("@")
    if file := re.fullmatch(r"(.+)\.py:(\w+)", name):
        module = ".".join(Path(file[1]).parts)
        hint = f"{module}:{file[2]}" if re.fullmatch(r"\w+(\.\w+)*", module) else "module:Class"
        raise CutlineError(f"name a model as Python imports it from this folder or the workspace: {hint}")
    model = known.get(name) or known.get(name.lower()) or (NamedModel(name, name) if ":" in name else None)
    if not model:
        near = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"did you mean '{near[0]}'?" if near else f"use {', '.join(known)}, all or module:Class"
        raise CutlineError(f"there is no model '{name}'; {hint}")
    return model.with_encoder(encoder) if encoder else model


def _runnable() -> list[NamedModel]:
    models = installed().values()
    return [m for m in models if has_torch() or m.name not in BUILT_IN or not m.load().encoder]
