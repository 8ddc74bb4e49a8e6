"""Running a PyTorch network on a processor through OpenVINO, which is several times faster.

OpenVINO multiplies in 16 bits where the processor can. That is kept only if sample vectors stay faithful.
"""

import logging
import os
import tempfile
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from joblib import cpu_count

MIN_COSINE = 0.9995  # on the samples; other inputs can be a little worse, and the aim for them is 0.999

Arrays = dict[str, np.ndarray]  # a network's inputs by name, each with a row for each photo or text

log = logging.getLogger(__name__)


class Network(Protocol):
    """From inputs to a unit vector for each row. With `exact`, it multiplies in 32 bits on any processor."""

    def __call__(self, inputs: Arrays, exact: bool = False) -> np.ndarray: ...


def fastest(load: Callable[[], Any], samples: Sequence[Arrays], home: Path | None) -> Network:
    """The network that `load` gives, as a function from inputs to unit vectors.

    It stays in PyTorch on an accelerator, or if OpenVINO cannot match it.
    The converted network is kept in the folder `home`, if there is one, and then `load` is not called.
    """
    import torch

    if device := torch.accelerator.current_accelerator(check_available=True):
        return _in_torch(load().to(device))
    if home:
        with suppress(Exception):  # it is absent or damaged, and is made again
            kept = _openvino().Core().read_model(home / "network.xml")
            return _compiled(kept, samples, np.load(home / "expected.npy"))
    module = load()
    plain = _in_torch(module)
    expected = np.vstack([plain(sample) for sample in samples])
    try:
        converted = _converted(module, samples)
        network = _compiled(converted, samples, expected)
    except Exception as error:  # tracing runs the model's code, which may raise anything
        log.info("The encoder runs in PyTorch, which is slower: %s", str(error).strip().partition("\n")[0])
        return plain
    if home:
        with suppress(OSError, RuntimeError), tempfile.TemporaryDirectory(dir=home) as scratch:
            # In 32 bits, or later runs would give other vectors than this one.
            _openvino().save_model(converted, Path(scratch, "network.xml"), compress_to_fp16=False)
            np.save(Path(scratch, "expected.npy"), expected)
            for path in sorted(Path(scratch).iterdir()):
                path.replace(home / path.name)
    return network


def _openvino() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # else importing it reports to its makers
    import openvino

    return openvino


def _in_torch(module: Any) -> Network:
    import torch

    def run(inputs: Arrays, exact: bool = False) -> np.ndarray:
        device = next(module.parameters()).device
        with torch.inference_mode():
            return _unit(
                module(*(torch.from_numpy(array).to(device) for array in inputs.values())).cpu().numpy()
            )

    return run


def _converted(module: Any, samples: Sequence[Arrays]) -> Any:
    """A size that differs between the samples, as the length of CLIP's texts does, is left free."""
    import torch

    sizes = (np.array([sample[name].shape for sample in samples]) for name in samples[0])
    shapes = [np.where((each == each[0]).all(axis=0), each[0], -1).tolist() for each in sizes]
    example = tuple(map(torch.from_numpy, samples[-1].values()))
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        return _openvino().convert_model(module, example_input=example, input=shapes)


def _compiled(converted: Any, samples: Sequence[Arrays], expected: np.ndarray) -> Network:
    """In the processor's quickest precision that is faithful. Each calling thread gets a core."""
    cores = cpu_count()
    threads = {"NUM_STREAMS": str(cores), "INFERENCE_NUM_THREADS": cores, "ENABLE_CPU_PINNING": False}
    lock, is_always_exact = threading.Lock(), False

    @cache
    def compiled(exact: bool) -> Any:
        precision = {"INFERENCE_PRECISION_HINT": "f32"} if exact else {}
        return _openvino().Core().compile_model(converted, "CPU", threads | precision)

    def run(inputs: Arrays, exact: bool = False) -> np.ndarray:
        with lock:
            request = compiled(exact or is_always_exact).create_infer_request()
        rows = zip(*inputs.values(), strict=True)
        return _unit(np.vstack([request.infer([array[None] for array in row])[0] for row in rows]))

    for _ in range(2):
        if (np.vstack([run(sample) for sample in samples]) * expected).sum(axis=1).min() >= MIN_COSINE:
            return run
        compiled.cache_clear()
        is_always_exact = True
    raise ValueError("OpenVINO gives other vectors")


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
