"""Pretrained encoders from the Hugging Face hub or a folder. PyTorch loads only when there is work for it."""

import hashlib
import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"

VERSION = 2  # of the preprocessing; it names the cache
PROMPT = "a photo of {}."

_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


class EncoderError(ValueError):
    """An encoder cannot be had or used. The message says what to do."""


def has_torch() -> bool:
    """Whether the extra 'neural' is installed."""
    return all(map(find_spec, ("torch", "transformers")))


class Encoder:
    """Turns photos, and with a CLIP-like model also words, into unit vectors.

    A model sees what its own processor gives it, so its scores are those that its authors would get.
    """

    def __init__(self, name: str, *, revision: str | None = None) -> None:
        if not has_torch():
            raise EncoderError("this model needs PyTorch: run pip install '.[neural]' in Cutline's folder")
        self.name, self.is_on_hub = name, not Path(name).expanduser().is_dir()
        self.folder, self.revision = _locate(name, revision)
        if revision not in (None, self.revision):
            raise EncoderError(f"the encoder {name} is at revision {self.revision}, not {revision}")
        self._lock = threading.Lock()
        self._parts: dict[str, Any] = {}

    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """uint8 RGB photos -> float32 (photos, width). A photo's vector does not depend on the others."""
        import torch

        model, processor = self._part("AutoModel"), self._part("AutoImageProcessor")
        family = model.config.model_type
        with torch.inference_mode():
            pixels = processor(images=[Image.fromarray(image) for image in images], return_tensors="pt")
            return _vectors(family, getattr(model, "get_image_features", model)(**pixels.to(model.device)))

    def embed_terms(self, terms: Sequence[str]) -> np.ndarray:
        """Readable terms -> float32 (terms, width), in the space of `embed`."""
        import torch

        if not self.reads_text:
            raise EncoderError(f"{self.name} cannot read words; name a CLIP-like or SigLIP-like model")
        model, tokenizer = self._part("AutoModel"), self._part("AutoTokenizer")
        # SigLIP reads its answer off the last position, so it needs the padding that it was trained with.
        padding = "max_length" if model.config.model_type.startswith("siglip") else "longest"
        length = model.config.text_config.max_position_embeddings
        prompts = [PROMPT.format(term) for term in terms]
        tokens = tokenizer(prompts, padding=padding, truncation=True, max_length=length, return_tensors="pt")
        if padding == "max_length":
            tokens.pop("attention_mask", None)
        with torch.inference_mode():
            return _unit(model.get_text_features(**tokens.to(model.device)).pooler_output)

    @property
    def reads_text(self) -> bool:
        return '"text_config"' in (self.folder / "config.json").read_text(encoding="utf-8")

    def revision_date(self) -> date | None:
        """The day of the weights' revision, which is asked of the hub once. A folder has none."""
        from huggingface_hub import cached_assets_path, model_info

        if not self.is_on_hub:
            return None
        day = None
        with suppress(Exception):  # the hub's client has many ways to fail, and each leaves the day unknown
            with suppress(OSError, ValueError):
                return date.fromisoformat((cached_assets_path("cutline", self.revision) / "date").read_text())
            changed = model_info(self.name, revision=self.revision, timeout=20).last_modified
            day = changed and changed.date()
            (cached_assets_path("cutline", self.revision) / "date").write_text(str(day))
        return day

    def _part(self, loader: str) -> Any:
        import torch
        import transformers

        with self._lock:
            if loader not in self._parts:
                transformers.logging.set_verbosity_error()
                transformers.logging.disable_progress_bar()
                # By name and revision, so that a file that the hub's cache still lacks is fetched.
                source = self.name if self.is_on_hub else self.folder
                options = {"revision": self.revision, "trust_remote_code": False}
                try:
                    part = getattr(transformers, loader).from_pretrained(source, **options)
                except (OSError, ValueError, ImportError) as error:
                    raise EncoderError(f"cannot load the encoder {self.name}: {error}") from error
                if loader == "AutoModel":
                    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
                    part = part.to(device, torch.float32).eval()
                self._parts[loader] = part
            return self._parts[loader]


@contextmanager
def one_thread_each() -> Iterator[None]:
    """For embedding on a thread for each core, which wastes less than splitting each product among them."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _locate(name: str, revision: str | None) -> tuple[Path, str]:
    """The model's folder and its revision. A model that was fetched once is not looked up again."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise EncoderError(f"{folder} is not a model's folder: it has no config.json")
        digest = hashlib.sha256()
        for path in sorted(path for path in folder.iterdir() if path.is_file()):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return folder, digest.hexdigest()[:40]

    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        folder = Path(
            snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=True)
        )
        if _has_weights(folder):
            return folder, folder.name
    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
        if not _has_weights(folder):  # older models have only these, which PyTorch reads as plain tensors
            snapshot_download(name, revision=folder.name, allow_patterns=["pytorch_model*.bin"])
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise EncoderError(
            f"{name} is not a folder, and the Hugging Face hub did not give it: {cause}"
        ) from error
    return folder, folder.name


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors")) or any(folder.glob("pytorch_model*.bin"))


def _vectors(family: str, output: Any) -> np.ndarray:
    """A model's pooled output, or else the mean of its tokens. DINOv2's authors use both, side by side."""
    pooled = getattr(output, "pooler_output", None)
    if pooled is None:
        return _unit(output.last_hidden_state.mean(1))
    if family == "dinov2":
        return np.hstack([_unit(pooled), _unit(output.last_hidden_state[:, 1:].mean(1))]) / math.sqrt(2)
    return _unit(pooled.flatten(1))


def _unit(vectors: Any) -> np.ndarray:
    return (vectors / vectors.norm(dim=1, keepdim=True).clamp_min(1e-12)).cpu().numpy()
