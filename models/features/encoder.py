"""Pretrained encoders from the Hugging Face hub or a folder. PyTorch loads only when there is work for it."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from . import runtime
from .siglip_text import SiglipText

DINOV2 = "facebook/dinov2-base"
SIGLIP = "google/siglip2-base-patch16-224"

VERSION = 2  # of the preprocessing; it names the cache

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
        self._config = (self.folder / "config.json").read_text(encoding="utf-8")
        self._lock = threading.RLock()
        self._parts: dict[str, Any] = {}

    def embed(self, images: Sequence[np.ndarray], *, exact: bool = False) -> np.ndarray:
        """uint8 RGB photos -> float32 (photos, width). A photo's vector does not depend on the others.

        `exact` multiplies in 32 bits, also on a processor that is quicker in 16.
        """
        from skimage import data

        network = self._network("photos", self._pixels, lambda: [data.astronaut(), data.chelsea()])
        return network(self._pixels(images), exact)

    def embed_text(self, texts: Sequence[str], *, exact: bool = False) -> np.ndarray:
        """Prompts or captions -> float32 (texts, width), in the space of `embed`. Long ones are cut short."""
        if not self.reads_text:
            raise EncoderError(f"{self.name} cannot read words; name a CLIP-like or SigLIP-like model")
        samples = ["snow", "A ferry enters the harbour of Lisbon at dawn, seen from the old town."]
        return self._network("text", self._tokens, lambda: samples)(self._tokens(texts), exact)

    def embed_query(self, text: str) -> tuple[np.ndarray, bool]:
        """One text's vector, with the least start-up, and whether it was short enough to be read whole."""
        with self._lock:
            if "query" not in self._parts:
                self._parts["query"] = None
                with suppress(OSError, ValueError):
                    self._parts["query"] = SiglipText(self.folder)
        if tower := self._parts["query"]:
            return tower(text)
        (vector,), limit = (
            self.embed_text([text]),
            self._part("AutoConfig").text_config.max_position_embeddings,
        )
        with self._lock:
            return vector, len(self._part("AutoTokenizer")(text.lower())["input_ids"]) <= limit

    @property
    def reads_text(self) -> bool:
        return '"text_config"' in self._config

    def revision_date(self) -> date | None:
        """The day of the weights' revision, which is asked of the hub once. A folder has none."""
        from huggingface_hub import model_info

        if not self.is_on_hub:
            return None
        day, home = None, self._home("revision")
        with suppress(Exception):  # the hub's client has many ways to fail, and each leaves the day unknown
            if home and (kept := next(home.glob("????-??-??"), None)):
                return date.fromisoformat(kept.name)
            changed = model_info(self.name, revision=self.revision, timeout=20).last_modified
            if (day := changed and changed.date()) and home:
                (home / str(day)).touch()
        return day

    def _pixels(self, images: Sequence[np.ndarray]) -> runtime.Arrays:
        pixels = self._part("AutoImageProcessor")(list(map(Image.fromarray, images)), return_tensors="pt")
        return {name: tensor.numpy() for name, tensor in pixels.items()}

    def _tokens(self, texts: Sequence[str]) -> runtime.Arrays:
        config = self._part("AutoConfig")
        options = {"truncation": True, "max_length": config.text_config.max_position_embeddings}
        if config.model_type.startswith("siglip"):
            # It was trained on lower case, which SigLIP 2's tokenizer does not see to. It reads its answer
            # off the last position, so it also needs the unmasked padding that it was trained with.
            texts = [text.lower() for text in texts]
            options |= {"padding": "max_length", "return_attention_mask": False}
        with self._lock:  # a tokenizer serves one thread at a time
            return dict(
                self._part("AutoTokenizer")(list(texts), return_tensors="np", **{"padding": True} | options)
            )

    def _network(
        self, tower: str, prepare: Callable[[Any], runtime.Arrays], samples: Callable[[], list[Any]]
    ) -> runtime.Network:
        from .towers import Tower

        with self._lock:
            if tower not in self._parts:
                inputs, home = [prepare([sample]) for sample in samples()], self._home(f"{tower}-{VERSION}")
                self._parts[tower] = runtime.fastest(
                    lambda: Tower(self.load("AutoModel").float(), inputs[0]).eval(), inputs, home
                )
            return self._parts[tower]

    def _part(self, loader: str) -> Any:
        with self._lock:
            if loader not in self._parts:
                self._parts[loader] = self.load(loader)
            return self._parts[loader]

    def load(self, loader: str) -> Any:
        """What the transformers class of this name, such as "AutoModel", makes of the files."""
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if '"pretrained_cfg"' in self._config and not find_spec("timm"):
            raise EncoderError(f"{self.name} needs timm: run pip install '.[timm]' in Cutline's folder")
        # By name and revision, so that a file that the hub's cache still lacks is fetched.
        source = self.name if self.is_on_hub else self.folder
        try:
            return getattr(transformers, loader).from_pretrained(
                source, revision=self.revision, trust_remote_code=False
            )
        except (OSError, ValueError, ImportError) as error:
            raise EncoderError(f"cannot load the encoder {self.name}: {error}") from error

    def _home(self, what: str) -> Path | None:
        """A folder beside the hub's cache for what is made from these weights, unless that is read-only.

        A folder's weights get none, or each checkpoint that a user tries would leave a copy behind.
        """
        from huggingface_hub import cached_assets_path

        with suppress(OSError, ValueError):
            return cached_assets_path("cutline", self.revision, what) if self.is_on_hub else None
        return None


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
