import numpy as np

from cornerpoint.services.runtime.diagram_cache import DiagramCache


def test_what_was_used_least_lately_makes_room():
    cache, points = DiagramCache(capacity=4 * 80_000).sketches, np.zeros((2_000, 2))
    first, second, third = ((1, id, 0) for id in "abc")
    cache.put(first, points, [points])
    cache.put(second, points, [points])
    assert cache.get(first) is points
    cache.put(third, points, [points])
    assert [cache.get(key) is points for key in (first, second, third)] == [True, False, True]


def test_a_new_revision_takes_the_place_of_the_old():
    cache, points = DiagramCache(capacity=4 * 80_000).sketches, np.zeros((2_000, 2))
    keys = (1, "other", 0), (1, "a", 0), (1, "a", 1)
    for key in keys:
        cache.put(key, points, [points])
    assert [cache.get(key) is points for key in keys] == [True, False, True]


def test_what_cannot_fit_is_not_kept():
    cache, points = DiagramCache(capacity=1_000).points, np.zeros((2_000, 2))
    cache.put((1, "a", 0), [points], [points])
    assert cache.get((1, "a", 0)) is None
