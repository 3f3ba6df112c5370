import cmath
import math
from fractions import Fraction

import numpy as np
import pytest
from gudhi.representations import ComplexPolynomial
from hypothesis import given
from hypothesis import strategies as st

from cornerpoint import limits
from cornerpoint.errors import InvalidError
from cornerpoint.topology.polynomial import polynomial_vector, vector_distance, warp


def random_points(count, seed=0):
    return np.sort(np.random.default_rng(seed).random((count, 2)), axis=1)


def coefficients(points, transform="R", k=20, per_point=False):
    return polynomial_vector(points, transform, k, per_point).view(np.complex64)


def warp_r(u, v):
    return (v - u) / math.sqrt(2) * cmath.exp(1j * math.pi * (u + v))


def exact_coefficients(points, k):
    """Viète's recurrence in integers, which neither round nor overflow."""
    parts = [(Fraction(z.real), Fraction(z.imag)) for z in (warp_r(u, v) for u, v in points)]
    unit = max(part.denominator for pair in parts for part in pair)
    e = [(1, 0)] + [(0, 0)] * k
    for x, y in ((int(x * unit), int(y * unit)) for x, y in parts):
        for j in range(k, 0, -1):
            (a, b), (c, d) = e[j], e[j - 1]
            e[j] = (a + x * c - y * d, b + x * d + y * c)
    exact = np.zeros(k, dtype=complex)
    for j, (a, b) in enumerate(e[1:], 1):
        if largest := max(abs(a), abs(b)):
            size = math.exp(math.log(a * a + b * b) / (2 * j) - math.log(unit))
            exact[j - 1] = cmath.rect(size, math.atan2(b / largest, a / largest))
    return exact


def test_warps_follow_their_formulas():
    points = np.vstack([random_points(500), [[0, 1e-9], [0, 1], [1 - 1e-9, 1]]])
    u, v = points.T
    alpha = np.hypot(u, v)
    t = (v - u) / 2 * (np.cos(alpha) - np.sin(alpha) + 1j * (np.cos(alpha) + np.sin(alpha)))
    np.testing.assert_allclose(warp(points, "T"), t, rtol=1e-14)
    np.testing.assert_allclose(warp(points, "R"), [warp_r(*point) for point in points], rtol=1e-14)


@pytest.mark.parametrize("count", [1, 7, 150])
def test_t_equals_gudhi(count):
    points, degrees = random_points(count), np.arange(1, 21)
    signed = ComplexPolynomial(polynomial_type="T", threshold=20).fit_transform([points])[0]
    e = signed * (-1.0) ** degrees
    expected = np.abs(e) ** (1 / degrees) * np.exp(1j * np.angle(e))
    np.testing.assert_allclose(coefficients(points, "T"), expected, rtol=2e-7)


@pytest.mark.parametrize(("count", "k"), [(1, 1), (3, 20), (20, 20), (300, 20), (150, 100)])
def test_r_equals_exact_arithmetic(count, k):
    points = random_points(count)
    np.testing.assert_allclose(coefficients(points, k=k), exact_coefficients(points, k), rtol=2e-7)


@pytest.mark.parametrize("long_lived", [0, 1, 50])
def test_lifetimes_near_zero_count_beside_long_ones(long_lived):
    births = np.random.default_rng(1).random(110 - long_lived) * 0.9
    points = np.vstack([np.column_stack([births, births + 1e-12]), random_points(long_lived)])
    np.testing.assert_allclose(
        coefficients(points, k=100), exact_coefficients(points, 100), rtol=2e-7
    )


@pytest.mark.parametrize("lifetime", [0.75, 1e-12])
@pytest.mark.parametrize("count", [100, 251, 500, limits.DIAGRAM_POINTS])
def test_one_point_repeated_gives_binomial_coefficients(count, lifetime):
    point = (0.125, 0.125 + lifetime)
    modulus, angle = cmath.polar(warp_r(*point))
    expected = [
        cmath.rect(modulus * math.exp(math.log(math.comb(count, j)) / j), j * angle)
        for j in range(1, 101)
    ]
    np.testing.assert_allclose(coefficients(np.tile(point, (count, 1)), k=100), expected, rtol=2e-7)


def test_angles_that_cancel_do_not_underflow():
    births = np.random.default_rng(2).random(limits.DIAGRAM_POINTS) * 0.999
    points = np.column_stack([births, births + 1e-12])
    found = coefficients(points, k=100)
    assert np.abs(found).min() > 1e-12
    np.testing.assert_allclose(found, coefficients(points[::-1], k=100), rtol=1e-5)


@pytest.mark.parametrize("count", [100, 260, 500])
def test_points_sorted_by_birth_lose_no_precision(count):
    births = np.linspace(0, 0.9, count)
    points = np.column_stack([births, births + np.random.default_rng(3).uniform(0.05, 0.1, count)])
    np.testing.assert_allclose(
        coefficients(points, k=100), exact_coefficients(points, 100), rtol=2e-7
    )


def test_lifetimes_below_float32_give_zeros():
    assert not polynomial_vector([[0, 5e-324], [0, 1e-300], [0, 1e-60]]).any()


def test_no_points_give_zeros_in_float32():
    vector = polynomial_vector([], k=3)
    assert (vector.tolist(), vector.dtype) == ([0] * 6, np.float32)


def test_per_point_divides_by_the_number_of_points():
    points = random_points(8)
    np.testing.assert_array_equal(coefficients(points, per_point=True), coefficients(points) / 8)


@given(st.integers(1, 60), st.integers(0, 99), st.sampled_from("RT"))
def test_neither_the_order_of_points_nor_k_changes_a_coefficient(count, seed, transform):
    points = random_points(count, seed)
    shuffled = np.random.default_rng(seed).permutation(points)
    np.testing.assert_allclose(
        coefficients(shuffled, transform, 5), coefficients(points, transform, 40)[:5], rtol=1e-6
    )


def test_the_distance_adds_complex_moduli():
    assert vector_distance([3, 4, 0, 0], [0, 0, 5, 12]) == 18


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: polynomial_vector([[0, math.inf]]), "point 0 is a cornerline"),
        (lambda: polynomial_vector([[0, 255]]), "outside the range"),
        (lambda: polynomial_vector([], k=0), "k is 0"),
        (lambda: polynomial_vector([], k=101), "k is 101"),
        (lambda: polynomial_vector([], "S"), "the transform"),
        (lambda: vector_distance([0, 0], [0, 0, 0, 0]), "shape"),
    ],
)
def test_bad_arguments_are_refused(call, cause):
    with pytest.raises(InvalidError, match=cause):
        call()
