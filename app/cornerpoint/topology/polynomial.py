"""From the points of a diagram to the first coefficients of the polynomial with them as roots."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cornerpoint import limits
from cornerpoint.arrays import ComplexArray, Float32Array, FloatArray
from cornerpoint.compiled import summing_kernel
from cornerpoint.errors import InvalidError
from cornerpoint.topology.diagrams import check_finite_points
from cornerpoint.topology.symmetric import rooted_symmetric_functions

Transform = Literal["R", "T"]

# Taylor series in x², highest power first. They are exact to rounding for |x| ≤ π/2.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, -1, -1))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(10, -1, -1))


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
    parts = rooted_symmetric_functions(_roots(checked, transform), int(k)).view(np.float64)
    return (parts / max(len(checked), 1) if per_point else parts).astype(np.float32)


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
