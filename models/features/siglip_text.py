"""SigLIP 2's text tower in NumPy (Tschannen et al. 2025), for a search that must answer at once.

Loading PyTorch, transformers and the full tokenizer takes several seconds. This maps the weights' file and
reads only what one query needs. It computes in 32 bits, so its vectors are those of transformers.
"""

import json
from pathlib import Path

import numpy as np

TOKENS = 64
_PREFIX = "text_model."
_DEFAULTS = {"num_attention_heads": 12, "layer_norm_eps": 1e-6, "hidden_act": "gelu_pytorch_tanh"}


class SiglipText:
    """The text tower of the model in `folder`. Raises ValueError or OSError if it is of another kind."""

    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        config = json.loads((folder / "config.json").read_bytes())
        tokenizer = json.loads((folder / "tokenizer_config.json").read_bytes())
        self._config = _DEFAULTS | config.get("text_config", {})
        if not (
            config.get("model_type") in ("siglip", "siglip2")
            and tokenizer.get("tokenizer_class") == "GemmaTokenizer"
            and not tokenizer.get("add_bos_token", True)
            and self._config["hidden_act"] == _DEFAULTS["hidden_act"]
        ):
            raise ValueError("it is not SigLIP 2")
        self._weights = _mapped(folder / "model.safetensors")
        self._layers = sum(name.endswith(".mlp.fc1.bias") for name in self._weights)
        self._pieces = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())

    def __call__(self, text: str) -> tuple[np.ndarray, bool]:
        """The text's unit vector, and whether the text was short enough to be read whole."""
        pieces = self._pieces.encode(text.lower())
        tokens = [*pieces[: TOKENS - 1], self._pieces.eos_id(), *[self._pieces.pad_id()] * TOKENS][:TOKENS]
        states = self._weights["embeddings.token_embedding.weight"][tokens]
        states = states + self._weights["embeddings.position_embedding.weight"][:TOKENS]
        for number in range(self._layers):
            layer = f"encoder.layers.{number}"
            needed = slice(-1 if number == self._layers - 1 else 0, None)  # the answer is the last token's
            states = states[needed] + self._attend(layer, self._norm(f"{layer}.layer_norm1", states), needed)
            hidden = self._linear(f"{layer}.mlp.fc1", self._norm(f"{layer}.layer_norm2", states))
            states += self._linear(f"{layer}.mlp.fc2", _gelu(hidden))
        vector = self._linear("head", self._norm("final_layer_norm", states))[0]
        return vector / np.linalg.norm(vector), len(pieces) < TOKENS

    def _attend(self, layer: str, states: np.ndarray, needed: slice) -> np.ndarray:
        def heads(name: str, rows: np.ndarray) -> np.ndarray:
            projected = self._linear(f"{layer}.self_attn.{name}_proj", rows)
            return projected.reshape(len(rows), self._config["num_attention_heads"], -1).swapaxes(0, 1)

        queries, keys, values = heads("q", states[needed]), heads("k", states), heads("v", states)
        logits = queries @ keys.swapaxes(1, 2) * keys.shape[2] ** -0.5
        shares = np.exp(logits - logits.max(axis=2, keepdims=True))
        mixed = (shares @ values / shares.sum(axis=2, keepdims=True)).swapaxes(0, 1)
        return self._linear(f"{layer}.self_attn.out_proj", mixed.reshape(len(mixed), -1))

    def _linear(self, name: str, rows: np.ndarray) -> np.ndarray:
        return (self._weights[f"{name}.weight"] @ rows.T).T + self._weights[f"{name}.bias"]

    def _norm(self, name: str, rows: np.ndarray) -> np.ndarray:
        centred = rows - rows.mean(axis=1, keepdims=True)
        scale = np.sqrt((centred * centred).mean(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        return centred / scale * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * x * (1 + 0.044715 * x * x)))


def _mapped(path: Path) -> dict[str, np.ndarray]:
    """The text tower's tensors in a safetensors file. The library would copy them all, which is 1.1 GB."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    tensors = {
        name.removeprefix(_PREFIX): about for name, about in header.items() if name.startswith(_PREFIX)
    }
    if {about["dtype"] for about in tensors.values()} != {"F32"}:
        raise ValueError("its weights are not in 32 bits")
    return {
        name: data[start:][slice(*about["data_offsets"])].view("<f4").reshape(about["shape"])
        for name, about in tensors.items()
    }
