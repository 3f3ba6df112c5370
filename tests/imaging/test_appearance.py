import numpy as np
import pytest
from scipy import ndimage

from cornerpoint.imaging.appearance.scales import scale_down
from cornerpoint.imaging.appearance.textures import texture_measures
from cornerpoint.imaging.appearance.tints import tint_measures
from cornerpoint.imaging.grids import lay_grids
from tests.drawn import drawn_lesion

Y, X = np.mgrid[-225:225, -300:300]
DISC = X**2 + Y**2 < 150**2
SKIN, BROWN = (220, 170, 150), (140, 90, 60)


def channels(color):
    red, green, blue = np.log((np.array(color) + 12) / 255)
    return np.array([(red + green + blue) / 3, red - green, green - blue])


def painted(*layers):
    pixels = np.full((*DISC.shape, 3), SKIN, np.uint8)
    for where, color in layers:
        pixels[where] = color
    return pixels


def measured(pixels, mask=DISC):
    lesion = scale_down(lay_grids(pixels, mask))
    return tint_measures(lesion) | texture_measures(lesion)


@pytest.fixture(scope="module")
def drawn():
    return scale_down(lay_grids(*drawn_lesion()))


def test_colors_are_measured_against_the_skin_and_not_a_black_lens_ring():
    values = measured(painted((DISC, BROWN), (abs(Y) > 165, 0)))
    assert values["skin_color"][:3] == pytest.approx(channels(SKIN), abs=0.08)
    assert values["center_color"][:3] == pytest.approx(channels(BROWN) - channels(SKIN), abs=0.08)


def test_the_rim_stands_in_for_the_skin_when_the_lesion_fills_the_frame():
    values = measured(painted((X**2 + Y**2 < 100**2, BROWN)), np.ones_like(DISC))
    assert values["skin_color"][:3] == pytest.approx(channels(SKIN))


def test_one_dark_half_is_asymmetric_and_a_dark_center_is_not():
    halved, centered = (measured(painted((part, BROWN))) for part in (X < 0, X**2 + Y**2 < 9_000))
    assert halved["color_asymmetry"][0] > centered["color_asymmetry"][0] + 3


def test_a_color_between_shades_is_shared_among_them():
    shares = measured(painted((np.ones_like(DISC), BROWN)))["palette"].reshape(3, 4, 4) ** 2
    shades = np.meshgrid(
        [-1.35, -0.85, -0.35], [0.05, 0.25, 0.45, 0.65], [-0.15, 0, 0.15, 0.3], indexing="ij"
    )
    mean = [(shares * shade).sum() for shade in shades]
    assert mean == pytest.approx(np.minimum(channels(BROWN), [np.inf, np.inf, 0.3]), abs=1e-5)


@pytest.mark.parametrize("shape", [(384, 512), (16, 768), (4, 768), (768, 9)])
def test_blurring_equals_scipy(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for scale in scale_down(lay_grids(pixels, np.ones(shape, bool))).scales:
        expected = scale.channels
        for axis in (1, 2):
            expected = ndimage.convolve1d(expected, [1, 4, 6, 4, 1], axis, mode="mirror") / 16
        np.testing.assert_allclose(scale.blurred, expected, atol=1e-5)


def test_color_correlations_equal_numpy(drawn):
    expected = np.corrcoef(drawn.colors.channels[:, drawn.inside])[[0, 1, 2], [1, 2, 0]]
    assert tint_measures(drawn)["color_correlation"] == pytest.approx(expected, abs=0.005)


def test_contrast_equals_numpy(drawn):
    scale = drawn.scales[0]
    detail = (scale.channels - scale.blurred)[:, scale.lesion > 0].astype(float)
    size, deviation = abs(detail).mean(axis=1) + 5e-4, np.sqrt((detail**2).mean(axis=1)) + 5e-4
    expected = [
        np.log(size),
        np.log(deviation / size),
        (detail * abs(detail)).mean(axis=1) / deviation**2,
        (detail * np.roll(detail, -1, axis=0)).mean(axis=1) / (deviation * np.roll(deviation, -1)),
    ]
    assert texture_measures(drawn)["contrast"][:12] == pytest.approx(np.ravel(expected), abs=1e-4)


def test_local_patterns_equal_a_plain_count(drawn):
    scale = drawn.scales[0]
    plane = scale.channels[0]
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    lighter = np.array([np.roll(plane, step, (0, 1)) > plane + np.float32(5e-4) for step in ring])
    one_arc = (lighter != np.roll(lighter, 1, axis=0)).sum(axis=0) <= 2
    patterns = np.where(one_arc, lighter.sum(axis=0), 9)[scale.lesion > 0]
    expected = np.sqrt(np.bincount(patterns) / len(patterns))
    assert texture_measures(drawn)["local_patterns"][:10] == pytest.approx(expected)


def test_curvature_tells_lines_from_dark_and_light_dots():
    dots = ndimage.binary_dilation((X % 50 == 0) & (Y % 50 == 0), iterations=4)
    pictures = [painted((X % 50 < 6, BROWN)), painted((dots, BROWN)), painted((~dots, BROWN))]
    lines, pits, peaks = np.transpose([measured(p)["lines_and_dots"][[6, 9, 12]] for p in pictures])
    assert (lines.argmax(), pits.argmax(), peaks.argmax()) == (0, 1, 2)
