"""The very small U-Net that finds the masks of `dermoscopy` and `published`."""

import io
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cornerpoint.arrays import ByteArray, Float32Array
from cornerpoint.compiled import kernel
from cornerpoint.imaging.models import ModelFile

WEIGHTS = ModelFile(
    Path(__file__).with_name("network.npz"),
    "f0ab0d197be73a1d64549320a23545526c390d406f94ebd8b998deb191738b3d",
)
SIDE = 96
"""The network sees every frame squeezed into a square of this many pixels a side."""
STRIDE = 3
LEVELS = 3
UNLIT = 40
"""Pixels with no channel above this are taken for the black around the lens."""


def network_input(square: ByteArray) -> Float32Array:
    """Return (SIDE, SIDE, 6): the colors as they are, and relative to the lit part of the frame."""
    unlit = cv2.inRange(square, (0, 0, 0), (UNLIT, UNLIT, UNLIT))
    mean, deviation = cv2.meanStdDev(square, mask=cv2.bitwise_not(unlit))
    levels = np.arange(256)[:, None]
    plain = np.broadcast_to((levels - 128) / 64, (256, 3))
    relative = np.clip((levels - mean.T) / (deviation.mean() + 4), -4, 4)
    tables = np.hstack([plain, relative], dtype=np.float32)[None]
    return np.asarray(cv2.LUT(cv2.merge([square, square]), tables), np.float32)


def lesion_logits(inputs: Float32Array) -> Float32Array:
    """Return the log-odds of lesion, shape (SIDE, SIDE), for a `network_input`."""
    maps = _layer("stem", inputs, STRIDE)
    maps = _layer("stem_mix", maps)
    skipped = []
    for level in range(LEVELS):
        skipped.append(maps)
        maps = _layer(f"mix{level}", _layer(f"down{level}", maps, 2))
    maps = maps + _layer("context", maps.mean(axis=(0, 1), keepdims=True))
    for level in reversed(range(LEVELS)):
        doubled = cv2.resize(_layer(f"narrow{level}", maps), None, fx=2, fy=2)
        maps = _layer(f"up{level}", skipped[level] + np.asarray(doubled, np.float32))
    cells = SIDE // STRIDE
    blocks = _layer("head", maps, floor=-np.inf).reshape(cells, cells, STRIDE, STRIDE)
    return blocks.transpose(0, 2, 1, 3).reshape(SIDE, SIDE)


def _layer(name: str, maps: Float32Array, stride: int = 1, floor: float = 0.0) -> Float32Array:
    """Convolve, add the bias, and raise what is below `floor` to it."""
    weights, bias = _parameters()[name], _parameters()[f"{name}_bias"]
    size, side, channels = len(weights), len(maps) // stride, maps.shape[2]
    if size > 1:
        padded = np.zeros((len(maps) + 2, len(maps) + 2, channels), np.float32)
        padded[1:-1, 1:-1] = maps
        row, column, item = padded.strides
        steps = (row * stride, column * stride, row, item)
        maps = np.ndarray((side, side, size, size * channels), np.float32, padded, 0, steps)
    # One product a row of the map: each is too small for BLAS to wake its threads.
    result: Float32Array = maps.reshape(side, side, -1) @ weights.reshape(-1, len(bias))
    _activate(result.reshape(side, -1), bias, floor)
    return result


@kernel
def _activate(rows: Float32Array, bias: Float32Array, floor: float) -> None:
    biases = np.empty(rows.shape[1], np.float32)
    for start in range(0, len(biases), len(bias)):
        for channel in range(len(bias)):
            biases[start + channel] = bias[channel]
    least = np.float32(floor)
    for y in range(len(rows)):
        for x in range(len(biases)):
            value = rows[y, x] + biases[x]
            rows[y, x] = value if value > least else least


@cache
def _parameters() -> dict[str, Float32Array]:
    """Return each layer's weights, shape (size, size, inputs, outputs), and bias."""
    with np.load(io.BytesIO(WEIGHTS.read())) as stored:
        return {name: stored[name].astype(np.float32, order="C") for name in stored}
