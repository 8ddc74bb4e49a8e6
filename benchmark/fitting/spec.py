"""All that a model declares about itself, read here and nowhere else. Ours declare it as users' models do."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, cast

import numpy as np

from ...common.code import code_digest
from ...common.errors import CutlineError
from ...models.base import Grid, Limits, Model
from ..digests import digest
from ..results.parameters import publishable
from .cutoffs import Cutoff, encoder_cutoff
from .external_models import is_built_in
from .inputs import encoder_label, encoders_of, input_version, reads_text

Parameters = dict[str, Any]

# Tuning imports the metrics, so a change to either makes every result stale.
_PROTOCOL = "cutline.benchmark.fitting.tuning"
_SHARED_STEPS = ("with_words", "similarity", "scores_and_ranking")


@dataclass(frozen=True)
class ModelSpec:
    """A model's declaration. docs/your-model.md describes the members of a class that it is read from."""

    name: str  # as on a leaderboard
    cls: type
    fixed: Mapping[str, Any]  # constructor arguments that are not tuned
    input_kind: str  # see `inputs.py`
    tuning_grid: Grid
    tuning_limits: Limits
    word_counts: bool  # whether labels say how often each term occurs, rather than 0 or 1
    learns_from_photos: bool  # if not, the training photos' features are never computed
    quick_up_to: int
    training_data_ends: date | None
    declares_pretraining: bool | None  # None if it does not say
    is_random: bool  # whether its scores depend on the seed
    wants_terms: bool
    term_embeddings: Literal["unwanted", "optional", "required"]
    prompts: tuple[str, ...]  # if there are any, `term_embeddings` has each term in each
    shares_similarity: bool  # whether it is a `SimilarityModel`
    word_parameters: tuple[str, ...]  # those that `with_words` may change
    query_parameters: tuple[str, ...]  # those that may change without a new fit
    has_ranking: bool
    has_nearest: bool
    has_regions: bool

    @classmethod
    def of(cls, model: Any, name: str = "", fixed: Mapping[str, Any] | None = None) -> "ModelSpec":
        """Read the declaration of the class `model`."""
        if not (isinstance(model, type) and hasattr(model, "fit") and hasattr(model, "predict_scores")):
            raise CutlineError(f"{name or model} is not a class with `fit` and `predict_scores`")
        fixed, asked = fixed or {}, inspect.signature(cast(Any, model).fit).parameters
        text, ends = asked.get("term_embeddings"), getattr(model, "training_data_ends", None)
        shares = all(_unless_altered(model, step) for step in _SHARED_STEPS)
        return cls(
            name=name or model.__name__,
            cls=model,
            fixed=fixed,
            input_kind=getattr(model, "inputs", "grid"),
            tuning_grid={
                parameter: [value.item() if isinstance(value, np.generic) else value for value in values]
                for parameter, values in getattr(model, "tuning_grid", {}).items()
                if parameter not in fixed
            },
            tuning_limits=getattr(model, "tuning_limits", {}),
            word_counts=getattr(model, "word_counts", False),
            learns_from_photos=_unless_altered(model, "learns_from_photos", True),
            quick_up_to=getattr(model, "quick_up_to", 0),
            training_data_ends=date.fromisoformat(str(ends)[:10]) if ends else None,
            declares_pretraining=_unless_altered(model, "pretrained"),
            is_random=getattr(model, "is_random", False),
            wants_terms="terms" in asked,
            term_embeddings=("required" if text.default is text.empty else "optional")
            if text
            else "unwanted",
            prompts=tuple(_unless_altered(model, "prompts", ())),
            shares_similarity=shares,
            word_parameters=_unless_altered(model, "word_parameters", ()) if shares else (),
            query_parameters=_unless_altered(model, "query_parameters", ()),
            has_ranking=bool(_unless_altered(model, "predict_ranking")),
            has_nearest=hasattr(model, "nearest"),
            has_regions=hasattr(model, "best_regions"),
        )

    def make(self, **parameters: Any) -> Model:
        """An argument that has no default, and is not given, takes its first value in the tuning grid."""
        asked, grid = inspect.signature(self.cls).parameters.values(), self.tuning_grid
        needed = {p.name: grid[p.name][0] for p in asked if p.default is p.empty and p.name in grid}
        return self.cls(**{**needed, **self.fixed, **parameters})

    def grid_for(self, photos: int) -> Grid:
        """The values that are tried with this many training photos."""
        dropped = [choice for choice, most in self.tuning_limits.items() if photos > most]
        grid = self.tuning_grid.items()
        return {name: [value for value in values if (name, value) not in dropped] for name, values in grid}

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.cls)

    @property
    def encoder(self) -> str | None:
        """Its name as it may be published: a folder's without its place."""
        return encoder_label(self.input_kind) or None

    @property
    def encoder_revision(self) -> str | None:
        return "+".join(encoder.revision for encoder in encoders_of(self.input_kind)) or None

    @property
    def pretrained(self) -> bool | None:
        """Whether it learned from more than the release. None if that is unknown."""
        return True if self.encoder or self.training_data_ends else self.declares_pretraining

    def training_cutoff(self, given: date | None = None) -> Cutoff:
        """The last day of its pretraining data: as the user gives it, else the class, else its encoders."""
        if given or self.training_data_ends:
            return Cutoff(given or self.training_data_ends, "user" if given else "declared")
        return encoder_cutoff(*encoders_of(self.input_kind))

    def published(self, parameters: Parameters) -> Parameters:
        """Chosen parameters as a result records them."""
        return publishable(parameters)

    def seeded(self, seed: int) -> Parameters:
        """The constructor arguments that hand a random model its seed."""
        names = inspect.signature(self.cls).parameters.keys() & {"seed", "random_state"}
        return dict.fromkeys(names - self.fixed.keys(), seed) if self.is_random else {}

    @property
    def text_prior(self) -> bool:
        """Whether `fit` is given the encoder's embeddings of the terms."""
        wish = self.term_embeddings
        return wish == "required" or (wish == "optional" and reads_text(self.input_kind))

    @property
    def cache_key(self) -> str:
        """Changes with the model's code, the local code that it imports, its settings, and the protocol."""
        code = code_digest(self.cls.__module__, _PROTOCOL)
        parts = [self.cls.__qualname__, self.fixed, self.tuning_grid, input_version(self.input_kind), code]
        return digest(json.dumps(parts, default=repr, sort_keys=True))


def _unless_altered(model: type, member: str, default: Any = None) -> Any:
    """A member that speaks for how a class fits and scores, such as a step that saves work.

    One of our models' does not hold for a subclass that fits or scores in its own way.
    """
    classes = [(is_built_in(each), vars(each)) for each in model.__mro__]
    altered = any(own.keys() & {"fit", "predict_scores", "scores_from"} for ours, own in classes if not ours)
    return next((own[member] for ours, own in classes if member in own and not (ours and altered)), default)
