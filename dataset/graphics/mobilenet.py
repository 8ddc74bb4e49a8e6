"""MobileNetV3-Small (Howard et al., "Searching for MobileNetV3", 2019), without its classifier.

It runs in NumPy, so that a release does not depend on what else is installed. The weights and their names
are those of timm's mobilenetv3_small_100.lamb_in1k (Ross Wightman, Apache License 2.0), in 16 bits and with
each batch normalisation folded into its convolution.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WEIGHTS_FILE = Path(__file__).with_suffix(".npz")
STAGES = ((2,), (2, 1), (2, 1, 1), (1, 1), (2, 1, 1))  # the stride of each block

_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255  # of ImageNet
_SCALE = 1 / (np.array([0.229, 0.224, 0.225], np.float32) * 255)


def features(pixels: np.ndarray) -> np.ndarray:
    """(pictures, features) for RGB (pictures, height, width, 3): each stage's mean activations.

    Early ones show flat fills, and late ones subjects.
    """
    maps = (np.ascontiguousarray(pixels.transpose(1, 2, 0, 3)) - _MEAN) * _SCALE
    maps, pooled = _hard_swish(_convolve("conv_stem", maps, 2)), []
    for stage, strides in enumerate(STAGES):
        activation = _relu if stage < 2 else _hard_swish
        for block, stride in enumerate(strides):
            name, wide = f"blocks.{stage}.{block}", maps
            if stage:
                wide = activation(_convolve(f"{name}.conv_pw", maps))
                pooled += [] if block else [_mean(wide)]
            wide = activation(_convolve(f"{name}.conv_dw", wide, stride))
            if stage != 1:  # squeeze and excitation
                squeezed = _relu(_convolve(f"{name}.se.conv_reduce", _mean(wide)))
                wide *= _hard_sigmoid(_convolve(f"{name}.se.conv_expand", squeezed))
            narrow = _convolve(f"{name}.conv_pwl" if stage else f"{name}.conv_pw", wide)
            maps = maps + narrow if block else narrow
    return np.hstack([*pooled, _mean(_hard_swish(_convolve("blocks.5.0.conv", maps)))])


def _convolve(name: str, maps: np.ndarray, stride: int = 1) -> np.ndarray:
    """Apply a layer to (height, width, pictures, channels). Its kernel is (side, side, inputs, outputs)."""
    kernel, bias = _weights()[name], _weights()[f"{name}.bias"]
    side, channels = len(kernel), maps.shape[-1]
    if side == 1:
        output = (maps.reshape(-1, channels) @ kernel[0, 0]).reshape(*maps.shape[:-1], -1)
    else:
        padded = np.zeros((maps.shape[0] + side - 1, maps.shape[1] + side - 1, *maps.shape[2:]), np.float32)
        padded[side // 2 : -(side // 2), side // 2 : -(side // 2)] = maps
        windows = sliding_window_view(padded, (side, side), (0, 1))[::stride, ::stride]
        if kernel.shape[2] == 1:  # each channel by itself. With a kernel for each picture, the loops are long
            output = np.einsum("hwpcij,ijpc->hwpc", windows, kernel.repeat(maps.shape[2], axis=2))
        else:
            output = np.tensordot(windows, kernel.transpose(2, 0, 1, 3), 3)
    output += bias
    return output


def _mean(maps: np.ndarray) -> np.ndarray:
    return np.einsum("hwpc->pc", maps) / (maps.shape[0] * maps.shape[1])


def _relu(maps: np.ndarray) -> np.ndarray:
    return maps.clip(0, np.inf, out=maps)


def _hard_sigmoid(maps: np.ndarray) -> np.ndarray:
    gate = maps * (1 / 6)
    gate += 0.5
    return gate.clip(0, 1, out=gate)


def _hard_swish(maps: np.ndarray) -> np.ndarray:
    maps *= _hard_sigmoid(maps)
    return maps


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE) as arrays:
        return {name: array.astype(np.float32, order="C") for name, array in arrays.items()}
