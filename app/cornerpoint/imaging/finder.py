"""The mask finder of trained presets, which also tells a lesion from bare skin and other things."""

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray, Float32Array
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.models import Network
from cornerpoint.imaging.segmentation import Look, find_mask
from cornerpoint.imaging.windows import canonical_pose, squeezed

SIDE = 128
"""The network sees every frame squeezed into a square of this many pixels a side."""
LESION, BARE_SKIN, OTHER_THING = range(3)

# Turning a real lesion away is the worse mistake, so the network must be this sure.
_REFUSALS = {
    BARE_SKIN: (0.9, "the image seems to show bare skin"),
    OTHER_THING: (0.5, "the image does not look like dermoscopy"),
}


class Finder:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find_mask(self, pixels: ByteArray) -> tuple[BoolArray, list[str]]:
        """Return the lesion's mask, shape (h, w), and warnings where it is doubtful."""
        return find_mask(pixels, self.require_lesion, self._look_closer)

    def require_lesion(self, pixels: ByteArray) -> Look:
        """Look at a whole frame, and raise if it shows no lesion."""
        look, subjects = self._look(pixels)
        for subject, (certainty, reason) in _REFUSALS.items():
            if subjects[subject] > certainty:
                raise NoLesionError(
                    f"No lesion was found: {reason}. If there is one, send its mask."
                )
        return look

    def _look_closer(self, pixels: ByteArray) -> Look:
        return self._look(pixels)[0]

    def _look(self, pixels: ByteArray) -> tuple[Look, Float32Array]:
        """Also return the chances of a lesion, bare skin and another thing."""
        square = squeezed(pixels, SIDE)
        pose = canonical_pose(square)
        logits, subjects = self._network.run(pose.apply(square))
        smooth = np.asarray(cv2.GaussianBlur(pose.undo(logits), (5, 5), 1.0), np.float32)
        odds = np.exp(subjects - subjects.max())
        return Look(square, smooth, smooth), odds / odds.sum()
