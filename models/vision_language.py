"""A vision-language model from the Hugging Face hub or a folder, which answers a prompt about a photo."""

from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from .features.encoder import Encoder, EncoderError


class VisionLanguageModel:
    """Any chat model of the transformers task "image-text-to-text". PyTorch loads at the first question.

    Parameters
    ----------
    name : str
        A model's name on the hub, or its folder. Code that comes with it is never run.

    Attributes
    ----------
    checkpoint : Encoder
        Where the weights are, and their revision.

    Examples
    --------
    >>> model = VisionLanguageModel("HuggingFaceTB/SmolVLM-256M-Instruct")  # doctest: +SKIP
    >>> model.answer(skimage.data.chelsea(), "What is this?", most_tokens=10)  # doctest: +SKIP
    """

    def __init__(self, name: str) -> None:
        self.checkpoint = Encoder(name)

    def answer(self, photo: np.ndarray, prompt: str, *, most_tokens: int) -> str:
        """Decode greedily, so that the same question gets the same answer.

        Parameters
        ----------
        photo : ndarray of shape (height, width, 3)
            uint8 RGB. The model's own processor resizes it.
        prompt : str
        most_tokens : int
            The answer is cut off at this length.

        Returns
        -------
        str
        """
        processor, network = self._loaded
        for token in processor.tokenizer.all_special_tokens:  # in an article, "<image>" is only text
            prompt = prompt.replace(token, " ")
        content = [{"type": "image", "image": Image.fromarray(photo)}, {"type": "text", "text": prompt}]
        inputs = processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(network.device, dtype=network.dtype)
        (tokens,) = network.generate(**inputs, max_new_tokens=most_tokens, do_sample=False)
        start = 0 if network.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        return processor.decode(tokens[start:], skip_special_tokens=True).strip()

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import torch

        if not getattr(processor := self.checkpoint.load("AutoProcessor"), "chat_template", None):
            raise EncoderError(f"{self.checkpoint.name} is not a chat model that is shown photos")
        network = self.checkpoint.load("AutoModelForImageTextToText")
        if torch.cuda.is_available():
            return processor, network.to("cuda")
        # Weights stay in the 16 bits that they are stored in only where the processor is quick with those.
        is_quick = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
        return processor, network if is_quick and network.dtype == torch.bfloat16 else network.float()
