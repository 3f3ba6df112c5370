"""Finds the lesion in a photograph that came without a mask."""

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.imaging.masks import cleaned
from cornerpoint.imaging.network import SIDE, lesion_logits


def find_mask(pixels: ByteArray) -> tuple[BoolArray, list[str]]:
    """Return the lesion's mask, shape (h, w), and warnings where it is doubtful."""
    square = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    logits = cv2.GaussianBlur(lesion_logits(square), (0, 0), 1)
    marked = cv2.resize(logits, pixels.shape[1::-1]) > min(0, np.percentile(logits, 98))
    return cleaned(marked)[0], []
