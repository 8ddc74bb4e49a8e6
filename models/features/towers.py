"""The two halves of a transformers model, each as a network from tensors to one vector a row."""

from collections.abc import Iterable
from typing import Any

import torch
from torch.nn.functional import normalize


class Tower(torch.nn.Module):
    """It takes the inputs with these `names` in order, as a traced network must."""

    def __init__(self, model: Any, names: Iterable[str]) -> None:
        super().__init__()
        self.model: Any = model
        self.names = list(names)

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        inputs = dict(zip(self.names, tensors, strict=True))
        if "input_ids" in inputs:
            return self.model.get_text_features(**inputs).pooler_output
        output = getattr(self.model, "get_image_features", self.model)(**inputs)
        pooled = getattr(output, "pooler_output", None)
        if pooled is None:
            return output.last_hidden_state.mean(1)
        if self.model.config.model_type == "dinov2":  # its authors use both, side by side
            return torch.cat([normalize(pooled), normalize(output.last_hidden_state[:, 1:].mean(1))], dim=1)
        return pooled.flatten(1)
