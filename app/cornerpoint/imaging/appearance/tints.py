"""Where a lesion's colors lie, how far they spread, and how they differ from the skin's."""

import math

import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array, FloatArray
from cornerpoint.compiled import kernel, summing_kernel
from cornerpoint.imaging.appearance.scales import ScaledLesion

_QUANTILES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
_CENTER_DEPTH = 0.55
# The least spread that counts as one.
_FLOOR = 0.003

# The first shade, the step and the number of shades, for lightness, redness and yellowness.
_SHADES = np.array([[-1.35, 0.5, 3], [0.05, 0.2, 4], [-0.15, 0.15, 4]])
_SHADES_FROM_SKIN = np.array([[-0.85, 0.425, 3], [-0.1, 0.17, 4], [-0.1, 0.14, 4]])
PALETTE_SIZE = 48


def tint_measures(lesion: ScaledLesion) -> dict[str, FloatArray]:
    channels = lesion.colors.channels
    skin = _zone(channels, lesion.colors.skin)
    from_skin = np.concatenate((skin[:3], np.zeros(3)))
    colors, layout = _gather(channels, lesion.inside)
    places = np.rint(_QUANTILES * (colors.shape[1] - 1)).astype(np.intp)
    quantiles = np.sort(colors)[:, places].astype(np.float64)
    center = lesion.depths > _CENTER_DEPTH
    return {
        "skin_color": skin,
        "center_color": _zone(channels, center.astype(np.float32)) - from_skin,
        "rim_color": _zone(channels, lesion.rim) - from_skin,
        "color_spread": np.log(quantiles[:, 1:] - quantiles[:, :-1] + _FLOOR).ravel(),
        "color_correlation": layout[0],
        "color_asymmetry": layout[1],
        "palette": _palette(colors, _SHADES, np.zeros(3)),
        "palette_from_skin": _palette(colors, _SHADES_FROM_SKIN, skin[:3]),
    }


@summing_kernel
def _zone(channels: Float32Array, weights: Float32Array) -> FloatArray:
    """Return each channel's weighted mean, then the logarithm of each one's deviation."""
    planes, shares = channels.reshape(3, -1), weights.reshape(-1)
    measures = np.empty(6)
    for channel in range(3):
        total = first = second = 0.0
        for cell in range(len(shares)):
            share, value = np.float64(shares[cell]), np.float64(planes[channel, cell])
            total += share
            first += share * value
            second += share * value * value
        measures[channel] = mean = first / total
        measures[3 + channel] = math.log(math.sqrt(max(0.0, second / total - mean**2)) + _FLOOR)
    return measures


@summing_kernel
def _gather(channels: Float32Array, inside: BoolArray) -> tuple[Float32Array, FloatArray]:
    """Return the lesion's colors, shape (3, n), and two rows of measures, shape (2, 3).

    One is each channel's correlation with the next. The other is the logarithm of how much each
    changes from one side of the lesion to the other.
    """
    count = 0
    for flag in inside.flat:
        count += int(flag)
    colors, places = np.empty((3, count), dtype=np.float32), np.empty((2, count))
    cell = 0
    for y in range(inside.shape[0]):
        for x in range(inside.shape[1]):
            if inside[y, x]:
                for channel in range(3):
                    colors[channel, cell] = channels[channel, y, x]
                places[0, cell], places[1, cell] = x, y
                cell += 1
    centered = np.empty((5, count))
    for row in range(5):
        mean = 0.0
        for cell in range(count):
            centered[row, cell] = colors[row, cell] if row < 3 else places[row - 3, cell]
            mean += centered[row, cell] / count
        for cell in range(count):
            centered[row, cell] -= mean
    covariance = np.empty((5, 5))
    for row in range(5):
        for other in range(row + 1):
            total = 0.0
            for cell in range(count):
                total += centered[row, cell] * centered[other, cell]
            covariance[row, other] = covariance[other, row] = total / count
    radius = math.sqrt(covariance[3, 3] + covariance[4, 4] + 1)
    layout = np.empty((2, 3))
    for channel in range(3):
        following = (channel + 1) % 3
        variances = covariance[channel, channel] * covariance[following, following]
        layout[0, channel] = covariance[channel, following] / (math.sqrt(variances) + _FLOOR**2)
        drift = math.hypot(covariance[channel, 3], covariance[channel, 4]) / radius
        layout[1, channel] = math.log(drift + _FLOOR)
    return colors, layout


@kernel
def _palette(colors: Float32Array, shades: FloatArray, origin: FloatArray) -> FloatArray:
    """Return the roots of a histogram in which a color is shared among the 8 shades around it."""
    count = colors.shape[1]
    bins, parts = np.zeros(count, dtype=np.uint8), np.empty((3, count), dtype=np.float32)
    for channel in range(3):
        first, last = shades[channel, 0] + origin[channel], shades[channel, 2] - 1
        per_step = 1 / shades[channel, 1]
        for cell in range(count):
            place = min(max((colors[channel, cell] - first) * per_step, 0.0), last - 1e-9)
            bins[cell] = 4 * bins[cell] + np.int32(place)
            parts[channel, cell] = place - np.int32(place)
    shares = np.zeros(PALETTE_SIZE)
    for cell in range(count):
        light, red, yellow = parts[0, cell], parts[1, cell], parts[2, cell]
        for lighter in range(2):
            for redder in range(2):
                share = (light if lighter else 1 - light) * (red if redder else 1 - red)
                shade = np.uint32(bins[cell] + 16 * lighter + 4 * redder)
                shares[shade] += share * (1 - yellow)
                shares[np.uint32(shade + 1)] += share * yellow
    for index in range(PALETTE_SIZE):
        shares[index] = math.sqrt(shares[index] / count)
    return shares
