import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cornerpoint.errors import InvalidError, NoLesionError
from cornerpoint.imaging.grids import lay_grids, runs_of


def overlaps(pixels, cells):
    """The length that each cell shares with each pixel, in 1/cells of a pixel."""
    cell, pixel = np.ogrid[:cells, :pixels]
    ends = np.minimum((cell + 1) * pixels, (pixel + 1) * cells)
    return np.maximum(ends - np.maximum(cell * pixels, pixel * cells), 0).astype(float)


def area_sums(plane, grid):
    height, width = plane.shape
    rows, columns = (
        overlaps(height, grid.rows.frame_cells),
        overlaps(width, grid.columns.frame_cells),
    )
    return rows @ plane @ columns.T


@pytest.mark.parametrize("shape", [(450, 600), (560, 768), (767, 573), (100, 75), (17, 301)])
def test_cells_are_exact_area_averages(shape):
    random = np.random.default_rng(0)
    pixels = random.integers(0, 256, (*shape, 3), np.uint8)
    mask = random.random(shape) < 0.5
    mask[: shape[0] // 5] = mask[:, -shape[1] // 4 :] = False
    lesion = lay_grids(pixels, mask)

    for grid, side in ((lesion.coarse, 192), (lesion.fine, 384), (lesion.finest, 768)):
        assert max(grid.rows.frame_cells, grid.columns.frame_cells) == side
        assert np.array_equal(grid.in_frame(grid.inside), 2 * area_sums(mask, grid) >= mask.size)
    for grid, colors in ((lesion.coarse, lesion.coarse_colors), (lesion.wide, lesion.wide_colors)):
        window = grid.in_frame(np.ones_like(grid.inside))
        for channel in range(3):
            expected = area_sums(pixels[..., channel], grid)[window] / (255 * mask.size)
            assert np.array_equal(colors[channel].ravel() / grid.white, expected)
    fine = lesion.fine
    expected = area_sums(pixels.sum(axis=2), fine)[fine.in_frame(np.ones_like(fine.inside))]
    assert np.array_equal(
        lesion.fine_intensities.ravel() / fine.white, expected / (255 * mask.size)
    )


def test_the_papers_frame_is_averaged_in_blocks_of_four():
    pixels = np.random.default_rng(0).integers(0, 256, (560, 768, 3), np.uint8)
    lesion = lay_grids(pixels, np.ones((560, 768), bool))
    blocks = pixels.reshape(140, 4, 192, 4, 3).sum(axis=(1, 3))
    assert np.array_equal(lesion.coarse_colors, np.moveaxis(blocks, 2, 0))


def test_white_does_not_overflow_where_no_factor_cancels():
    lesion = lay_grids(np.full((767, 767, 3), 255, np.uint8), np.ones((767, 767), bool))
    assert (lesion.coarse_colors == lesion.coarse.white).all()
    assert (lesion.fine_intensities == 3 * lesion.fine.white).all()
    assert 3 * lesion.coarse.white < 2**31


@given(st.integers(1, 5), st.integers(1, 33), st.integers(0, 999))
def test_runs_paint_the_mask_again(height, width, seed):
    mask = np.random.default_rng(seed).random((height, width)) < 0.6
    painted = np.zeros(mask.shape, int)
    for row, start, stop in runs_of(mask):
        painted[row, start:stop] += 1
    assert np.array_equal(painted, mask)


@pytest.mark.parametrize("cells", [np.s_[:0], np.s_[200:202, 300:302], np.s_[201, 100:500]])
def test_an_empty_tiny_or_hair_thin_mask_is_no_lesion(cells):
    mask = np.zeros((576, 768), bool)
    mask[cells] = True
    with pytest.raises(NoLesionError, match="o lesion was found"):
        lay_grids(np.zeros((576, 768, 3), np.uint8), mask)


@pytest.mark.parametrize(
    ("pixels", "shape"),
    [
        (np.zeros((9, 9, 3), np.uint8), (9, 10)),
        (np.zeros((9, 9, 3)), (9, 9)),
        (np.zeros((9, 769, 3), np.uint8), (9, 769)),
    ],
)
def test_refuses_what_the_kernels_cannot_take(pixels, shape):
    with pytest.raises(InvalidError, match="pixels"):
        lay_grids(pixels, np.ones(shape, bool))
