"""From a part of the frame to the polygons that a page can draw at any size."""

import cv2
import numpy as np

from cornerpoint.arrays import BoolArray, FloatArray

_FINENESS = 4


def outline_of(cells: BoolArray) -> list[FloatArray]:
    """Return polygons, each (n, 2), that enclose `cells`, shape (h, w), by the even-odd rule.

    A vertex is (x, y), as shares of the frame's width and height.
    """
    left, top, width, height = cv2.boundingRect(cells.astype(np.uint8))
    if width == 0:
        return []
    left, top = max(left - 1, 0), max(top - 1, 0)
    window = cells[top : top + height + 2, left : left + width + 2] * np.uint8(255)
    # Contours run through the centers of pixels. On a finer grid those lie near the cells' edges,
    # so a lone cell keeps an area.
    fine = cv2.resize(window, None, fx=_FINENESS, fy=_FINENESS) > 127
    contours, _ = cv2.findContours(fine.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    polygons = (cv2.approxPolyDP(contour, 0.7, closed=True)[:, 0] for contour in contours)
    return [
        (((polygon + 0.5) / _FINENESS + (left, top)) / cells.shape[::-1]).round(5)
        for polygon in polygons
    ]
