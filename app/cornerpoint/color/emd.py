"""The exact earth mover's distance, by POT's network simplex."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.compiled import kernel

_OPTIMAL = 1
_PIVOTS = 10_000_000


def emd_distances(ground: FloatArray, histogram: FloatArray, histograms: FloatArray) -> FloatArray:
    """Return the cost of moving `histogram` onto each row of `histograms`, shape (n,).

    Each has the mass 1. `ground`, shape (bins, bins), is a metric, so the mass that two histograms
    share stays where it is, and only their difference is moved.
    """
    distances = np.zeros(len(histograms))
    for row, difference in enumerate(histogram - histograms):
        moved, supply, demand, costs = _transport_problem(ground, difference)
        if moved > 0:
            _, cost, _, _, status = _network_simplex()(supply, demand, costs, _PIVOTS, 1)
            if status != _OPTIMAL:
                raise ArithmeticError(f"POT's network simplex ended with the status {status}")
            distances[row] = moved * cost
    return distances


@cache
def _network_simplex() -> Callable[..., Any]:
    """Return POT's solver without `ot.emd2` around it, whose checks cost ten times the solving."""
    # POT would import each of these frameworks that is installed; PyTorch's OpenMP clashes with
    # FAISS's.
    for framework in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW"):
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{framework}", "1")
    from ot.lp.emd_wrap import emd_c

    solver: Callable[..., Any] = emd_c
    return solver


@kernel
def _transport_problem(
    ground: FloatArray, difference: FloatArray
) -> tuple[float, FloatArray, FloatArray, FloatArray]:
    """Return the mass to move, its shares by source and by sink, and the costs between those."""
    sources, supply, surplus = _side(difference, 1.0)
    sinks, demand, deficit = _side(difference, -1.0)
    costs = np.empty((len(sources), len(sinks)))
    for i in range(len(sources)):
        for j in range(len(sinks)):
            costs[i, j] = ground[sources[i], sinks[j]]
    return min(surplus, deficit), supply, demand, costs


@kernel
def _side(difference: FloatArray, sign: float) -> tuple[IntArray, FloatArray, float]:
    bins, shares = np.empty(len(difference), np.int64), np.empty(len(difference))
    count, mass = 0, 0.0
    for color in range(len(difference)):
        if sign * difference[color] > 0:
            bins[count], shares[count] = color, sign * difference[color]
            mass += shares[count]
            count += 1
    for i in range(count):
        shares[i] /= mass
    return bins[:count], shares[:count], mass
