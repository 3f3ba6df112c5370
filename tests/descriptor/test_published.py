import gudhi
import numpy as np
import pytest
from scipy import ndimage

from benchmarks import datasets
from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.imaging.grids import lay_grids
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.shape import trace
from tests.drawn import drawn_lesion

PUBLISHED = PRESETS["published"]
PIXELS, MASK = drawn_lesion(560, 768)
FORMULAS = {
    "intensity": lambda r, g, b, white: (r + g + b) / (3 * white),
    "darkness": lambda r, g, b, white: 1 - (r + g + b) / (3 * white),
    "red": lambda r, g, b, white: r / white,
    "green": lambda r, g, b, white: g / white,
    "blue": lambda r, g, b, white: b / white,
    "excess_red": lambda r, g, b, white: ((2 * r - g - b) / white + 2) / 4,
    "excess_green": lambda r, g, b, white: ((2 * g - r - b) / white + 2) / 4,
    "excess_blue": lambda r, g, b, white: ((2 * b - r - g) / white + 2) / 4,
}


@pytest.fixture(scope="module")
def measured():
    return PUBLISHED.measure(PIXELS, MASK)


def block_sums(array, size):
    return array.reshape(560 // size, size, 768 // size, size, -1).sum(axis=(1, 3), dtype=int).T


def grid_graph(values, inside):
    numbers = np.where(inside, np.cumsum(inside).reshape(inside.shape) - 1, -1)
    pairs = [(numbers[1:], numbers[:-1]), (numbers[:, 1:], numbers[:, :-1])]
    edges = np.hstack(
        [np.reshape(pair, (2, -1)) for pair in [*pairs, (numbers[1:, 1:], numbers[:-1, :-1])]]
    )
    return values[inside], edges[:, edges.min(axis=0) >= 0]


def assert_equals_gudhi(diagram, values, edges, tolerance=1e-12):
    tree = gudhi.SimplexTree()
    tree.insert_batch(np.arange(len(values))[None], values)
    tree.insert_batch(edges, values[edges].max(axis=0))
    tree.compute_persistence(persistence_dim_max=True)
    expected = tree.persistence_intervals_in_dimension(0)
    assert len(expected) > 10
    np.testing.assert_allclose(*(sorted(d.tolist()) for d in (diagram, expected)), atol=tolerance)


@pytest.mark.parametrize("name", FORMULAS)
def test_color_diagrams_equal_gudhi(measured, name):
    values = FORMULAS[name](*block_sums(PIXELS, 4), 16 * 255)
    assert_equals_gudhi(measured.diagrams[name], *grid_graph(values, block_sums(MASK, 4)[0] >= 8))


@pytest.mark.parametrize("mask", [MASK, np.roll(MASK, 300, axis=1)], ids=["whole", "at the frame"])
def test_the_rim_diagram_equals_gudhi(mask):
    inside = block_sums(mask, 2)[0] >= 2
    depths = ndimage.distance_transform_cdt(np.pad(inside, 1), "taxicab")[1:-1, 1:-1]
    values = FORMULAS["intensity"](*block_sums(PIXELS, 2), 4 * 255)
    graph = grid_graph(values, inside & (depths <= depths.max() / 5))
    assert_equals_gudhi(PUBLISHED.measure(PIXELS, mask).diagrams["rim_intensity"], *graph)


def test_radius_diagrams_equal_gudhi_on_the_cycle(measured):
    grid = lay_grids(PIXELS, MASK).finest
    outline = trace(grid).outline[:, ::-1] + (grid.rows.first, grid.columns.first)
    border = MASK & ~ndimage.binary_erosion(MASK)
    assert set(map(tuple, outline)) == set(map(tuple, np.argwhere(border)))
    radii = np.linalg.norm(outline - np.argwhere(MASK).mean(axis=0), axis=1)
    cycle = np.array([np.arange(len(radii)), np.roll(np.arange(len(radii)), 1)])
    assert_equals_gudhi(measured.diagrams["radius"], radii / radii.max(), cycle, 1e-7)
    assert_equals_gudhi(measured.diagrams["inverse_radius"], 1 - radii / radii.max(), cycle, 1e-7)


def test_the_histogram_counts_the_lesions_pixels(measured):
    shares = np.bincount(PIXELS[MASK] // 64 @ [16, 4, 1], minlength=64) / MASK.sum()
    assert np.array_equal(measured.values["histogram"], shares)
    bits = -sum(share * np.log2(share) for share in shares if share)
    assert measured.values["color_entropy"] == pytest.approx([bits])


def test_the_strongest_colors_span_the_range_at_the_largest_sums():
    pixels = np.full((767, 767, 3), (255, 0, 0), np.uint8)
    pixels[:, :100] = pixels[:, -100:] = (0, 255, 255)
    diagram = PUBLISHED.measure(pixels, np.ones((767, 767), bool)).diagrams["excess_red"]
    assert diagram.tolist() == [[0, 1], [0, np.inf]]


def test_each_part_of_a_mask_gives_a_cornerline():
    mask = MASK.copy()
    mask[:, 360:380] = False
    assert np.isinf(PUBLISHED.measure(PIXELS, mask).diagrams["red"][:, 1]).sum() == 2


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize(("name", "printed"), [("IMD251", 257), ("IMD423", 1408)])
def test_darkness_has_about_as_many_points_as_in_the_paper(name, printed):
    sample = next(sample for sample in datasets.ph2() if sample.id == name)
    lesion = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes())
    diagram = PUBLISHED.measure(lesion.pixels, lesion.mask).diagrams["darkness"]
    assert len(diagram) == pytest.approx(printed, rel=0.2)
