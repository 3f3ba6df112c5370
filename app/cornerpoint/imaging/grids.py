"""The common grids, on which every camera's frame has the same size.

Area averages are taken in integers and so are exact: equal cells tie, and a mirrored or turned
photograph gives the mirrored or turned grid. Only the window around the lesion is computed.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, IntArray
from cornerpoint.compiled import kernel
from cornerpoint.errors import InvalidError, NoLesionError
from cornerpoint.topology.persistence import Levels

LONG_SIDE = 192
LONGEST_PICTURE = 768

Runs = IntArray
"""Shape (n, 3): the row, first column and end column of each horizontal stretch of a mask."""


class Axis(NamedTuple):
    """Pixels and cells along one side, measured in a unit in which both are whole."""

    pixel: int
    cell: int
    first: int
    """The window's first cell."""
    cells: int
    """In the window."""
    frame_cells: int


@dataclass(frozen=True)
class Grid:
    """A window of cells around the lesion."""

    rows: Axis
    columns: Axis
    inside: BoolArray
    """The cells of which at least half is lesion."""

    @property
    def white(self) -> int:
        """The sum of a channel over a white cell."""
        return 255 * self.rows.cell * self.columns.cell

    def in_frame(self, cells: BoolArray) -> BoolArray:
        """Place `cells` of the window on the grid of the whole frame."""
        rows, columns = self.rows, self.columns
        frame = np.zeros((rows.frame_cells, columns.frame_cells), dtype=np.bool_)
        frame[rows.first :, columns.first :][: rows.cells, : columns.cells] = cells
        return frame


@dataclass(frozen=True)
class GriddedLesion:
    """A lesion on the grids of 192, 384 and 768 cells, which share one window."""

    pixels: ByteArray
    runs: Runs
    """Of the mask, in pixels."""
    coarse: Grid
    fine: Grid
    finest: Grid
    coarse_colors: Levels
    """Shape (3, rows, columns): each channel's sum over each cell."""
    fine_colors: Levels


def lay_grids(pixels: ByteArray, mask: BoolArray) -> GriddedLesion:
    """Take sRGB pixels, shape (h, w, 3), and a mask, shape (h, w), to the common grids."""
    if pixels.dtype != np.uint8 or pixels.shape != (*mask.shape, 3) or mask.ndim != 2:
        raise InvalidError(f"a mask of shape {mask.shape} needs 8-bit RGB pixels of that shape")
    if max(mask.shape) > LONGEST_PICTURE:
        raise InvalidError(f"reduce the picture to {LONGEST_PICTURE} pixels on its long side")
    pixels = np.ascontiguousarray(pixels)
    runs = runs_of(mask.astype(np.bool_, copy=False))
    if not len(runs):
        raise NoLesionError("no lesion was found: the mask is empty")
    coarse, fine, finest = (_grid(runs, mask.shape, scale) for scale in (1, 2, 4))
    if not (coarse.inside.any() and fine.inside.any() and finest.inside.any()):
        raise NoLesionError("no lesion was found: the mask is too small or too thin to describe")
    fine_colors = _sum_colors(pixels.reshape(len(pixels), -1), fine.rows, fine.columns)
    return GriddedLesion(pixels, runs, coarse, fine, finest, _halve(fine_colors), fine_colors)


def runs_of(mask: BoolArray) -> Runs:
    height, width = mask.shape
    changes = np.empty((height, width + 1), dtype=np.bool_)
    changes[:, 0], changes[:, -1] = mask[:, 0], mask[:, -1]
    np.not_equal(mask[:, 1:], mask[:, :-1], out=changes[:, 1:-1])
    rows, columns = np.divmod(np.flatnonzero(changes), width + 1)
    return np.column_stack((rows[::2], columns[::2], columns[1::2]))


def _grid(runs: Runs, shape: tuple[int, ...], scale: int) -> Grid:
    rows = _axis(shape[0], max(shape), int(runs[0, 0]), int(runs[-1, 0]) + 1, scale)
    columns = _axis(shape[1], max(shape), int(runs[:, 1].min()), int(runs[:, 2].max()), scale)
    return Grid(rows, columns, _cover(runs, rows, columns))


def _axis(pixels: int, longest: int, start: int, stop: int, scale: int) -> Axis:
    """Span the pixels start:stop with whole coarse cells, each split in `scale`."""
    coarse = max(1, round(pixels * LONG_SIDE / longest))
    first, end = start * coarse // pixels, -(-stop * coarse // pixels)
    # The coarse and the fine grid share their unit, so that a cell is the sum of its quarters.
    split = max(scale, 2)
    unit = math.gcd(pixels, split * coarse)
    pixel, cell = split * coarse // unit, pixels // unit * split // scale
    return Axis(pixel, cell, first * scale, (end - first) * scale, coarse * scale)


@kernel
def _overlap(axis: Axis, cell: int, start: int, stop: int) -> int:
    """Return the length that a cell of the frame shares with the pixels start:stop."""
    return min((cell + 1) * axis.cell, stop * axis.pixel) - max(
        cell * axis.cell, start * axis.pixel
    )


@kernel
def _cover(runs: Runs, rows: Axis, columns: Axis) -> BoolArray:
    inside = np.empty((rows.cells, columns.cells), dtype=np.bool_)
    covered = np.zeros(columns.cells, dtype=np.int32)
    half = np.int32((rows.cell * columns.cell + 1) // 2)
    first_run = 0
    for y in range(rows.cells):
        row = rows.first + y
        while first_run < len(runs) and (runs[first_run, 0] + 1) * rows.pixel <= row * rows.cell:
            first_run += 1
        for run in range(first_run, len(runs)):
            height = _overlap(rows, row, runs[run, 0], runs[run, 0] + 1)
            if height <= 0:
                break
            start, stop = runs[run, 1], runs[run, 2]
            left = start * columns.pixel // columns.cell
            right = (stop * columns.pixel - 1) // columns.cell
            covered[left - columns.first] += height * _overlap(columns, left, start, stop)
            if right > left:
                covered[right - columns.first] += height * _overlap(columns, right, start, stop)
            between = covered[left + 1 - columns.first : right - columns.first]
            for x in range(len(between)):
                between[x] += height * columns.cell
        for x in range(columns.cells):
            inside[y, x] = covered[x] >= half
            covered[x] = 0
    return inside


@kernel
def _sum_colors(lines: ByteArray, rows: Axis, columns: Axis) -> Levels:
    """Sum `lines`, shape (h, 3w), down each row of cells, then difference its running totals."""
    sums = np.empty((3, rows.cells, columns.cells), dtype=np.int32)
    start = columns.first * columns.cell // columns.pixel
    stop = -(-(columns.first + columns.cells) * columns.cell // columns.pixel)
    edge_pixels = np.empty(columns.cells + 1, dtype=np.uint32)
    edge_parts = np.empty(columns.cells + 1, dtype=np.int64)
    for x in range(columns.cells + 1):
        edge = (columns.first + x) * columns.cell
        edge_pixels[x], edge_parts[x] = edge // columns.pixel - start, edge % columns.pixel
    band = np.zeros(3 * (stop - start + 1), dtype=np.int32)
    colors = band.reshape(-1, 3)
    totals = np.empty((len(colors), 3), dtype=np.int64)
    for y in range(rows.cells):
        row = rows.first + y
        for index in range(len(band)):
            band[index] = 0
        for line in range(row * rows.cell // rows.pixel, -(-(row + 1) * rows.cell // rows.pixel)):
            height = np.int32(_overlap(rows, row, line, line + 1))
            source = lines[line, 3 * start : 3 * stop]
            for index in range(len(source)):
                band[index] += height * source[index]
        red = green = blue = 0
        for x in range(len(colors)):
            totals[x, 0], totals[x, 1], totals[x, 2] = red, green, blue
            red += columns.pixel * band[3 * x]
            green += columns.pixel * band[3 * x + 1]
            blue += columns.pixel * band[3 * x + 2]
        for channel in range(3):
            before = edge_parts[0] * colors[0, channel]
            for x in range(columns.cells):
                pixel = edge_pixels[x + 1]
                after = totals[pixel, channel] + edge_parts[x + 1] * colors[pixel, channel]
                sums[channel, y, x] = after - before
                before = after
    return sums


@kernel
def _halve(fine: Levels) -> Levels:
    coarse = np.empty((len(fine), fine.shape[1] // 2, fine.shape[2] // 2), dtype=np.int32)
    for channel in range(len(coarse)):
        for y in range(coarse.shape[1]):
            upper, lower = fine[channel, 2 * y], fine[channel, 2 * y + 1]
            for x in range(coarse.shape[2]):
                coarse[channel, y, x] = (
                    upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                )
    return coarse
