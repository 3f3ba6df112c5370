"""Statistics of texture that turning or mirroring a picture leaves alone."""

import math

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.compiled import kernel, summing_kernel
from cornerpoint.imaging.appearance.scales import ScaledLesion

CONTRAST_SIZE = 12
PATTERNS = 10

# About the rounding noise of 8-bit color after averaging. It keeps a flat picture's values defined.
_NOISE = 0.0005
_TINY = 1e-9


def _pattern(code: int) -> int:
    turned = (code << 1 | code >> 7) & 255
    return code.bit_count() if (code ^ turned).bit_count() <= 2 else PATTERNS - 1


_PATTERN_OF_CODE = np.array([_pattern(code) for code in range(256)], dtype=np.uint8)


def texture_measures(lesion: ScaledLesion) -> dict[str, FloatArray]:
    """Return each kind of statistic, scale after scale."""
    scales = lesion.scales
    return {
        "contrast": np.concatenate([_contrast(s.channels, s.blurred, s.lesion) for s in scales]),
        "skin_contrast": np.concatenate(
            [_contrast(s.channels, s.blurred, s.skin) for s in scales[:3]]
        ),
        "lines_and_dots": np.concatenate([_curvature(s.blurred, s.lesion) for s in scales]),
        "local_patterns": np.concatenate([_patterns(s.channels[0], s.lesion) for s in scales[:3]]),
    }


@summing_kernel
def _contrast(channels: Float32Array, blurred: Float32Array, weights: Float32Array) -> FloatArray:
    """Describe the detail that blurring removes. Shape (4 × 3 channels,).

    They are its strength, its sparseness, its skew, and its correlation with the next channel's.
    """
    sharp, smooth, shares = channels.reshape(3, -1), blurred.reshape(3, -1), weights.reshape(-1)
    measures, deviations = np.empty((4, 3)), np.empty(3)
    for channel in range(3):
        following = (channel + 1) % 3
        total = size = square = signed = product = np.float32(0)
        for cell in range(len(shares)):
            detail = sharp[channel, cell] - smooth[channel, cell]
            weighted = shares[cell] * detail
            total += shares[cell]
            size += abs(weighted)
            square += weighted * detail
            signed += weighted * abs(detail)
            product += weighted * (sharp[following, cell] - smooth[following, cell])
        count = total + _TINY
        deviations[channel] = math.sqrt(square / count) + _NOISE
        measures[0, channel] = math.log(size / count + _NOISE)
        measures[1, channel] = math.log(deviations[channel]) - measures[0, channel]
        measures[2, channel] = signed / count / deviations[channel] ** 2
        measures[3, channel] = product / count
    for channel in range(3):
        measures[3, channel] /= deviations[channel] * deviations[(channel + 1) % 3]
    return measures.reshape(-1)


@summing_kernel
def _curvature(channels: Float32Array, weights: Float32Array) -> FloatArray:
    """Describe each channel as a landscape, by its gradient and Hessian. Shape (6 × 3 channels,).

    They are its steepness, its curvature, how much of that is in lines, in pits and in peaks, and
    whether hollows or humps cover more of it.
    """
    width = weights.shape[1]
    shares = _without_border(weights)
    measures = np.empty((6, 3))
    half, quarter, zero = np.float32(0.5), np.float32(0.25), np.float32(0)
    for channel in range(3):
        above = channels[channel].reshape(-1)
        middle, below = above[width:], above[2 * width :]
        total = steepness = curvature = lines = pits = peaks = hollows = zero
        for cell in range(len(shares)):
            left, center, right = middle[cell], middle[cell + 1], middle[cell + 2]
            up, down = above[cell + 1], below[cell + 1]
            twist = ((above[cell] + below[cell + 2]) - (above[cell + 2] + below[cell])) * quarter
            stretch = ((left + right) - (up + down)) * half
            mean = ((left + right) + (up + down)) * half - (center + center)
            # The Hessian's eigenvalues are mean ± gap.
            squared_gap = stretch * stretch + twist * twist
            gap, size = np.sqrt(squared_gap), np.sqrt(squared_gap + mean * mean)
            share = shares[cell]
            total += share
            steepness += share * np.sqrt(
                (right - left) * (right - left) + (down - up) * (down - up)
            )
            curvature += share * size
            lines += share * gap
            pits += share * (mean - gap if mean > gap else zero)
            peaks += share * (-mean - gap if -mean > gap else zero)
            hollows += share * mean / (size + np.float32(_NOISE))
        count = total + _TINY
        whole = curvature + count * _NOISE
        measures[0, channel] = math.log(steepness / count + _NOISE)
        measures[1, channel] = math.log(whole / count)
        measures[2, channel] = lines / whole
        measures[3, channel] = pits / whole
        measures[4, channel] = peaks / whole
        measures[5, channel] = hollows / count
    return measures.reshape(-1)


@kernel
def _patterns(plane: Float32Array, weights: Float32Array) -> FloatArray:
    """Return the roots of the shares of Ojala's rotation-invariant local binary patterns.

    The first nine count cells whose lighter neighbors are one arc of 0 to 8; the last, all others.
    """
    width = weights.shape[1]
    shares = _without_border(weights)
    above = plane.reshape(-1)
    middle, below = above[width:], above[2 * width :]
    codes = np.empty(len(shares), dtype=np.uint8)
    for cell in range(len(shares)):
        lighter = middle[cell + 1] + np.float32(_NOISE)
        codes[cell] = (
            (above[cell] > lighter)
            | (above[cell + 1] > lighter) << 1
            | (above[cell + 2] > lighter) << 2
            | (middle[cell + 2] > lighter) << 3
            | (below[cell + 2] > lighter) << 4
            | (below[cell + 1] > lighter) << 5
            | (below[cell] > lighter) << 6
            | (middle[cell] > lighter) << 7
        )
    by_code, counts = np.zeros(256), np.zeros(PATTERNS)
    for cell in range(len(shares)):
        if shares[cell]:
            by_code[codes[cell]] += shares[cell]
    total = _TINY
    for code in range(256):
        counts[_PATTERN_OF_CODE[code]] += by_code[code]
        total += by_code[code]
    for pattern in range(PATTERNS):
        counts[pattern] = math.sqrt(counts[pattern] / total)
    return counts


@kernel
def _without_border(weights: Float32Array) -> Float32Array:
    """Flatten `weights` from the first cell with eight neighbors to the last; others weigh 0."""
    height, width = weights.shape
    inner = np.zeros(max(0, (height - 2) * width - 2), dtype=np.float32)
    for y in range(height - 2):
        row = inner[y * width :]
        for x in range(width - 2):
            row[x] = weights[y + 1, x + 1]
    return inner
