import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.errors import InvalidError, NoLesionError
from tests.drawn import drawn_lesion
from tests.imaging.files import saved

FEATURES = {name: FeatureSet(Descriptor(preset=name).completed()) for name in PRESETS}
DERMOSCOPY = PRESETS["dermoscopy"]
RELEASED = json.loads(Path(__file__).with_name("released_vectors.json").read_text(encoding="utf-8"))
PIXELS, MASK = drawn_lesion()
Y, X = np.mgrid[-288:288, -384:384]


def vectors(preset, pixels, mask):
    description = describe(FEATURES[preset], *PRESETS[preset].measure(pixels, mask))
    assert description.present.all()
    return FEATURES[preset].vectors(description.row)


@pytest.mark.parametrize(("preset", "count"), [("published", 19), ("dermoscopy", 48)])
def test_a_released_preset_never_changes(preset, count):
    """Collections hold its vectors. Whatever would move them belongs in a new preset."""
    made = vectors(preset, PIXELS, MASK)
    assert list(made) == list(RELEASED)[:count]
    for name, vector in made.items():
        # Our own features are computed in float32, whose last bit depends on the processor.
        in_integers = name.removesuffix("_summary") in FEATURES["published"].names
        tolerance = 1e-9 if in_integers else 0.01
        np.testing.assert_allclose(vector, RELEASED[name], rtol=1e-4, atol=tolerance, err_msg=name)


def test_every_feature_has_an_aspect_a_label_of_its_own_and_some_weight():
    features = FEATURES["dermoscopy"]
    assert all(feature.aspect for feature in features)
    assert len({feature.label for feature in features}) == len(features)
    assert set(DERMOSCOPY.weights) == set(features.names)
    assert min(DERMOSCOPY.weights.values()) > 0


def test_half_a_turn_keeps_every_diagram_of_the_lesions_grid():
    upright = PRESETS["published"].measure(PIXELS, MASK).diagrams
    turned = PRESETS["published"].measure(PIXELS[::-1, ::-1], MASK[::-1, ::-1]).diagrams
    for name, diagram in upright.items():
        assert sorted(turned[name].tolist()) == sorted(diagram.tolist()), name


@pytest.mark.parametrize("move", [np.rot90, np.fliplr, np.flipud])
def test_turning_and_mirroring_keep_the_values(move):
    moved = DERMOSCOPY.measure(move(PIXELS), move(MASK)).values
    for name, value in DERMOSCOPY.measure(PIXELS, MASK).values.items():
        # It reads diagrams, whose one diagonal now runs the other way.
        tolerance = 0.1 if name == "learned_pattern" else 0.005
        np.testing.assert_allclose(moved[name], value, atol=tolerance, err_msg=name)


@settings(max_examples=40)
@given(
    st.sampled_from([(1, 1), (2, 768), (768, 16), (33, 47), (150, 200), (401, 400)]),
    st.sampled_from(["black", "white", "noise"]),
    st.sampled_from(["full", "noise", "corner", "frame"]),
)
def test_any_picture_and_mask_give_finite_vectors_or_no_lesion(shape, picture, outline):
    random = np.random.default_rng(0)
    low, high = {"black": (0, 1), "white": (255, 256), "noise": (0, 256)}[picture]
    pixels = random.integers(low, high, (*shape, 3), np.uint8)
    mask = random.random(shape) < {"noise": 0.5, "corner": 0}.get(outline, 1)
    mask[:3, :3] = True
    if outline == "frame":
        mask[3:-3, 3:-3] = False
    try:
        made = vectors("dermoscopy", pixels, mask)
    except NoLesionError:
        reject()
    assert all(np.isfinite(vector).all() for vector in made.values())


def longest_lived(diagram):
    return int(np.argmax(np.nan_to_num(diagram[:, 1] - diagram[:, 0], posinf=0)))


@pytest.mark.parametrize("name", ["intensity", "dark_patches"])
def test_a_point_stands_for_its_spot(name):
    pixels = np.full((576, 768, 3), 180, np.uint8)
    pixels[(X + 100) ** 2 + Y**2 < 30**2] = 40
    spot = (X - 80) ** 2 + (Y - 60) ** 2 < 40**2
    pixels[spot] = 90
    mask = X**2 + Y**2 < 220**2
    diagram = DERMOSCOPY.measure(pixels, mask).diagrams[name]
    region = DERMOSCOPY.region(pixels, mask, name, longest_lived(diagram))
    assert region[spot[2::4, 2::4]].all()
    assert not region[((X - 80) ** 2 + (Y - 60) ** 2 > 60**2)[2::4, 2::4]].any()
    whole = DERMOSCOPY.region(pixels, mask, name, len(diagram) - 1)
    assert (whole != mask[2::4, 2::4]).mean() < 0.01


def test_a_point_of_the_outline_stands_for_its_lobe():
    pixels = np.zeros((576, 768, 3), np.uint8)
    long_lobe, short_lobe = (X + 170) ** 2 + Y**2 < 90**2, (X - 160) ** 2 + Y**2 < 40**2
    mask = (X**2 + Y**2 < 160**2) | long_lobe | short_lobe
    diagram = DERMOSCOPY.measure(pixels, mask).diagrams["inverse_radius"]
    region = DERMOSCOPY.region(pixels, mask, "inverse_radius", longest_lived(diagram))
    held = sorted([region[short_lobe].mean(), region[long_lobe].mean()])
    assert held == pytest.approx([0, 1], abs=0.001)
    assert np.array_equal(DERMOSCOPY.region(pixels, mask, "inverse_radius", len(diagram) - 1), mask)


@pytest.mark.parametrize(("name", "row"), [("reed", 0), ("red", -1), ("red_patches", 10_000)])
def test_a_region_needs_a_known_diagram_and_point(name, row):
    with pytest.raises(InvalidError, match=f"{name}|point {row}"):
        DERMOSCOPY.region(PIXELS, MASK, name, row)


@pytest.mark.parametrize("preset", ["published", "dermoscopy"])
def test_a_released_preset_keeps_its_id_and_its_mask_finder(preset):
    released = json.loads(Path(__file__).with_name("released_found.json").read_text("utf-8"))
    assert FEATURES[preset].id == released["ids"][preset]
    lesion = PRESETS[preset].read_lesion(saved(PIXELS), None)
    # The finder runs in float32, so another processor may move its outline by a pixel.
    np.testing.assert_allclose(lesion.mask.sum(axis=1)[::8], released["widths"], atol=2)
    np.testing.assert_allclose(lesion.mask.sum(axis=0)[::8], released["heights"], atol=2)
    made = vectors(preset, lesion.pixels, lesion.mask)
    for name in made.keys() & released["vectors"].keys():
        np.testing.assert_allclose(made[name], released["vectors"][name], rtol=0.01, atol=0.005)


def test_the_default_presets_models_see_what_they_saw_when_they_were_trained():
    """Its name has the hash of its weights, but not of the code that feeds them."""
    assert PRESETS["hybrid"].name == "hybrid@dc812e6404c4"
    made = vectors("hybrid", PIXELS, MASK)
    image, diagrams = made["image_network"][:6], made["diagram_network"][:6]
    np.testing.assert_allclose(image, [0.937, 0.054, 0.083, -0.047, 0.018, 0.003], atol=0.01)
    np.testing.assert_allclose(diagrams, [0.042, 0.344, -0.408, -0.057, 0.056, -0.018], atol=0.01)
    found = PRESETS["hybrid"].read_lesion(saved(PIXELS), None).mask
    assert found.sum() == pytest.approx(86_231, rel=0.002)
