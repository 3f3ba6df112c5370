"""An endless supply of training examples: each lesion reframed, relit and cluttered at random."""

import cv2
import numpy as np
from PIL import Image

from cornerpoint.imaging.network import SIDE
from training.artifacts import CHANCES, X, Y

SOURCE = 160
EDGE = np.minimum(np.arange(SOURCE), np.arange(SOURCE)[::-1])
DEPTH = np.minimum.outer(EDGE, EDGE)


def load(sample):
    """Return the photograph with its mask as a fourth channel, and its skin without the lesion.

    The skin, which extends the frame, is None where the lesion or a lens ring reaches the edge.
    """
    size = (SOURCE, SOURCE)
    pixels = np.array(Image.open(sample.image).convert("RGB").resize(size, Image.Resampling.BOX))
    mask = np.array(Image.open(sample.mask).convert("L").resize(size, Image.Resampling.BOX))
    rim = pixels[DEPTH < 4].mean(axis=1)
    if mask[DEPTH < 6].any() or np.percentile(rim, 2) < 0.7 * np.median(rim):
        return np.dstack([pixels, mask]), None
    clear = (cv2.dilate(mask, np.ones((11, 11))) == 0).astype(np.float32)[..., None]
    weight = cv2.blur(clear, (61, 61))[..., None]
    mean = pixels[clear[..., 0] > 0].mean(axis=0)
    filling = (cv2.blur(pixels * clear, (61, 61)) + 0.02 * mean) / (weight + 0.02)
    blend = cv2.blur(clear, (7, 7))[..., None]
    return np.dstack([pixels, mask]), (blend * pixels + (1 - blend) * filling).astype(np.uint8)


def example(rng, photograph, skin):
    """Return bytes (SIDE, SIDE, 3), and the share of each pixel that is lesion."""
    pixels, mask = _drawn(rng) if rng.random() < 0.07 else _reframed(rng, photograph, skin)
    if rng.random() < 0.75:
        pixels = _relit(rng, pixels)
    if rng.random() < 0.7:
        for paint, chance in CHANCES.items():
            if rng.random() < chance / 0.7:
                paint(rng, pixels, mask)
    if rng.random() < 0.2:  # Dark skin or a dim lamp, which must not pass for one large lesion.
        pixels *= np.float32(
            rng.uniform(0.3, 0.8) ** (1 + rng.uniform(0, 0.5) * np.array([0, 0.7, 1]))
        )
    pixels = np.clip(pixels, 0, 255).astype(np.uint8)
    for turn in (np.flipud, np.fliplr, lambda array: array.swapaxes(0, 1)):
        if rng.random() < 0.5:
            pixels, mask = turn(pixels), turn(mask)
    return np.ascontiguousarray(pixels), mask


def _reframed(rng, photograph, skin):
    extended = skin is not None and rng.random() < 0.6
    zoom = 2 ** (rng.uniform(-1.9, 0.3) if extended else rng.uniform(0, 0.55) * rng.random())
    shift = rng.normal(0, 0.09, 2) if extended else rng.uniform(-0.5, 0.5, 2) * (zoom - 1)
    angle = rng.uniform(0, 360) if extended else rng.normal(0, 15) * (zoom - 1)
    if zoom < 0.8:
        photograph = cv2.GaussianBlur(photograph, (0, 0), 0.6 / zoom)
    warp = cv2.getRotationMatrix2D((SOURCE / 2, SOURCE / 2), angle, zoom * SIDE / SOURCE)
    warp[0, :2] *= 2 ** rng.uniform(-0.1, 0.4)
    warp[:, 2] = (0.5 + shift) * SIDE - warp[:, :2].sum(axis=1) * SOURCE / 2

    def warped(array, border):
        return cv2.warpAffine(array, warp, (SIDE, SIDE), borderMode=border).astype(np.float32)

    both = warped(photograph, cv2.BORDER_REFLECT)
    pixels, mask = both[..., :3].copy(), both[..., 3] / 255
    if extended:
        inside = warped(
            np.minimum(DEPTH / np.float32(6), 1).astype(np.float32), cv2.BORDER_CONSTANT
        )
        pixels = cv2.blendLinear(pixels, warped(skin, cv2.BORDER_REFLECT), inside, 1 - inside)
        mask *= inside > 0
    return pixels, mask


def _clouds(rng, cells):
    noise = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def _drawn(rng):
    """A plain blot on plain skin, or no blot at all: test cards and blank frames look so."""
    skin = np.float32([1, rng.uniform(0.7, 0.95), rng.uniform(0.6, 0.9)]) * rng.uniform(150, 245)
    (x, y), (wide, high) = rng.normal(0, 0.15, 2), rng.uniform(0.1, 0.7) * rng.uniform(0.7, 1.4, 2)
    distance = np.hypot((X - x) / wide, (Y - y) / high) + rng.uniform(0, 0.15) * _clouds(rng, 7)
    cover = np.clip(0.5 + (1 - distance) * 2 ** rng.uniform(2, 6), 0, 1)
    if rng.random() < 0.35:
        cover *= 0
        skin = rng.choice([skin, rng.uniform(0, 255, 3), np.full(3, rng.uniform(0, 255))])
    mottle = np.exp(rng.uniform(0, 0.4) * rng.random() * _clouds(rng, int(rng.integers(6, 60))))
    pigment = rng.uniform([0.7, 1, 1], [1, 1.2, 1.5]) * rng.uniform(0.15, 1.4)
    pixels = skin * np.exp(-(cover * mottle)[..., None] * pigment)
    pixels += rng.uniform(0, 6) * rng.random() * _clouds(rng, SIDE)[..., None]
    return pixels.astype(np.float32), (cover > 0.5).astype(np.float32)


def _relit(rng, pixels):
    mean = np.array(cv2.mean(pixels)[:3])
    saturation, contrast = 2 ** rng.uniform(-0.6, 0.4), 2 ** rng.uniform(-0.9, 0.4)
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    # Part of the way to a random tint, as between makes of camera.
    tint = np.array([1, rng.uniform(0.72, 1.02), rng.uniform(0.55, 1.08)]) * rng.uniform(120, 235)
    target = mean + rng.random() * (tint - mean)
    mixing *= contrast * (target / (mean + 10))[:, None]
    pixels = cv2.transform(pixels, np.column_stack([mixing, target - mixing @ mean]))
    slope, falloff = rng.normal(0, 0.04, 2).tolist(), 0.25 * rng.random() ** 3
    light = 1 + slope[0] * X + slope[1] * Y - falloff * (X * X + Y * Y)
    return pixels * light[..., None]
