"""Which pixels of a mask are marked: its classes, its ground, and what it says to ignore."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from cornerpoint.arrays import BoolArray, ByteArray, FloatArray
from cornerpoint.errors import InvalidError
from cornerpoint.imaging.srgb import in_mode

_GREATEST_LABEL = 32
_VOC_VOID = (224, 224, 192)
_SAMPLE_SIDE = 256
_CLASSIFIED_SIDE = 2048
_MOST_CLASSES = 32
_NOISE = 0.1
"""In a lossy or soft mask, values are one class within this share of their range."""


class Marks(NamedTuple):
    marked: BoolArray
    """Of the same frame, at any resolution."""
    is_on_black: bool
    """Whether only convention says that the unmarked part is the ground."""
    warnings: list[str]


def read_marks(picture: Image.Image) -> Marks:
    """Mark every class but the ground and the "ignore" value."""
    if picture.mode == "1":
        return Marks(np.asarray(picture.convert("L")) > 0, True, [])
    values = _values(picture)
    classes = _classes(values)
    if len(classes) < 2 or (len(classes) == 2 and _is_light_on_black(values, classes)):
        return Marks(_thresholded(values), True, [])

    step = math.ceil(max(values.shape[:2]) / _CLASSIFIED_SIDE)
    values, warnings = values[step // 2 :: step, step // 2 :: step], []
    if (void := _void(values, classes)) is not None:
        classes = classes[(classes != void).any(axis=1)]
        ignored = (values == void).all(axis=2)
        name = f"value {void[0]:.0f}" if len(void) == 1 else "void color"
        warnings.append(f'The mask\'s {name} was read as "ignore", and is no part of the lesion.')
    else:
        ignored = np.zeros(values.shape[:2], bool)
    labels = _nearest(values, classes)
    labels[ignored] = len(classes)
    ground, is_clear = _ground(labels, classes)
    if not is_clear:
        warnings.append(
            "The mask does not show clearly which of its colors is the ground. "
            "Look at the outline, or save the mask as white on black."
        )
    is_on_black = len(classes) == 2 and void is None and not classes[ground].any()
    return Marks((labels != ground) & ~ignored, is_on_black, warnings)


def edge_of(plane: np.ndarray) -> np.ndarray:
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])


def _values(picture: Image.Image) -> np.ndarray:
    """Return what holds the drawing, shape (h, w, 1) for levels or (h, w, 3) for colors."""
    if Image.getmodebands(picture.mode) == 1 and picture.mode != "P":
        levels = np.asarray(picture)
        if levels.dtype.kind == "f" and not np.isfinite(levels).all():
            raise InvalidError("The mask holds values that are not finite numbers.")
        return levels[..., None]
    if picture.mode == "P":
        used = np.flatnonzero(picture.histogram())
        if len(used) > 2 and used[-1] == 255 and used[-2] <= _GREATEST_LABEL:
            return np.asarray(picture)[..., None]  # Labels, with one to ignore.
    transparent = picture.has_transparency_data
    layers = np.asarray(in_mode(picture, "RGBA" if transparent else "RGB"))
    red, green, blue, *alpha = cv2.split(layers)
    if alpha and alpha[0].min() < alpha[0].max():
        levels, shown = np.maximum(np.maximum(red, green), blue), alpha[0] > 0
        return (levels * shown if _is_black_and_white(levels[shown]) else alpha[0])[..., None]
    if picture.mode == "P" and not any(map(np.ptp, (red, green, blue))) and len(used) > 1:
        return np.asarray(picture)[..., None]  # Labels without colors.
    if alpha and not alpha[0].any() and not any(map(np.ptp, (red, green, blue))):
        return alpha[0][..., None]
    is_gray = np.array_equal(red, green) and np.array_equal(red, blue)
    return red[..., None] if is_gray else layers[..., :3]


def _is_black_and_white(levels: ByteArray) -> bool:
    black, white = np.mean(levels < 16), np.mean(levels > 239)
    return bool(black > 0.25 and white > 0 and black + white > 0.95)


def _classes(values: np.ndarray) -> FloatArray:
    """Return the values that fill areas, darkest first. A photograph has none."""
    if min(values.shape[:2]) < 2:
        return np.empty((0, values.shape[2]))
    step = max(values.shape[:2]) // _SAMPLE_SIDE + 1
    sample = values[:-1:step, :-1:step]
    is_flat = (sample == values[1::step, :-1:step]) & (sample == values[:-1:step, 1::step])
    sample, is_flat = sample.reshape(-1, values.shape[2]), is_flat.all(axis=2).ravel()
    codes = sample @ np.array([1, 2**8, 2**16][: values.shape[2]])
    distinct, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    flats = np.bincount(np.searchsorted(distinct, codes[is_flat]), minlength=len(counts))
    is_solid = flats > np.maximum(0.0002 * len(sample), counts / 2)
    span = float(sample.max()) - float(sample.min())
    # Labels 0 and 1 are two classes, and lossy coding makes such values of one. It shows itself
    # by scattered values, and by doing the same at the bright end.
    is_lossy = (~is_solid).sum() > 3 or (len(counts) > 3 and distinct[-1] - distinct[-2] <= 2)
    is_exact = len(counts) <= _MOST_CLASSES and not (is_lossy and span > _GREATEST_LABEL)
    common = np.flatnonzero(is_solid if is_exact else flats > 0.002 * len(sample))
    candidates = sample[firsts[common[np.argsort(-flats[common])]]].astype(np.float64)
    noise = 0 if is_exact else _NOISE * span
    classes: list[FloatArray] = []
    for candidate in candidates:
        if all(np.abs(candidate - other).max() > noise for other in classes):
            classes.append(candidate)
    found = np.reshape(sorted(classes, key=sum), (-1, values.shape[2]))
    if is_exact:
        return found
    if not 0 < len(found) <= _MOST_CLASSES:
        return found[:0]
    is_near = np.abs(sample[:, None] - found).max(axis=2).min(axis=1) <= noise / 2
    return found if is_near.mean() >= 0.9 else found[:0]


def _is_light_on_black(values: np.ndarray, classes: FloatArray) -> bool:
    """Whether the mask is the usual one of two levels, with nothing to ignore."""
    return classes.shape[1] == 1 and classes[0, 0] == 0 and _void(values, classes) is None


def _void(values: np.ndarray, classes: FloatArray) -> FloatArray | None:
    """Return the "ignore" value: 255, 65535 or a negative one among labels, or Pascal VOC's."""
    if values.shape[2] == 3:
        has_void = cv2.inRange(values, np.array(_VOC_VOID), np.array(_VOC_VOID)).any()
        void = np.array(_VOC_VOID, np.float64)
    else:
        low, high = float(values.min()), float(values.max())
        void = np.array([low if low < 0 else high])
        if not (low < 0 or high in (255, 65535)) or (classes != void).sum() < 2:
            return None
        labels = values[values != void]
        has_void = labels.min() >= 0 and labels.max() <= _GREATEST_LABEL
    others = classes[(classes != void).any(axis=1)]
    if not has_void or len(others) < 2:
        return None
    is_ground = others[0].any() and (edge_of(values) == void).mean() > 0.5
    return None if is_ground else void


def _nearest(values: np.ndarray, classes: FloatArray) -> ByteArray:
    """Return each pixel's class, so that smoothed edges and ringing fall to one side."""
    planes = np.moveaxis(values, 2, 0).astype(np.float32, order="C")
    labels, least = np.zeros(planes.shape[1:], np.uint8), np.full(planes.shape[1:], np.inf)
    for label, color in enumerate(classes.astype(np.float32)):
        distance = np.abs(planes - color[:, None, None]).sum(axis=0)
        labels[distance < least] = label
        least = np.minimum(least, distance)
    return labels


def _ground(labels: ByteArray, classes: FloatArray) -> tuple[int, bool]:
    """Return the class that lies around the others, and whether that is beyond doubt.

    The ground has more of the edge than of the area, even where a lesion fills most of both.
    """
    edge, area = (
        np.bincount(part.ravel(), minlength=len(classes) + 1)[:-1] / part.size
        for part in (edge_of(labels), labels[::4, ::4])
    )
    is_black = not classes[0].any()
    if edge.sum() < 0.5 or (is_black and (len(classes) == 2 or 2 * edge[0] >= area[0])):
        return 0, True  # By convention, where the edge is ignored or does not contradict it.
    ground = int((edge - area).argmax())
    return ground, bool(edge[ground] > 0.6 * edge.sum())


def _thresholded(values: np.ndarray) -> BoolArray:
    """Mark what is brighter than halfway between the extremes."""
    levels = values[..., 0]
    if values.shape[2] == 3:
        red, green, blue = np.moveaxis(values, 2, 0)
        levels = np.maximum(np.maximum(red, green), blue)
        if levels.min() > 127:  # No dark ground: a color on white shows in its weakest channel.
            levels = np.minimum(np.minimum(red, green), blue)
    low, high = float(levels.min()), float(levels.max())
    if low > 0.9 * high:
        return levels > 0
    if levels.dtype.kind == "f":
        return levels > (low + high) / 2
    if high <= _GREATEST_LABEL:
        return levels > int(low)
    if _is_shaded(levels[:: len(levels) // 16 + 1, :: levels.shape[1] // 16 + 1], low, high):
        raise InvalidError("The mask looks like a photograph. It should be white on black.")
    return levels > int(low + high) // 2


def _is_shaded(sample: np.ndarray, low: float, high: float) -> bool:
    """Whether many levels lie between the extremes, and no few of them cover half of the frame."""
    margin = int(high - low) // 10
    between = (sample > int(low) + margin) & (sample < int(high) - margin)
    if np.count_nonzero(between) < 0.15 * sample.size:
        return False
    counts = np.sort(np.unique(sample, return_counts=True)[1])
    return bool(counts[-3:].sum() < sample.size / 2)
