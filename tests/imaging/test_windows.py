from itertools import product

import cv2
import numpy as np
import pytest

from cornerpoint.imaging.fingerprints import KnownPictures, fingerprint
from cornerpoint.imaging.synthetic import synthetic_lesion
from cornerpoint.imaging.windows import Pose, canonical_pose, cut, lesion_window
from tests.imaging.files import opened, saved

POSES = [Pose(*turns) for turns in product((1, -1), (1, -1), (False, True))]


@pytest.mark.parametrize("pose", POSES)
def test_every_turn_of_a_square_has_one_canonical_pose(pose):
    square = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    turned = pose.apply(square)
    assert np.array_equal(pose.undo(turned), square)
    assert np.array_equal(
        canonical_pose(turned).apply(turned), canonical_pose(square).apply(square)
    )


@pytest.mark.parametrize(("x", "y", "radius"), [(300, 200, 100), (70, 380, 65), (500, 90, 10)])
def test_the_window_holds_the_whole_lesion_and_stays_in_the_frame(x, y, radius):
    disc = cv2.circle(np.zeros((450, 600), np.uint8), (x, y), radius, 255, -1)
    window = lesion_window(disc > 0)
    assert min(window.x, 599 - window.x, window.y, 449 - window.y) >= window.side / 2 - 0.5
    area = cut(disc, window, 96).mean() / 255 * window.side**2
    assert area == pytest.approx(np.count_nonzero(disc), rel=0.01)


def test_a_picture_is_recognized_small_compressed_and_turned_and_no_other_is(tmp_path):
    pictures = [np.array(opened(synthetic_lesion(seed)[0])) for seed in range(12)]
    known = KnownPictures(tmp_path / "pictures.csv")
    known.write((str(seed), fingerprint(pixels)) for seed, pixels in enumerate(pictures[:6]))
    for seed, pixels in enumerate(pictures):
        small = cv2.resize(POSES[seed % 8].apply(pixels).copy(), None, fx=0.5, fy=0.5)
        assert (np.array(opened(saved(small, "JPEG", quality=80))) in known) == (seed < 6)
