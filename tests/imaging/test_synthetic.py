import numpy as np

from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.synthetic import synthetic_lesion


def test_a_seed_always_gives_the_same_picture_and_another_seed_another():
    assert synthetic_lesion(3) == synthetic_lesion(3)
    assert synthetic_lesion(3)[0] != synthetic_lesion(7)[0]


def test_each_kind_says_that_it_is_synthetic_and_is_darker_inside_its_mask():
    kinds = set()
    for seed in range(8):
        image, mask, kind = synthetic_lesion(seed)
        lesion = read_lesion(image, mask)
        assert not lesion.warnings
        assert np.mean(lesion.pixels[lesion.mask]) < 0.8 * np.mean(lesion.pixels[~lesion.mask])
        kinds.add(kind)
    assert len(kinds) == 4
    assert all(kind.startswith("synthetic ") for kind in kinds)
