"""The papers' 19 features, as we reconstruct them."""

import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.descriptor.definitions import (
    DiagramDefinition,
    Measurements,
    Preset,
    ValueDefinition,
)
from cornerpoint.errors import InvalidError
from cornerpoint.imaging import filtering, network
from cornerpoint.imaging.colors import HISTOGRAM_BINS, color_histogram, entropy
from cornerpoint.imaging.filtering import FilteringFunction, color_mix
from cornerpoint.imaging.grids import GriddedLesion, lay_grids
from cornerpoint.imaging.segmentation import find_mask
from cornerpoint.imaging.shape import shape_measures, trace
from cornerpoint.topology.persistence import component, persistence

_FUNCTIONS: dict[DiagramDefinition, FilteringFunction] = {
    DiagramDefinition("intensity", "texture", "Dark spots"): color_mix(1, 1, 1),
    DiagramDefinition("darkness", "texture", "Light spots"): color_mix(-1, -1, -1),
    DiagramDefinition("red", "texture", "Dark spots in red light"): color_mix(1, 0, 0),
    DiagramDefinition("green", "texture", "Dark spots in green light"): color_mix(0, 1, 0),
    DiagramDefinition("blue", "texture", "Dark spots in blue light"): color_mix(0, 0, 1),
    DiagramDefinition("excess_red", "color", "Patches poor in red"): color_mix(2, -1, -1),
    DiagramDefinition("excess_green", "color", "Pink and purple patches"): color_mix(-1, 2, -1),
    DiagramDefinition("excess_blue", "color", "Yellow and brown patches"): color_mix(-1, -1, 2),
    DiagramDefinition("rim_intensity", "texture", "Dark spots on the rim"): filtering.rim_intensity,
    DiagramDefinition("radius", "shape", "Notches in the outline"): filtering.radius,
    DiagramDefinition("inverse_radius", "shape", "Lobes of the outline"): filtering.inverse_radius,
}
_FUNCTIONS_BY_NAME = {diagram.name: function for diagram, function in _FUNCTIONS.items()}

_VALUES = (
    ValueDefinition("histogram", "color", "Mix of colors", HISTOGRAM_BINS),
    ValueDefinition("form_factor", "shape", "Compactness"),
    ValueDefinition("circularity", "shape", "Roundness"),
    ValueDefinition("asymmetry", "shape", "Asymmetry of the shape"),
    ValueDefinition("ellipticity", "shape", "Likeness to an ellipse"),
    ValueDefinition("eccentricity", "shape", "Elongation"),
    ValueDefinition("diameter", "shape", "Size in the frame"),
    ValueDefinition("color_entropy", "color", "Variety of colors"),
)


def measure_gridded(lesion: GriddedLesion) -> Measurements:
    silhouette = trace(lesion.finest)
    diagrams = {
        name: persistence(function(lesion, silhouette).filtration).diagram
        for name, function in _FUNCTIONS_BY_NAME.items()
    }
    histogram = color_histogram(lesion)
    scalars = shape_measures(silhouette) | {"color_entropy": entropy(histogram)}
    values = {name: np.array([scalar]) for name, scalar in scalars.items()}
    return Measurements(diagrams, {"histogram": histogram} | values)


def _measure(pixels: ByteArray, mask: BoolArray) -> Measurements:
    return measure_gridded(lay_grids(pixels, mask))


def _region(pixels: ByteArray, mask: BoolArray, name: str, row: int) -> BoolArray:
    if name not in _FUNCTIONS_BY_NAME:
        raise InvalidError(f"unknown diagram {name!r}; there are {', '.join(_FUNCTIONS_BY_NAME)}")
    lesion = lay_grids(pixels, mask)
    filtration, in_frame = _FUNCTIONS_BY_NAME[name](lesion, trace(lesion.finest))
    return in_frame(component(filtration, row))


PUBLISHED = Preset(
    name="published",
    diagrams=tuple(_FUNCTIONS),
    values=_VALUES,
    weights=None,
    color_metric="l1",
    measure=_measure,
    region=_region,
    find_mask=find_mask,
    models={"finder": network.WEIGHTS.sha256},
)
