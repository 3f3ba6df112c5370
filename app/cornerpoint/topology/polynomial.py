"""From the points of a diagram to the first coefficients of the polynomial with them as roots."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cornerpoint import limits
from cornerpoint.arrays import ComplexArray, Float32Array, FloatArray
from cornerpoint.compiled import kernel, summing_kernel
from cornerpoint.errors import InvalidError
from cornerpoint.topology.diagrams import check_finite_points

Transform = Literal["R", "T"]

# Taylor series in x², highest power first. They are exact to rounding for |x| ≤ π/2.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(10, -1, -1))

# Roots below this give coefficients that are zero in float32, and scales that overflow.
_NEGLIGIBLE = 1e-290


def polynomial_vector(
    points: ArrayLike, transform: Transform = "R", k: int = 20, per_point: bool = True
) -> Float32Array:
    """Return [Re a_1, Im a_1, …, Re a_k, Im a_k] for the `finite_points` of a diagram.

    a_j has the angle of e_j, the j-th elementary symmetric function of the warped points, and the
    j-th root of its modulus; `per_point` divides it by the number of points.
    """
    if not 1 <= k <= limits.COEFFICIENTS:
        raise InvalidError(f"k is {k}, and must be from 1 to {limits.COEFFICIENTS}")
    checked = check_finite_points(points)
    roots = _roots(checked, transform)
    vector = np.zeros(2 * k, dtype=np.float32)
    scales = _lead_with_largest(roots, min(k, len(checked)))
    _fill_coefficients(roots, scales, float(len(checked) if per_point else 1), vector)
    return vector


def warp(points: ArrayLike, transform: Transform = "R") -> ComplexArray:
    """Return the `finite_points` of a diagram as complex numbers, shape (N,).

    The diagonal goes to the origin, and a point's modulus is its distance from the diagonal.
    """
    real, imaginary, _ = _roots(check_finite_points(points), transform)
    warped: ComplexArray = real + 1j * imaginary
    return warped


def vector_distance(a: ArrayLike, b: ArrayLike) -> float:
    """Return Σ_j |a_j − b_j| for two real-interleaved vectors of one length."""
    first, second = np.asarray(a, dtype=np.float64), np.asarray(b, dtype=np.float64)
    if first.shape != second.shape or first.ndim != 1 or len(first) % 2:
        raise InvalidError(f"both must have the shape (2k,), not {first.shape} and {second.shape}")
    return float(np.abs((first - second).view(np.complex128)).sum())


def _roots(points: FloatArray, transform: Transform) -> FloatArray:
    """Return rows of real parts, imaginary parts and moduli, shape (3, N)."""
    if transform not in ("R", "T"):
        raise InvalidError(f'the transform is "R" or "T", not {transform!r}')
    roots = np.empty((3, len(points)))
    _warp(points.reshape(-1), transform == "T", roots[0], roots[1], roots[2])
    return roots


@summing_kernel
def _warp(
    pairs: FloatArray, is_t: bool, real: FloatArray, imaginary: FloatArray, moduli: FloatArray
) -> None:
    """Both warps are (v − u)/√2 · exp(iθ): θ is π(u + v) for R, and √(u² + v²) + π/4 for T.

    The library's sine would take longer than all the rest, since it does not run in vector lanes.
    """
    for i in range(len(moduli)):
        u, v = pairs[2 * i], pairs[2 * i + 1]
        angle = math.sqrt(u * u + v * v) + math.pi / 4 if is_t else math.pi * (u + v)
        half = (angle - math.pi) / 2
        sine = cosine = 0.0
        for n in range(len(_SINE)):
            sine = sine * (half * half) + _SINE[n]
            cosine = cosine * (half * half) + _COSINE[n]
        sine *= half
        moduli[i] = modulus = (v - u) * math.sqrt(0.5)
        real[i] = modulus * (sine * sine - cosine * cosine)
        imaginary[i] = modulus * (-2 * sine * cosine)


@kernel
def _lead_with_largest(roots: FloatArray, k: int) -> FloatArray:
    """Move the k largest roots to the front, in order, and return a scale for each degree.

    With t_j the sum of all moduli but the j − 1 largest, e_j ÷ e_(j−1) of the moduli lies between
    t_j ÷ j and t_j. Dividing by t_j ÷ j at each degree therefore keeps e_j between 1 and 100!,
    however many the roots are and however their sizes differ, where no single scale could.
    """
    for i in range(1, roots.shape[1]):
        source, target = i, min(i, k) - 1
        while target >= 0 and roots[2, source] > roots[2, target]:
            for part in range(3):
                roots[part, source], roots[part, target] = roots[part, target], roots[part, source]
            source, target = target, target - 1

    scales = np.empty(k)
    tail = 0.0
    for i in range(roots.shape[1] - 1, -1, -1):
        tail += roots[2, i]
        if i < k:
            scales[i] = max(tail, _NEGLIGIBLE) / (i + 1)
    return scales


@summing_kernel
def _fill_coefficients(
    roots: FloatArray, scales: FloatArray, divisor: float, vector: Float32Array
) -> None:
    k = len(scales)
    # Highest degree first, so that Viète's recurrence runs forward and in place.
    real, imaginary, shrink = np.empty(k + 1), np.empty(k + 1), np.empty(k)
    for place in range(k):
        real[place] = imaginary[place] = 0.0
        shrink[place] = 1 / scales[k - 1 - place]
    real[k], imaginary[k] = 1.0, 0.0

    for i in range(roots.shape[1]):
        x, y = roots[0, i], roots[1, i]
        for place in range(k):
            lower_real = real[place + 1] * shrink[place]
            lower_imaginary = imaginary[place + 1] * shrink[place]
            real[place] += x * lower_real - y * lower_imaginary
            imaginary[place] += x * lower_imaginary + y * lower_real

    log_scale = 0.0
    for j in range(k):
        log_scale += math.log(scales[j])
        x, y = real[k - 1 - j], imaginary[k - 1 - j]
        modulus = math.hypot(x, y)
        if modulus > 0:
            size = math.exp((math.log(modulus) + log_scale) / (j + 1)) / divisor
            vector[2 * j], vector[2 * j + 1] = x / modulus * size, y / modulus * size
