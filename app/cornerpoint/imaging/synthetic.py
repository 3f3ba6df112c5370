"""Generated pictures that resemble dermoscopy, for the demo and for tests. They show no patient."""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from cornerpoint.arrays import Float32Array

WIDTH, HEIGHT = 512, 384


class _Kind(NamedTuple):
    name: str
    pigment: tuple[float, float, float]
    """How strongly it absorbs red, green and blue."""
    radius: float
    raggedness: float
    edge_sharpness: float
    network: float = 0
    blotches: float = 0
    dots: float = 0
    lacunae: float = 0


_BROWN = (0.52, 0.8, 0.98)
_KINDS = (
    _Kind("synthetic nevus", _BROWN, 100, 0.05, 3.5, network=0.5, blotches=0.08, dots=0.2),
    _Kind("synthetic melanoma", _BROWN, 128, 0.17, 7, network=0.35, blotches=0.6, dots=0.6),
    _Kind("synthetic keratosis", (0.34, 0.54, 0.78), 115, 0.08, 18, blotches=0.18, dots=1.2),
    _Kind("synthetic angioma", (0.26, 1.05, 0.68), 78, 0.08, 10, blotches=0.12, lacunae=0.8),
)


def synthetic_lesion(seed: int) -> tuple[bytes, bytes, str]:
    """Return a JPEG, its mask as a PNG, and its kind. Successive seeds take the kinds in turn."""
    rng = np.random.default_rng(seed)
    kind = _KINDS[seed % len(_KINDS)]
    depth = _depth(rng, kind)
    cover = np.clip(0.5 + kind.edge_sharpness * depth, 0, 1)
    density = cover * (0.8 + 0.6 * depth) * _texture(rng, kind) * rng.uniform(0.85, 1.2)
    veil = cover * np.clip(_noise(rng, 70) - 0.3, 0, 1) * kind.blotches  # Deep pigment looks blue.
    shade = 0.012 * _noise(rng, 60) + 0.012 * _noise(rng, 4) + _hair(rng)
    flush = 0.016 * _noise(rng, 22)
    pigment = np.array(kind.pigment) * rng.uniform(0.96, 1.04, 3)
    absorption = np.column_stack([pigment, (0.75, 0.2, -0.2), (1, 1.05, 1.1), (0, 1, 0.7)])
    absorbed = cv2.transform(cv2.merge([density, veil, shade, flush]), absorption)
    skin = rng.uniform((224, 180, 166), (232, 188, 180)) * rng.uniform(0.92, 1.03)
    pixels = cv2.convertScaleAbs(cv2.transform(cv2.exp(-absorbed), np.diag(skin)))
    photograph, mask = io.BytesIO(), io.BytesIO()
    Image.fromarray(pixels).save(photograph, "JPEG", quality=92)
    Image.fromarray((depth > 0) * np.uint8(255)).save(mask, "PNG", compress_level=1)
    return photograph.getvalue(), mask.getvalue(), kind.name


def _depth(rng: np.random.Generator, kind: _Kind) -> Float32Array:
    """Return 1 at the lesion's center, falling to 0 at its outline and below 0 outside."""
    x = np.arange(WIDTH, dtype=np.float32) - WIDTH * rng.uniform(0.45, 0.55)
    y = np.arange(HEIGHT, dtype=np.float32)[:, None] - HEIGHT * rng.uniform(0.47, 0.53)
    turn, orders = np.linspace(-np.pi, np.pi, 1025)[:, None], np.arange(2, 18)
    waves = rng.normal(size=len(orders)) * np.cos(orders * turn + rng.uniform(0, 7, len(orders)))
    outline = (
        kind.radius * rng.uniform(0.8, 1.1) * np.exp(waves @ (kind.raggedness * 2 / orders**1.3))
    )
    direction = ((np.arctan2(y, x) / np.pi + 1) * 512).astype(np.intp)
    depth: Float32Array = 1 - np.sqrt(x * x + y * y) / outline.astype(np.float32)[direction]
    return np.asarray(cv2.blur(depth, (5, 5)), np.float32)


def _texture(rng: np.random.Generator, kind: _Kind) -> Float32Array:
    """Return how much denser than its mean the pigment lies at each pixel."""
    mesh = np.clip(1 - 1.6 * np.abs(_noise(rng, 6)), 0, 1) - 0.35
    dots = np.clip(2 * (np.abs(spots := _noise(rng, 11)) - 1.6), 0, 1) * np.sign(spots + 1e-6)
    lacunae = np.clip(2 * np.abs(_noise(rng, 20)), 0, 1) - 0.7
    blotches = _noise(rng, 60) + 0.4 * _noise(rng, 18)
    exponent = kind.network * mesh + kind.dots * dots + kind.lacunae * lacunae
    return np.asarray(np.exp(exponent + 0.7 * kind.blotches * blotches), np.float32)


def _hair(rng: np.random.Generator) -> Float32Array:
    strands, t = np.zeros((HEIGHT, WIDTH), np.uint8), np.linspace(0, 1, 40)[:, None]
    for start, bend, end in rng.uniform(-0.2, 1.2, (rng.integers(4), 3, 2)) * (WIDTH, HEIGHT):
        curve = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
        cv2.polylines(strands, [(16 * curve).astype(np.int32)], False, 255, 1, cv2.LINE_AA, 4)
    return strands * np.float32(0.5 / 255)


def _noise(rng: np.random.Generator, grain: int) -> Float32Array:
    """Return smooth noise of about unit deviation, with features about `grain` pixels wide."""
    coarse = rng.standard_normal((HEIGHT // grain + 1, WIDTH // grain + 1), np.float32)
    return np.asarray(
        cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC), np.float32
    )
