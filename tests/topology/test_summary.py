import numpy as np
import pytest

from cornerpoint.errors import InvalidError
from cornerpoint.topology.summary import SUMMARY_SIZE, summarize


@pytest.mark.parametrize("count", [1, 2, 4, 5, 700])
def test_equals_the_plain_formulas(count):
    points = np.sort(np.random.default_rng(count).random((count, 2)))
    lifetimes, midpoints = points[:, 1] - points[:, 0], points.mean(axis=1)
    longest = np.pad(np.sort(lifetimes)[::-1], (0, 5))[[0, 1, 4]]
    shares = lifetimes / lifetimes.sum()
    expected = [
        np.log(count),
        *np.log(np.array([lifetimes.sum(), lifetimes.mean(), *longest]) + 0.001),
        -shares @ np.log(shares) / np.log(max(count, 2)),
        points[:, 0].min(),
        points[:, 1].max(),
        shares @ midpoints,
        np.sqrt(shares @ (midpoints - shares @ midpoints) ** 2),
        *np.percentile(midpoints, [10, 50, 90]),
    ]
    assert summarize(points) == pytest.approx(expected, abs=1e-12)


def test_no_points_give_zeros():
    assert summarize([]).tolist() == [0] * SUMMARY_SIZE


def test_refuses_a_cornerline():
    with pytest.raises(InvalidError, match="point 1"):
        summarize([[0, 1], [0, np.inf]])
