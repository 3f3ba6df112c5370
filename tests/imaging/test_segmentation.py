import cv2
import numpy as np
import pytest

from benchmarks import datasets
from benchmarks.retrieval.found_masks import dice
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.segmentation import find_mask
from tests.imaging.files import saved

SKIN = (225, 182, 168)
Y, X = np.mgrid[:384, :512]


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) < radius


def frame(color, *blots):
    pixels = np.where(np.any(blots or False, axis=0)[..., None], (110, 65, 45), color)
    return np.clip(pixels + np.random.default_rng(0).normal(0, 3, (384, 512, 3)), 0, 255).astype(
        np.uint8
    )


def lens_ring(pixels):
    pixels[~disc(256, 192, 215)] = 4


def hair(pixels):
    for start in range(-200, 600, 70):
        cv2.line(pixels, (start, 0), (700 - 2 * start, 384), (35, 25, 20), 2)


def ruler(pixels):
    pixels[350:] = 235
    pixels[350:][X[350:] % 24 < 6] = 15


def ink(pixels):
    pixels[disc(55, 80, 40) | disc(460, 300, 35)] = (70, 40, 140)


def bubbles(pixels):
    for center in ((60, 60), (440, 90), (80, 310)):
        cv2.circle(pixels, center, 32, (120, 100, 95), 2)
        cv2.circle(pixels, center, 29, (255, 255, 255), 3)


def text(pixels):
    cv2.putText(pixels, "12:05 AM", (340, 370), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 30, 20), 2)


def dark_skin(pixels):
    pixels[:] = pixels * (0.55, 0.45, 0.38)


def pallor(pixels):
    pixels[:] = 0.3 * pixels + 0.7 * np.array(SKIN)


@pytest.mark.parametrize("add", [lens_ring, hair, ruler, ink, bubbles, text, dark_skin, pallor])
def test_the_lesion_is_found_despite(photograph, outline, add):
    pixels = np.array(photograph)
    add(pixels)
    lesion = read_lesion(saved(pixels, "JPEG", quality=90), None)
    assert lesion.mask_source == "found"
    assert dice(lesion.mask, outline) > 0.9


@pytest.mark.parametrize("blot", [(256, 192, 100), (130, 110, 60), (300, 200, 16)])
def test_a_plain_blot_is_found_without_warnings(blot):
    mask, warnings = find_mask(frame(SKIN, disc(*blot)))
    assert dice(mask, disc(*blot)) > 0.85
    assert not warnings


@pytest.mark.parametrize(
    "turn", [np.rot90, np.fliplr, np.flipud, lambda array: array.swapaxes(0, 1)]
)
@pytest.mark.parametrize("width", [384, 512])
def test_the_mask_turns_with_the_photograph(photograph, turn, width):
    pixels = np.array(photograph.crop((0, 0, width, 384)))
    assert dice(find_mask(turn(pixels).copy())[0], turn(find_mask(pixels)[0])) > 0.999


def test_a_lesion_that_fills_the_frame_is_taken_whole_with_a_warning(photograph, outline):
    mask, warnings = find_mask(np.array(photograph.crop((160, 110, 360, 260))))
    assert dice(mask, outline[110:260, 160:360]) > 0.9
    assert any("past the frame" in warning for warning in warnings)


def test_a_black_blot_on_even_skin_is_not_taken_for_the_lens_ring():
    blot = disc(256, 192, 90)
    assert dice(find_mask(np.uint8(np.where(blot[..., None], 20, SKIN)))[0], blot) > 0.9


def test_a_lesion_of_nearly_the_skins_color_is_doubtful():
    pixels = np.where(disc(256, 192, 100)[..., None], np.subtract(SKIN, (7, 10, 10)), SKIN)
    assert any("uncertain" in warning for warning in find_mask(np.uint8(pixels))[1])


def test_of_two_lesions_the_larger_is_taken_with_a_warning():
    larger, smaller = disc(160, 190, 75), disc(400, 190, 60)
    mask, warnings = find_mask(frame(SKIN, larger, smaller))
    assert dice(mask, larger) > 0.85
    assert any("several lesions" in warning for warning in warnings)


@pytest.mark.parametrize(
    "color", [(0, 0, 0), (255, 255, 255), (128, 128, 128), SKIN, (120, 80, 60)]
)
def test_a_blank_frame_is_no_lesion(color, outline):
    flat, noisy = np.full((384, 512, 3), color, np.uint8), frame(color)
    ringed = noisy.copy()
    lens_ring(ringed)
    for pixels, mask in ((flat, None), (flat, saved(outline)), (noisy, None), (ringed, None)):
        with pytest.raises(NoLesionError, match="No lesion was found"):
            read_lesion(saved(pixels, "BMP"), mask)


@pytest.mark.parametrize("size", [(1, 1), (12, 9), (4000, 20)])
def test_a_frame_of_a_few_pixels_is_no_lesion(photograph, size):
    with pytest.raises(NoLesionError, match="too small"):
        read_lesion(saved(photograph.resize(size)), None)


def test_a_blank_mask_field_counts_as_absent(photograph):
    assert read_lesion(saved(photograph, "BMP"), b"").mask_source == "found"


@pytest.mark.usefixtures("public_data")
def test_found_masks_match_published_ones_on_held_out_lesions():
    scores = []
    for sample in [sample for sample in datasets.ham10000() if sample.held_out][::10]:
        lesion = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes())
        scores.append(dice(find_mask(lesion.pixels)[0], lesion.mask))
    assert np.mean(scores) > 0.89
