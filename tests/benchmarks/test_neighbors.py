import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.retrieval.neighbors import leave_one_out, nearest_lesions
from cornerpoint.index.layout import Layout, Metric, Weighting


def sorted_and_thinned(distances, own, lesions, limit):
    firsts = {}
    for case in np.argsort(distances, kind="stable"):
        if lesions[case] != own:
            firsts.setdefault(lesions[case], case)
    return [*firsts.values(), *[-1] * limit][:limit]


@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(1, 12))
def test_neighbors_are_those_of_a_full_sort_ties_included(seed, count, limit):
    random = np.random.default_rng(seed)
    lesions = random.integers(0, 1 + count // 2, count)
    totals = random.integers(0, 12, (count, count)).astype(float)
    expected = [
        sorted_and_thinned(row, own, lesions, limit)
        for row, own in zip(totals, lesions, strict=True)
    ]
    assert nearest_lesions(totals, lesions, lesions, limit).tolist() == expected


def test_distances_of_another_shape_are_refused():
    with pytest.raises(ValueError, match="shape"):
        nearest_lesions(np.zeros((2, 3)), np.arange(2), np.arange(4))


def test_leave_one_out_skips_the_own_lesion_and_takes_others_once():
    rows = np.array([[0], [0.1], [1], [1.1], [5]], np.float32)
    weighting = Weighting(np.ones(1), np.ones(1))
    lesions, queries = np.array([0, 0, 1, 1, 2]), np.array([0, 4])
    found = leave_one_out(Layout((1,), (Metric.L1,)), weighting, rows, lesions, queries, limit=3)
    assert found.tolist() == [[2, 4, -1], [3, 1, -1]]
