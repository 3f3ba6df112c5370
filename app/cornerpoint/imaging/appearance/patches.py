"""Filtering functions of the smoothed 96 grid, whose points are patches and not specks."""

import numpy as np

from cornerpoint.arrays import Float32Array
from cornerpoint.compiled import kernel
from cornerpoint.imaging.appearance.scales import ScaledLesion
from cornerpoint.imaging.filtering import Filtered
from cornerpoint.topology.persistence import Filtration, Levels

_TOP = 2**16 - 1
# Channels from −3.2 to 3.2 are mapped onto [0, 1], which holds every 8-bit color.
_SPAN = 6.4


def patches(lesion: ScaledLesion, lightness: int, redness: int, yellowness: int) -> Filtered:
    """Filter the lesion by a weighted sum of its channels."""
    levels = _mix(lesion.colors.channels, lightness, redness, yellowness)
    return Filtered(Filtration(levels, lesion.inside, _TOP), lesion.in_frame)


@kernel
def _mix(channels: Float32Array, lightness: int, redness: int, yellowness: int) -> Levels:
    levels = np.empty(channels.shape[1:], dtype=np.int32)
    flat, planes = levels.reshape(-1), channels.reshape(3, -1)
    for cell in range(len(flat)):
        value = lightness * planes[0, cell] + redness * planes[1, cell]
        value += yellowness * planes[2, cell]
        flat[cell] = min(max(value * (_TOP / _SPAN) + _TOP / 2, 0.0), _TOP)
    return levels
