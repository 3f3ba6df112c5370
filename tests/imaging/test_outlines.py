import numpy as np
import pytest
from matplotlib.path import Path

from cornerpoint.imaging.outlines import outline_of


@pytest.mark.parametrize("density", [0, 0.02, 0.3, 0.7, 1])
def test_the_polygons_enclose_the_centers_of_exactly_the_given_cells(density):
    cells = np.random.default_rng(0).random((17, 23)) < density
    centers = (np.argwhere(np.ones_like(cells))[:, ::-1] + 0.5) / cells.shape[::-1]
    crossings = np.zeros(cells.size, int)
    for polygon in outline_of(cells):
        crossings += Path(polygon).contains_points(centers)
    np.testing.assert_array_equal(crossings.reshape(cells.shape) % 2, cells)
