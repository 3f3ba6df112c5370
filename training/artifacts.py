"""What gets into a dermoscopy picture besides skin, painted at random onto a training example.

Each painter changes `pixels` (float32, a square of 0 to 255) and `mask` (0 to 1) in place.
"""

from functools import cache

import cv2
import numpy as np

FINE = 192  # Things are drawn on a canvas of this size, which is then fitted to the picture.
MIDDLE = (FINE // 2, FINE // 2)


@cache
def coordinates(side):
    """Return y and x of each pixel of a square, from -1 to 1."""
    return np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j].astype(np.float32)


def _canvas():
    return np.zeros((FINE, FINE), np.uint8)


def _cover(canvas, mask):
    return cv2.resize(cv2.blur(canvas, (2, 2)), mask.shape) / np.float32(255)


def _paint(pixels, cover, color):
    pixels += cover[..., None] * (np.float32(color) - pixels)


def _point(rng):
    return rng.integers(0, FINE, 2).tolist()


def _beside_lesion(cover, mask):
    return cover * (1 - cv2.dilate(mask, np.ones((5, 5))))


def hair(rng, pixels, mask):
    canvas, t = _canvas(), np.linspace(0, 1, 14)[:, None]
    for start, bend, end in rng.uniform(-0.2, 1.2, (int(2 ** rng.uniform(1, 5.3)), 3, 2)) * FINE:
        curve = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
        width = 1 + int(rng.random() < 0.15)
        cv2.polylines(canvas, [curve.astype(np.int32)], False, int(rng.uniform(120, 255)), width)
    _paint(pixels, _cover(canvas, mask), np.array([1, 0.75, 0.65]) * rng.uniform(0, 70))


def ruler(rng, pixels, mask):
    ticks, band = _canvas(), _canvas()
    top, length, gap = rng.integers(140, 184), rng.integers(5, 30), rng.integers(3, 14)
    first, last = (0, FINE) if rng.random() < 0.5 else (rng.integers(70), rng.integers(110, FINE))
    for offset in range(rng.integers(1, gap // 3 + 2)):
        ticks[top : top + length, first + offset : last : gap] = 255
    ticks[top : top + length * 3 // 2, first : last : 5 * gap] = 255
    if rng.random() < 0.4:
        ticks[top : top + rng.integers(1, 5), first:last] = 255
    band[top : top + rng.integers(length, 70), first:last] = 255
    angle = rng.uniform(-45, 45) * (rng.random() < 0.6)
    turn = cv2.getRotationMatrix2D(MIDDLE, angle, 1)
    ticks, band = (_cover(cv2.warpAffine(part, turn, (FINE, FINE)), mask) for part in (ticks, band))
    dark, light = rng.uniform(0, 60), rng.uniform(190, 255)
    if rng.random() < 0.5:
        if rng.random() < 0.25:
            dark, light = light, dark
        _paint(pixels, band, light)
        mask *= 1 - band
    _paint(pixels, ticks, dark)


def ink(rng, pixels, mask):
    canvas = _canvas()
    for _ in range(rng.integers(1, 5)):
        start, width = rng.uniform(0, 360), int(rng.integers(4, 22))
        if rng.random() < 0.5:
            axes = rng.integers(55, 100, 2).tolist()
            cv2.ellipse(canvas, MIDDLE, axes, 0, start, start + rng.uniform(5, 200), 255, width)
        else:
            cv2.circle(canvas, _point(rng), width, 255, -1)
    cover = cv2.GaussianBlur(_cover(canvas, mask), (0, 0), rng.uniform(0.3, 1.5))
    cover *= rng.uniform(0.4, 1) - rng.uniform(0, 0.35) * rng.random(cover.shape, np.float32)
    color = rng.uniform([20, 10, 110], [110, 70, 190]) * rng.uniform(0.6, 1.1)
    _paint(pixels, _beside_lesion(cover, mask), color)


def sticker(rng, pixels, mask):
    ys, xs = coordinates(len(mask))
    color = cv2.cvtColor(
        np.uint8([[rng.uniform([18, 110, 130], [130, 255, 255])]]), cv2.COLOR_HSV2RGB
    )
    angle, radius = rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 0.9)
    reach = radius + rng.uniform(0.45, 0.9)
    distance = np.hypot(xs - reach * np.cos(angle), ys - reach * np.sin(angle))
    _paint(pixels, _beside_lesion(np.clip((radius - distance) * 40, 0, 1), mask), color)


def gel(rng, pixels, mask):
    rims, glints = _canvas(), _canvas()
    for _ in range(rng.integers(1, 14)):
        (x, y), radius = _point(rng), int(2 ** rng.uniform(1, 5.5))
        cv2.circle(rims, (x, y), radius, int(rng.uniform(30, 150)))
        cv2.circle(
            glints, (x + 1, y), radius - 1, int(rng.uniform(60, 255)), -1 if radius < 9 else 2
        )
    _paint(pixels, _cover(rims, mask), 50)
    _paint(pixels, _cover(glints, mask), 255)


def glare(rng, pixels, mask):
    """The lamps' reflections, at the sides of the frame."""
    canvas = _canvas()
    for _ in range(rng.integers(1, 6)):
        place = (int(rng.choice([0, FINE]) + rng.normal(0, 6)), int(rng.normal(FINE / 2, 25)))
        cv2.circle(canvas, place, int(rng.integers(4, 16)), 255, -1)
    cover = cv2.GaussianBlur(_cover(canvas, mask), (0, 0), rng.uniform(0.7, 3))
    _paint(pixels, _beside_lesion(cover, mask), 255)


def freckles(rng, pixels, mask):
    canvas = _canvas()
    for _ in range(rng.integers(2, 40)):
        axes, depth = rng.integers(1, 6, 2).tolist(), int(rng.uniform(30, 200))
        cv2.ellipse(canvas, _point(rng), axes, rng.uniform(0, 180), 0, 360, depth, -1)
    cover = cv2.GaussianBlur(_cover(canvas, mask), (0, 0), rng.uniform(0.5, 1.5))
    pixels *= 1 - _beside_lesion(cover, mask)[..., None] * np.float32([0.2, 0.3, 0.42])


def text(rng, pixels, mask):
    canvas = _canvas()
    place = (int(rng.integers(140)), int(rng.choice([12, 24, 170, 186])))
    cv2.putText(canvas, str(rng.integers(10**9)), place, 0, rng.uniform(0.2, 0.6), 255)
    _paint(pixels, _cover(canvas, mask), rng.integers(0, 2, 3) * 255)


def lens_ring(rng, pixels, mask):
    ys, xs = coordinates(len(mask))
    squeeze = rng.choice([1, 1, 0.75, 0.75, 0.66, 0.56])
    x, y = rng.normal(0, 0.04, 2).tolist()
    distance = np.hypot(xs - x, (ys - y) * np.float32(squeeze))
    radius = max(rng.uniform(0.5, 1.45) * squeeze, 0.85 * (distance * mask).max())
    cover = np.clip(0.5 + (distance - radius) / 2 ** rng.uniform(-6, -2), 0, 1).astype(np.float32)
    kind = rng.random()
    if kind < 0.7:
        color = rng.uniform(0, 25) * rng.integers(2)
    elif kind < 0.93:
        color = np.array([1, rng.uniform(0.7, 1), rng.uniform(0.6, 1)]) * rng.uniform(25, 110)
    else:
        color = 255
    _paint(pixels, cover, color)
    mask *= cover < 0.5


def margins(rng, pixels, mask):
    color = rng.choice([0, 0, 20, 255])
    left, right = (2 ** rng.uniform(0, 4.2, 2)).astype(int)
    for part in (np.s_[:, :left], np.s_[:, -right:], np.s_[:left], np.s_[-right:]):
        if rng.random() < 0.6:
            pixels[part], mask[part] = color, 0


CHANCES = {
    freckles: 0.12,
    glare: 0.08,
    ink: 0.12,
    sticker: 0.06,
    hair: 0.2,
    gel: 0.12,
    ruler: 0.16,
    lens_ring: 0.25,
    margins: 0.06,
    text: 0.06,
}


def clutter(rng, pixels, mask, plenty):
    """Paint each thing with `plenty` times its chance."""
    for paint, chance in CHANCES.items():
        if rng.random() < plenty * chance:
            paint(rng, pixels, mask)
