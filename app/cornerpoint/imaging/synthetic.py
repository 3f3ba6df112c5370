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
    cysts: float = 0
    lacunae: float = 0


_BROWN = (0.52, 0.8, 1.0)
_KINDS = (
    _Kind("synthetic nevus", _BROWN, 108, 0.06, 3, network=0.55, blotches=0.16, dots=0.35),
    _Kind("synthetic melanoma", _BROWN, 132, 0.15, 5, network=0.4, blotches=0.55, dots=0.7),
    _Kind("synthetic keratosis", (0.4, 0.62, 0.84), 120, 0.08, 12, blotches=0.22, dots=1, cysts=1),
    _Kind("synthetic angioma", (0.3, 1.0, 0.72), 88, 0.08, 7, blotches=0.2, lacunae=0.9),
)


def synthetic_lesion(seed: int) -> tuple[bytes, bytes, str]:
    """Return a JPEG, its mask as a PNG, and its kind. Successive seeds take the kinds in turn."""
    rng = np.random.default_rng(seed)
    kind = _KINDS[seed % len(_KINDS)]
    depth = _depth(rng, kind)
    fringe = 0.1 * _noise(rng, 14) + 0.07 * _noise(rng, 6)
    cover = np.clip(0.5 + kind.edge_sharpness * depth + fringe, 0, 1)
    density = cover * (0.75 + 0.65 * depth) * _texture(rng, kind) * rng.uniform(0.8, 1.25)
    # Deep pigment looks blue.
    veil = cover * np.clip(_noise(rng, 70) - 0.2, 0, 1) * 1.3 * kind.blotches**2
    shade = 0.012 * _noise(rng, 60) + 0.008 * _noise(rng, 3) + _hair(rng) + _dim_corners()
    flush = 0.01 * _noise(rng, 30) + 0.008 * _noise(rng, 7)
    pigment = np.array(kind.pigment) * rng.uniform(0.97, 1.03, 3)
    absorption = np.column_stack([pigment, (0.75, 0.2, -0.2), (1, 1.05, 1.1), (0, 1, 0.7)])
    absorbed = cv2.transform(cv2.merge([density, veil, shade, flush]), absorption)
    skin = rng.uniform((226, 186, 170), (230, 191, 182)) * rng.uniform(0.93, 1.03)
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
    patchy = np.clip(0.8 + 0.45 * _noise(rng, 50), 0, 1.4)
    exponent = 0.7 * kind.blotches * (_noise(rng, 60) + 0.4 * _noise(rng, 18))
    exponent += 0.04 * _noise(rng, 5) + kind.dots * patchy * _spots(rng, 130, 3.6)
    if kind.network:
        exponent += kind.network * patchy * (_walls(rng, int(rng.integers(8, 12))) - 0.45)
    if kind.cysts:
        exponent -= kind.cysts * _spots(rng, 70, 3)
    if kind.lacunae:
        exponent += kind.lacunae * patchy * (0.45 - _walls(rng, int(rng.integers(20, 28))))
    return np.exp(exponent)


def _walls(rng: np.random.Generator, spacing: int) -> Float32Array:
    """Return a honeycomb: 0 in the middles of cells about `spacing` apart, and 1 between them."""
    rows, columns = np.mgrid[:HEIGHT:spacing, :WIDTH:spacing]
    rows = (rows + rng.integers(spacing * 3 // 4, size=rows.shape)) % HEIGHT
    columns = (columns + rng.integers(spacing * 3 // 4, size=rows.shape)) % WIDTH
    elsewhere = np.ones((HEIGHT, WIDTH), np.uint8)
    elsewhere[rows, columns] = 0
    away = cv2.distanceTransform(elsewhere, cv2.DIST_L2, cv2.DIST_MASK_5) / (0.62 * spacing)
    return np.asarray(np.minimum(away, 1) ** 2, np.float32)


def _spots(rng: np.random.Generator, count: int, greatest_radius: float) -> Float32Array:
    """Return soft discs all over the frame, of heights up to 1."""
    discs = np.zeros((HEIGHT, WIDTH), np.float32)
    for x, y, size, height in rng.random((count, 4)).tolist():
        radius = round(1 + size**2 * greatest_radius)
        cv2.circle(discs, (int(x * WIDTH), int(y * HEIGHT)), radius, 0.5 + height / 2, cv2.FILLED)
    return np.asarray(cv2.GaussianBlur(discs, (0, 0), 1.2), np.float32)


def _hair(rng: np.random.Generator) -> Float32Array:
    strands, t = np.zeros((HEIGHT, WIDTH), np.uint8), np.linspace(0, 1, 40)[:, None]
    for start, end in rng.uniform(-0.2, 1.2, (rng.integers(4), 2, 2)) * (WIDTH, HEIGHT):
        bend = (end - start)[::-1] * (1, -1) * rng.uniform(-0.6, 0.6)
        curve = start + t * (end - start) + t * (1 - t) * bend
        cv2.polylines(strands, [(16 * curve).astype(np.int32)], False, 255, 1, cv2.LINE_AA, 4)
    return np.asarray(cv2.GaussianBlur(strands * np.float32(0.4 / 255), (0, 0), 0.7), np.float32)


def _dim_corners() -> Float32Array:
    """Return the light that a dermatoscope's lens loses toward the corners."""
    x = np.linspace(-0.8, 0.8, WIDTH, dtype=np.float32)
    y = np.linspace(-0.6, 0.6, HEIGHT, dtype=np.float32)[:, None]
    return np.asarray(0.16 * (x * x + y * y) ** 2, np.float32)


def _noise(rng: np.random.Generator, grain: int) -> Float32Array:
    """Return smooth noise of about unit deviation, with features about `grain` pixels wide."""
    coarse = rng.standard_normal((HEIGHT // grain + 1, WIDTH // grain + 1), np.float32)
    return np.asarray(
        cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC), np.float32
    )
