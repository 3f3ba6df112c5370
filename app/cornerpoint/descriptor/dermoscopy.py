"""The preset `dermoscopy`: the papers' features, their summaries, and features of our own."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.descriptor.definitions import (
    DiagramDefinition,
    Measurements,
    ValueDefinition,
)
from cornerpoint.descriptor.projection import Projection
from cornerpoint.descriptor.published import PUBLISHED, measure_gridded
from cornerpoint.imaging.appearance.patches import patches
from cornerpoint.imaging.appearance.scales import scale_down
from cornerpoint.imaging.appearance.textures import CONTRAST_SIZE, PATTERNS, texture_measures
from cornerpoint.imaging.appearance.tints import PALETTE_SIZE, tint_measures
from cornerpoint.imaging.fingerprints import KnownPictures
from cornerpoint.imaging.grids import lay_grids
from cornerpoint.imaging.models import ModelFile
from cornerpoint.topology.diagrams import finite_points
from cornerpoint.topology.persistence import component, persistence
from cornerpoint.topology.summary import summarize_each

_WEIGHTS_FILE = Path(__file__).with_name("dermoscopy_weights.json")
_PROJECTION_FILE = ModelFile(
    Path(__file__).with_name("dermoscopy_projection.npz"),
    "79c427da6eec638785c8186c5ba4065eefc73cff3d802a50391da1170a4c7226",
)
_PATTERN_SIZE = 6

# The label of each, and its mix of lightness, redness and yellowness. Its points are the minima.
_PATCHES = {
    "dark_patches": ("Darker patches", (1, 0, 0)),
    "light_patches": ("Lighter patches", (-1, 0, 0)),
    "gray_patches": ("Grayer patches", (0, 1, 0)),
    "red_patches": ("Redder patches", (0, -1, 0)),
    "violet_patches": ("More violet patches", (0, 0, 1)),
    "yellow_patches": ("Yellower patches", (0, 0, -1)),
    "blue_patches": ("Bluer patches", (0, 1, 1)),
    "brown_patches": ("Browner patches", (0, -1, -1)),
}

_DIAGRAMS = (
    *(replace(diagram, summary=True) for diagram in PUBLISHED.diagrams),
    *(
        DiagramDefinition(name, "color", label, polynomial=False, summary=True)
        for name, (label, _) in _PATCHES.items()
    ),
)

_VALUES = (
    *PUBLISHED.values,
    ValueDefinition("center_color", "color", "Color of the center", 6, standardized=True),
    ValueDefinition("skin_color", "color", "Color of the skin around", 6, standardized=True),
    ValueDefinition("palette", "color", "Shades", PALETTE_SIZE),
    ValueDefinition("palette_from_skin", "color", "Shades against the skin", PALETTE_SIZE),
    ValueDefinition("color_correlation", "color", "Tint of the dark parts", 3, standardized=True),
    ValueDefinition("color_asymmetry", "color", "Asymmetry of the colors", 3, standardized=True),
    ValueDefinition(
        "contrast", "texture", "Fine and coarse detail", 4 * CONTRAST_SIZE, standardized=True
    ),
    ValueDefinition(
        "skin_contrast",
        "texture",
        "Detail of the skin around",
        3 * CONTRAST_SIZE,
        standardized=True,
    ),
    ValueDefinition(
        "local_patterns", "texture", "Dots, edges and lines", 3 * PATTERNS, standardized=True
    ),
    ValueDefinition("learned_pattern", "texture", "Overall appearance", _PATTERN_SIZE),
)

_PROJECTION = Projection.load(_PROJECTION_FILE)


def _measure(pixels: ByteArray, mask: BoolArray) -> Measurements:
    lesion = lay_grids(pixels, mask)
    diagrams, values = measure_gridded(lesion)
    scaled = scale_down(lesion)
    appearance = tint_measures(scaled) | texture_measures(scaled)
    statistics = list(appearance.values())
    for name, (_, mix) in _PATCHES.items():
        diagrams[name] = persistence(patches(scaled, *mix).filtration).diagram
    statistics.extend(summarize_each([finite_points(diagrams[name]) for name in _PATCHES]))
    statistics.append(np.log(np.concatenate([v for v in values.values() if len(v) == 1]) + 0.02))
    values |= {value.name: appearance[value.name] for value in _VALUES if value.name in appearance}
    values["learned_pattern"] = _PROJECTION.direction(np.concatenate(statistics))
    return Measurements(diagrams, values)


def _region(pixels: ByteArray, mask: BoolArray, name: str, row: int) -> BoolArray:
    if name not in _PATCHES:
        return PUBLISHED.region(pixels, mask, name, row)
    filtration, in_frame = patches(scale_down(lay_grids(pixels, mask)), *_PATCHES[name][1])
    return in_frame(component(filtration, row))


_WEIGHTS = json.loads(_WEIGHTS_FILE.read_text(encoding="utf-8"))

DERMOSCOPY = replace(
    PUBLISHED,
    name="dermoscopy",
    diagrams=_DIAGRAMS,
    values=_VALUES,
    weights=_WEIGHTS,
    color_metric="quadratic",
    measure=_measure,
    region=_region,
    models={**PUBLISHED.models, "projection": _PROJECTION_FILE.sha256},
    learned=KnownPictures(Path(__file__).with_name("dermoscopy_pictures.csv")),
)
