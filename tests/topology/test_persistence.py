import gudhi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cornerpoint.errors import InvalidError
from cornerpoint.topology.persistence import Filtration, component, persistence


def values_of(filtration):
    return (filtration.levels.astype(int) - filtration.bottom) / (
        filtration.top - filtration.bottom
    )


def by_simplex_tree(filtration):
    values = values_of(filtration)
    cells = {tuple(cell): index for index, cell in enumerate(np.argwhere(filtration.inside))}
    tree = gudhi.SimplexTree()
    for cell, index in cells.items():
        tree.insert([index], values[cell])
    for (y, x), index in cells.items():
        for other in ((y, x + 1), (y + 1, x), (y + 1, x + 1)):
            if other in cells:
                tree.insert([index, cells[other]], max(values[y, x], values[other]))
    tree.compute_persistence(persistence_dim_max=True)
    return sorted(map(tuple, tree.persistence_intervals_in_dimension(0)))


@st.composite
def filtrations(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 24)), draw(st.integers(1, 40))
    top = draw(st.sampled_from([1, 3, 255, 70_000, 2**31 - 2]))
    inside = random.random(shape) < draw(st.sampled_from([0.5, 0.9, 1.0]))
    bottom = draw(st.sampled_from([0, -top]))
    levels = random.integers(bottom, top, shape, np.int32, endpoint=True)
    return Filtration(levels, inside, top, bottom)


def whole(levels, top):
    levels = np.array(levels, dtype=np.int32)
    return Filtration(levels, np.ones(levels.shape, dtype=bool), top)


@given(filtrations())
def test_equals_gudhi_on_the_same_graph(filtration):
    assert sorted(map(tuple, persistence(filtration).diagram)) == by_simplex_tree(filtration)


def test_equals_gudhi_on_long_slopes():
    y, x = np.mgrid[:60, :90]
    filtration = whole(500 + 250 * np.sin(x / 7) * np.cos(y / 5) + x + y, 1000)
    assert sorted(map(tuple, persistence(filtration).diagram)) == by_simplex_tree(filtration)


@given(filtrations())
def test_a_component_is_born_at_its_birthplace_and_lies_below_its_death(filtration):
    diagram, birthplaces = persistence(filtration)
    values = values_of(filtration)
    assert np.array_equal(values.flat[birthplaces], diagram[:, 0])
    for row in range(0, len(diagram), 9):
        held = values[component(filtration, row)]
        assert held.min() == diagram[row, 0]
        assert held.max() < diagram[row, 1]


def test_the_younger_component_dies_and_equal_points_are_all_kept():
    filtration = whole([[0, 3, 1, 2, 3, 1, 4]], 4)
    assert persistence(filtration).diagram.tolist() == [[0.25, 0.75], [0.25, 0.75], [0, np.inf]]
    assert component(filtration, 0).tolist() == [[0, 0, 1, 1, 0, 0, 0]]
    assert component(filtration, 2).all()


def test_a_plateau_gives_only_its_cornerline():
    assert persistence(whole(np.full((9, 9), 2), 4)).diagram.tolist() == [[0.5, np.inf]]


def test_no_cells_give_no_points():
    empty = Filtration(np.zeros((3, 3), np.int32), np.zeros((3, 3), bool), 1)
    assert persistence(empty).diagram.shape == (0, 2)


def test_refuses_what_the_kernel_cannot_take():
    with pytest.raises(InvalidError, match="not one grid"):
        Filtration(np.zeros((3, 3), np.int32), np.ones((3, 4), bool), 1)
    with pytest.raises(InvalidError, match="int32"):
        Filtration(np.zeros((3, 3)), np.ones((3, 3), bool), 1)
    with pytest.raises(InvalidError, match="point 1 "):
        component(whole([[0]], 1), 1)
