"""The filtering functions: what is measured, and on which graph."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.imaging.grids import GriddedLesion
from cornerpoint.imaging.shape import Silhouette
from cornerpoint.topology.persistence import Filtration, Levels

_RADIUS_LEVELS = 2**24 - 1


class Filtered(NamedTuple):
    filtration: Filtration
    in_frame: Callable[[BoolArray], BoolArray]
    """From cells of the filtration to the part of the frame that they stand for."""


FilteringFunction = Callable[[GriddedLesion, Silhouette], Filtered]


def color_mix(red: int, green: int, blue: int) -> FilteringFunction:
    """Filter the lesion by a weighted sum of its channels, mapped linearly onto [0, 1]."""
    span = abs(red) + abs(green) + abs(blue)
    least = min(red, 0) + min(green, 0) + min(blue, 0)

    def filtered(lesion: GriddedLesion, _: Silhouette) -> Filtered:
        grid = lesion.coarse
        levels = _mix(lesion.coarse_colors, red, green, blue, -least * grid.white)
        return Filtered(Filtration(levels, grid.inside, span * grid.white), grid.in_frame)

    return filtered


def rim_intensity(lesion: GriddedLesion, _: Silhouette) -> Filtered:
    """Filter the outer fifth of the lesion's depth by intensity. Beyond the frame is outside."""
    grid = lesion.fine
    bordered = cv2.copyMakeBorder(grid.inside.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    # A depth is at most half the grid's 384 cells, so it fits a byte.
    depths = cv2.distanceTransform(bordered, cv2.DIST_L1, 3, dstType=cv2.CV_8U)[1:-1, 1:-1]
    rim = grid.inside & (depths <= max(1, depths.max() // 5))
    levels = _mix(lesion.fine_colors, 1, 1, 1, 0)
    return Filtered(Filtration(levels, rim, 3 * grid.white), grid.in_frame)


def radius(_: GriddedLesion, silhouette: Silhouette) -> Filtered:
    return _around_outline(_radius_levels(silhouette), silhouette)


def inverse_radius(_: GriddedLesion, silhouette: Silhouette) -> Filtered:
    return _around_outline(_RADIUS_LEVELS - _radius_levels(silhouette), silhouette)


def _radius_levels(silhouette: Silhouette) -> Levels:
    radii = silhouette.radii
    return np.rint(radii * (_RADIUS_LEVELS / (radii.max() or 1))).astype(np.int32)


def _around_outline(levels: Levels, silhouette: Silhouette) -> Filtered:
    """Cut the cycle open at its highest point, which joins nothing that is not joined before."""
    cut = int(levels.argmax())
    path = np.concatenate((levels[cut:], levels[:cut]))[np.newaxis]

    def sector(arc: BoolArray) -> BoolArray:
        points = np.roll(silhouette.outline, -cut, axis=0)[arc[0]]
        return silhouette.grid.in_frame(_sector(points, silhouette))

    return Filtered(Filtration(path, np.ones(path.shape, dtype=np.bool_), _RADIUS_LEVELS), sector)


def _sector(arc: IntArray, silhouette: Silhouette) -> BoolArray:
    """Return the lesion's cells between its center and an `arc` of its outline, shape (n, 2)."""
    inside = silhouette.grid.inside
    if len(arc) == len(silhouette.outline):
        return inside
    canvas = np.zeros(inside.shape, dtype=np.uint8)
    cv2.fillPoly(canvas, [np.vstack((arc, np.rint(silhouette.center))).astype(np.int32)], 1)
    return inside & (canvas > 0)


@kernel
def _mix(colors: Levels, red: int, green: int, blue: int, offset: int) -> Levels:
    levels = np.empty(colors.shape[1:], dtype=np.int32)
    flat, channels = levels.reshape(-1), colors.reshape(3, -1)
    for cell in range(len(flat)):
        flat[cell] = (
            red * channels[0, cell] + green * channels[1, cell] + blue * channels[2, cell] + offset
        )
    return levels
