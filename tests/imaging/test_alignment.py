from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.visits.made_pairs import MadePair, made_pair
from cornerpoint.imaging import alignment_guesses
from cornerpoint.imaging.alignment import align
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.synthetic import synthetic_lesion


def lesion_of(seed):
    return read_lesion(*synthetic_lesion(seed)[:2])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("has_keypoints", [True, False])
def test_a_known_turn_scale_and_shift_are_found_under_another_light(
    seed, has_keypoints, monkeypatch
):
    if not has_keypoints:
        monkeypatch.setattr(alignment_guesses, "_by_keypoints", lambda *_: None)
    pair = made_pair(lesion_of(seed), np.random.default_rng(seed))
    assert pair.error(align(pair.fixed, pair.moving).matrix) < 0.01
    assert pair.error(np.eye(3)) > 0.1


@pytest.mark.parametrize("seed", range(4))
def test_another_lesion_of_the_same_kind_is_not_aligned(seed):
    assert align(lesion_of(seed), lesion_of(seed + 4)) is None


def test_a_lens_ring_and_dust_that_two_lesions_share_do_not_align_them():
    def through_the_lens(lesion):
        pixels, rng = lesion.pixels.copy(), np.random.default_rng(0)
        for x, y in rng.integers((512, 384), size=(40, 2)).tolist():
            cv2.circle(pixels, (x, y), 2, (60, 60, 60), cv2.FILLED)
        cv2.circle(pixels, (256, 192), 380, (0, 0, 0), 400)
        return replace(lesion, pixels=pixels)

    assert align(through_the_lens(lesion_of(0)), through_the_lens(lesion_of(4))) is None


def test_colors_are_matched_on_the_skin_so_a_darker_lesion_stays_darker():
    first, light = lesion_of(0), np.array([0.9, 0.8, 0.7])
    darker = np.where(first.mask[..., None], 0.6, 1) * first.pixels * light
    found = align(first, replace(first, pixels=darker.round().astype(np.uint8)))
    assert found.gains == pytest.approx(1 / light, rel=0.01)


def test_a_lesion_that_grew_on_one_side_is_not_shrunk_to_fit():
    first = lesion_of(1)
    y, x = np.argwhere(first.mask)[-1].tolist()
    new = cv2.circle(np.zeros(first.mask.shape, np.uint8), (x, y), 60, 1, cv2.FILLED) > 0
    pixels = np.where(new[..., None], np.uint8([70, 40, 30]), first.pixels)
    grown = replace(first, pixels=pixels, mask=first.mask | new)
    assert MadePair(first, grown, np.eye(3)).error(align(first, grown).matrix) < 0.01


def test_a_lesion_that_fills_the_frame_is_aligned_without_matching_colors():
    whole = replace(lesion_of(2), mask=np.ones((384, 512), bool))
    found = align(whole, whole)
    assert found.matrix == pytest.approx(np.eye(3), abs=0.05)
    assert found.gains is None


@pytest.mark.parametrize("shape", [(16, 16), (16, 768), (300, 400)])
def test_a_picture_without_detail_is_not_aligned(shape):
    mask = np.zeros(shape, bool)
    mask[:2, :2] = True
    flat = replace(lesion_of(0), pixels=np.full((*shape, 3), 150, np.uint8), mask=mask)
    assert align(flat, flat) is align(flat, lesion_of(0)) is align(lesion_of(0), flat) is None
