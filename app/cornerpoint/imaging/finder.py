"""The mask finder of trained presets, which also tells a lesion from bare skin and other things."""

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, Float32Array
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.models import Network
from cornerpoint.imaging.segmentation import Look, find_mask, lit
from cornerpoint.imaging.windows import canonical_pose, squeezed

SIDE = 128
"""The network sees every frame squeezed into a square of this many pixels a side."""
LESION, BARE_SKIN, OTHER_THING = range(3)

# Turning a real lesion away is the worse mistake, and faint ones do look like bare skin.
_LEAST_CHANCE_OF_LESION = 0.1
# No dermoscopy image comes near this, while faces and fur may not get far past it.
_MOST_CHANCE_OF_OTHER_THING = 0.1
_MOST_GREEN = 1 / 3


class Finder:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find_mask(self, pixels: ByteArray) -> tuple[BoolArray, list[str]]:
        """Return the lesion's mask, shape (h, w), and warnings where it is doubtful."""
        return find_mask(pixels, self.require_lesion, self._look_closer)

    def require_lesion(self, pixels: ByteArray) -> Look:
        """Look at a whole frame, and raise if it shows no lesion."""
        look, chances = self._look(pixels)
        if chances[OTHER_THING] > _MOST_CHANCE_OF_OTHER_THING or _is_green(look.square):
            reason = "the image does not look like dermoscopy"
        elif chances[LESION] < _LEAST_CHANCE_OF_LESION:
            reason = "the image seems to show bare skin"
        else:
            return look
        raise NoLesionError(f"No lesion was found: {reason}. If there is one, send its mask.")

    def _look_closer(self, pixels: ByteArray) -> Look:
        return self._look(pixels)[0]

    def _look(self, pixels: ByteArray) -> tuple[Look, Float32Array]:
        """Also return the chances of a lesion, bare skin and another thing."""
        square = squeezed(pixels, SIDE)
        pose = canonical_pose(square)
        logits, subjects = self._network.run(pose.apply(square))
        smooth = np.asarray(cv2.GaussianBlur(pose.undo(logits), (5, 5), 1.0), np.float32)
        odds = np.exp(subjects - subjects.max())
        return Look(square, smooth), odds / odds.sum()


def _is_green(square: ByteArray) -> bool:
    """Skin never is, but the network takes a flower among its leaves for a lesion."""
    seen = square[::4, ::4][lit(square)[::4, ::4]]
    return bool(np.count_nonzero(seen[:, 1] > 1.3 * seen[:, 0]) > _MOST_GREEN * len(seen))
