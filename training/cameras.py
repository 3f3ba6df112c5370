"""A picture as another camera might have taken it: its light, colors, sharpness and noise."""

import cv2
import numpy as np

from training.artifacts import coordinates

LEVELS = np.linspace(0, 1, 256)[:, None]


def recolored(rng, pixels, strength=1.0):
    """Change the white balance, exposure, gamma, contrast and saturation of (h, w, 3) bytes."""
    light = np.array(cv2.mean(pixels[::4, ::4])[:3]) / 255 + 0.02
    # Part of the way to a random tint of skin, since makes of camera differ in just that.
    tint = np.array([1, rng.uniform(0.66, 0.98), rng.uniform(0.5, 1.08)])
    gains = (tint / tint.mean() * light.mean() / light) ** (strength * rng.random())
    gains *= np.exp(strength * (rng.normal(0, 0.03, 3) + rng.normal(-0.03, 0.14)))
    gains /= max(1, (gains * light).max() / 0.92)
    gamma = np.exp(strength * (rng.normal(0, 0.2) + rng.normal(0, 0.03, 3)))
    haze = strength * rng.normal(0, 0.07)
    curves = gains * light * ((1 - haze) * (LEVELS / light) ** gamma + haze)
    pixels = cv2.LUT(pixels, np.clip(255 * curves, 0, 255).round().astype(np.uint8)[None])
    saturation = np.exp(strength * rng.normal(0, 0.18))
    crosstalk = strength * rng.normal(0, 0.04, (3, 3))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + crosstalk - crosstalk.mean(1)[:, None]
    return cv2.transform(pixels, mixing)


def refocused(rng, pixels):
    """Blur or sharpen (h, w, 3) bytes, and at times compress them."""
    kind, fineness = rng.random(), max(pixels.shape) / 192
    if kind < 0.55:
        blurred = cv2.GaussianBlur(pixels, (0, 0), fineness * rng.uniform(0.3, 1.1))
        amount = -1 if kind < 0.33 else rng.uniform(0.2, 1.2)
        pixels = cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0)
    if rng.random() < 0.15:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 96))]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_COLOR)
    return pixels


def shaded(rng, pixels):
    """Return a square as float32, lit unevenly and at times with a sensor's noise."""
    ys, xs = coordinates(len(pixels))
    slope, falloff = rng.normal(0, 0.04, 2).tolist(), 0.25 * rng.random() ** 3
    light = 1 + slope[0] * xs + slope[1] * ys - falloff * (xs * xs + ys * ys)
    if rng.random() < 0.15:
        light += rng.uniform(0, 0.025) * rng.standard_normal(light.shape, np.float32)
    return cv2.multiply(pixels.astype(np.float32), cv2.merge([light] * 3))


def as_bytes(pixels):
    return cv2.convertScaleAbs(np.maximum(pixels, 0))
