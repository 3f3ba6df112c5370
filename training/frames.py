"""Endless examples for the mask finder: lesions reframed and cluttered, bare skin, other things."""

from typing import NamedTuple

import cv2
import numpy as np

from cornerpoint.imaging.finder import BARE_SKIN, LESION, OTHER_THING, SIDE
from cornerpoint.imaging.windows import Pose, Window, cut, lesion_window, squeezed
from training.artifacts import clutter, coordinates
from training.cameras import as_bytes, recolored, refocused, shaded

SOURCE = 192
EDGE = np.minimum(np.arange(SOURCE), np.arange(SOURCE)[::-1])
DEPTH = np.minimum.outer(EDGE, EDGE)
Y, X = coordinates(SIDE)


class Example(NamedTuple):
    pixels: np.ndarray
    """Bytes, shape (SIDE, SIDE, 3)."""
    mask: np.ndarray
    """The share of each pixel that is lesion."""
    has_mask: bool
    subject: int


def example(rng, picture):
    kind, layers = rng.random(), picture.load()
    subject, has_mask = LESION, picture.has_mask
    if kind < 0.04:
        pixels, mask, has_mask, subject = _other_thing(rng), 0 * X, False, OTHER_THING
    elif kind < 0.07:
        (pixels, mask), has_mask = _drawn(rng), True
        subject = LESION if mask.any() else BARE_SKIN
    elif kind < 0.2 and has_mask and (skin := _bare_skin(rng, layers)) is not None:
        pixels, mask, has_mask, subject = skin, 0 * X, False, BARE_SKIN
    elif kind < 0.35 and has_mask:
        pixels, mask = _parted(_closer(rng, layers))
    else:
        pixels, mask = _reframed(rng, squeezed(layers, SOURCE), has_mask)
    if rng.random() < 0.7:
        pixels = recolored(rng, pixels)
    pixels = shaded(rng, refocused(rng, pixels))
    if rng.random() < 0.65:
        clutter(rng, pixels, mask, 1.4)
    if rng.random() < 0.12:  # Dark skin or a dim lamp, which must not pass for one large lesion.
        pixels *= np.float32(
            rng.uniform(0.35, 0.8) ** (1 + rng.uniform(0, 0.5) * np.array([0, 0.7, 1]))
        )
    pose = Pose(*rng.choice([1, -1], 2), rng.random() < 0.5)
    return Example(pose.apply(as_bytes(pixels)), pose.apply(mask), has_mask, subject)


def _parted(layers):
    return layers[..., :3].copy(), layers[..., 3] / np.float32(255)


def _closer(rng, layers):
    x, y, side = lesion_window(layers[..., 3] > 0)
    side = min(side * rng.uniform(1.1, 2.2), min(layers.shape[:2]))
    x, y = rng.normal((x, y), 0.04 * side)
    return cut(layers, Window(x, y, side), SIDE, rng.uniform(0, 360))


def _bare_skin(rng, layers):
    """Return a square of the frame that keeps clear of the lesion, if one is large enough."""
    clear = np.pad(cv2.erode(255 - layers[::4, ::4, 3], np.ones((7, 7))), 1)
    room = 4 * cv2.distanceTransform(clear, cv2.DIST_C, 3)[1:-1, 1:-1]
    places = np.argwhere(room >= max(0.09 * max(layers.shape), 0.7 * room.max()))
    if len(places) == 0:
        return None
    y, x = rng.choice(places)
    return cut(layers, Window(4.0 * x, 4.0 * y, 2.0 * room[y, x]), SIDE)[..., :3].copy()


def _skin_around(layers):
    """Return the frame with the lesion painted over, or None where it or a ring meets the edge."""
    pixels, mask = layers[..., :3], layers[..., 3]
    rim = pixels[DEPTH < 4].mean(axis=1)
    if mask[DEPTH < 6].any() or np.percentile(rim, 2) < 0.65 * np.median(rim):
        return None
    clear = (cv2.dilate(mask, np.ones((15, 15))) == 0).astype(np.float32)
    weight = cv2.merge([cv2.blur(clear, (71, 71))] * 3)
    mean = np.float32(cv2.mean(pixels, clear.astype(np.uint8))[:3])
    filling = (cv2.blur(pixels * clear[..., None], (71, 71)) + 0.02 * mean) / (weight + 0.02)
    blend = cv2.blur(clear, (7, 7))
    return cv2.blendLinear(pixels.copy(), filling.astype(np.uint8), blend, 1 - blend)


def _reframed(rng, layers, has_mask):
    """Zoom in, or out onto more of the same skin, as on a camera with a wider field."""
    skin = _skin_around(layers) if has_mask and rng.random() < 0.55 else None
    extended = skin is not None
    zoom = 2 ** (rng.uniform(-1.9, 0.2) if extended else rng.uniform(0, 0.5) * rng.random() ** 2)
    shift = rng.normal(0, 0.09, 2) if extended else rng.uniform(-0.5, 0.5, 2) * (zoom - 1)
    angle = rng.uniform(0, 360) if extended else rng.normal(0, 15) * (zoom - 1)
    if zoom < 0.8:
        layers = cv2.GaussianBlur(layers, (0, 0), 0.5 / zoom)
    warp = cv2.getRotationMatrix2D((SOURCE / 2, SOURCE / 2), angle, zoom * SIDE / SOURCE)
    warp[0, :2] *= 2 ** (rng.uniform(-0.1, 0.4) * (rng.random() < 0.4))
    warp[:, 2] = (0.5 + shift) * SIDE - warp[:, :2].sum(axis=1) * SOURCE / 2

    def warped(array, border):
        return cv2.warpAffine(array, warp, (SIDE, SIDE), borderMode=border)

    pixels, mask = _parted(warped(layers, cv2.BORDER_REFLECT))
    if extended:
        inside = warped(np.minimum(DEPTH / 6, 1).astype(np.float32), cv2.BORDER_CONSTANT)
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
    cover = np.clip(0.5 + (1 - distance) * 2 ** rng.uniform(2, 6), 0, 1) * (rng.random() < 0.7)
    mottle = np.exp(rng.uniform(0, 0.4) * rng.random() * _clouds(rng, int(rng.integers(6, 60))))
    pigment = rng.uniform([0.7, 1, 1], [1, 1.2, 1.5]) * rng.uniform(0.15, 1.4)
    pixels = skin * np.exp(-(cover * mottle)[..., None] * pigment)
    pixels += rng.uniform(0, 6) * rng.random() * _clouds(rng, SIDE)[..., None]
    return as_bytes(pixels), (cover > 0.5).astype(np.float32)


def _other_thing(rng):
    """Overlapping shapes and writing: "dead leaves", whose statistics are those of scenes."""
    side = 2 * SIDE
    palette = rng.uniform(0, 255, (int(rng.integers(2, 9)), 3))
    palette += rng.choice([0, 0.4, 0.7, 1]) * (palette.mean(axis=1, keepdims=True) - palette)
    if rng.random() < 0.35:  # Faces, wood and fur have the colors of skin.
        palette[1:] = palette[1:, :1] * rng.uniform([1, 0.6, 0.4], [1, 0.9, 0.8])
    canvas = np.full((side, side, 3), rng.choice([palette[0], [255] * 3]), np.uint8)
    count, shapes = int(2 ** rng.uniform(2, 8.5)), rng.integers(0, 5, 3)
    for radius in np.sort(side * 2 ** rng.uniform(-6, -1, count))[::-1]:
        color = np.clip(rng.choice(palette) * rng.uniform(0.7, 1.25), 0, 255).tolist()
        middle, shape = rng.integers(0, side, 2), rng.choice(shapes)
        corners = (middle + rng.normal(0, radius, (4, 2))).astype(np.int32)
        if shape == 0:
            axes = (radius * rng.uniform(0.2, 1, 2)).astype(int).tolist()
            cv2.ellipse(canvas, middle.tolist(), axes, rng.uniform(0, 180), 0, 360, color, -1)
        elif shape == 1:
            cv2.rectangle(canvas, *corners[:2].tolist(), color, -1)
        elif shape == 2:
            cv2.fillPoly(canvas, [corners], color)
        elif shape == 3:
            cv2.line(canvas, *corners[:2].tolist(), color, int(rng.integers(1, 5)))
        else:
            cv2.putText(canvas, rng.bytes(9).hex(), middle.tolist(), 0, 0.3 + radius / 99, color)
    texture = sum(rng.uniform(0, 0.16) * _clouds(rng, cells) for cells in (4, 12, 40, SIDE))
    pixels = cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return as_bytes(pixels * np.exp(texture * rng.random())[..., None])
