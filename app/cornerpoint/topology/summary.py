"""A few statistics of a diagram's lifetimes and midpoints."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cornerpoint.arrays import FloatArray
from cornerpoint.compiled import summing_kernel
from cornerpoint.topology.diagrams import check_finite_points

SUMMARY_NAMES = (
    "log_count",
    "log_total_lifetime",
    "log_mean_lifetime",
    "log_longest_lifetime",
    "log_second_lifetime",
    "log_fifth_lifetime",
    "lifetime_entropy",
    "least_birth",
    "greatest_death",
    "midpoint_mean",
    "midpoint_deviation",
    "midpoint_p10",
    "midpoint_p50",
    "midpoint_p90",
)
SUMMARY_SIZE = len(SUMMARY_NAMES)

# Added to lifetimes under a logarithm, so that a missing one is not infinitely far.
_FLOOR = 0.001


def summarize(points: ArrayLike) -> FloatArray:
    """Return the statistics in `SUMMARY_NAMES` of a diagram's `finite_points`; zeros for none."""
    checked = check_finite_points(points)
    summary = np.zeros(SUMMARY_SIZE)
    lifetimes = np.sort(checked[:, 1] - checked[:, 0])
    if len(checked) and lifetimes[-1] > 0:
        # NumPy sorts and takes logarithms in vector lanes, which a kernel does not.
        logs = np.log(np.maximum(lifetimes, math.ulp(0.0)))
        _summarize(checked, lifetimes, logs, np.sort(checked[:, 0] + checked[:, 1]), summary)
    return summary


@summing_kernel
def _summarize(
    points: FloatArray, lifetimes: FloatArray, logs: FloatArray, sums: FloatArray, out: FloatArray
) -> None:
    """`lifetimes`, their `logs` and the `sums` of birth and death are each in ascending order."""
    count = len(points)
    total = weighted_logs = moment = spread = greatest_death = 0.0
    least_birth = 1.0
    for i in range(count):
        birth, death = points[i, 0], points[i, 1]
        total += lifetimes[i]
        weighted_logs += lifetimes[i] * logs[i]
        moment += (death - birth) * (birth + death) / 2
        least_birth, greatest_death = min(least_birth, birth), max(greatest_death, death)
    mean = moment / total
    for i in range(count):
        birth, death = points[i, 0], points[i, 1]
        spread += (death - birth) * ((birth + death) / 2 - mean) ** 2

    out[0] = math.log(count)
    out[1] = math.log(total + _FLOOR)
    out[2] = math.log(total / count + _FLOOR)
    for place, rank in enumerate((1, 2, 5)):
        out[3 + place] = math.log((lifetimes[count - rank] if rank <= count else 0.0) + _FLOOR)
    if count > 1:
        out[6] = (math.log(total) - weighted_logs / total) / math.log(count)
    out[7], out[8], out[9], out[10] = least_birth, greatest_death, mean, math.sqrt(spread / total)
    for place, share in enumerate((0.1, 0.5, 0.9)):
        position = share * (count - 1)
        below = int(position)
        step = sums[min(below + 1, count - 1)] - sums[below]
        out[11 + place] = (sums[below] + (position - below) * step) / 2
