import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from cornerpoint.imaging.grids import lay_grids
from cornerpoint.imaging.shape import shape_measures, trace

Y, X = np.mgrid[-288:288, -384:384]


def measures(mask):
    return shape_measures(trace(lay_grids(np.zeros((*mask.shape, 3), np.uint8), mask).finest))


def test_a_disc():
    disc = measures(X**2 + Y**2 < 200**2)
    assert 200 < disc.pop("circularity") < 700
    ideal = {"form_factor": 1, "asymmetry": 0, "ellipticity": 1, "eccentricity": 0}
    assert disc == pytest.approx(ideal | {"diameter": 400 / 960}, abs=0.01)


@pytest.mark.parametrize("angle", [0, 0.5, 2])
def test_an_ellipse_at_any_angle(angle):
    along = X * math.cos(angle) + Y * math.sin(angle)
    across = Y * math.cos(angle) - X * math.sin(angle)
    ellipse = measures((along / 250) ** 2 + (across / 150) ** 2 < 1)
    del ellipse["circularity"]
    ideal = {"form_factor": 0.909, "asymmetry": 0, "ellipticity": 1, "eccentricity": 0.8}
    assert ellipse == pytest.approx(ideal | {"diameter": 500 / 960}, abs=0.01)


def test_a_square():
    square = measures((abs(X) < 150) & (abs(Y) < 150))
    assert square["form_factor"] == pytest.approx(math.pi / 4, abs=0.015)
    assert square["circularity"] == pytest.approx(9.1, abs=0.1)
    assert square["ellipticity"] == pytest.approx(0.831, abs=0.015)


def test_a_triangle_folds_onto_itself_along_one_axis_only():
    # Folded across its median at the barycenter, a third of a triangle misses it.
    triangle = (X > -300) & (abs(Y) < (300 - X) / 4)
    assert measures(triangle)["asymmetry"] == pytest.approx(1 / 6, abs=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_the_diameter_spans_all_parts(seed):
    centers = np.random.default_rng(seed).integers(-250, 250, (7, 2))
    mask = np.any([abs(X - x) + 2 * abs(Y - y) < 18 for x, y in centers], axis=0)
    assert measures(mask)["diameter"] == pytest.approx((pdist(np.argwhere(mask)).max() + 1) / 960)
