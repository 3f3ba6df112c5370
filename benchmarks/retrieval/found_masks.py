"""How well found masks match the published ones, on lesions that training never saw."""

import cv2
import numpy as np

from benchmarks import datasets
from benchmarks.measuring import table
from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.imaging.segmentation import find_mask


def dice(left: BoolArray, right: BoolArray) -> float:
    return float(2 * np.sum(left & right) / (left.sum() + right.sum()))


def otsu_on_blue(pixels: ByteArray) -> BoolArray:
    """The classical peer: threshold, open, and fill the largest part near the center."""
    blue = cv2.GaussianBlur(pixels[..., 2], (0, 0), 3)
    _, dark = cv2.threshold(blue, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    dark = cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((9, 9)))
    count, parts = cv2.connectedComponents(dark)
    height, width = dark.shape
    central = parts[height // 4 : -height // 4, width // 4 : -width // 4]
    best = 1 + np.bincount(central.ravel(), minlength=count + 1)[1:].argmax()
    outlines, _ = cv2.findContours(
        np.uint8(parts == best), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    return cv2.drawContours(np.zeros_like(dark), outlines, -1, 1, cv2.FILLED) > 0


def _score(sample: datasets.Sample) -> tuple[float, float, bool]:
    published = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes())
    peer = dice(otsu_on_blue(published.pixels), published.mask)
    try:
        mask, warnings = find_mask(published.pixels)
    except NoLesionError:
        return 0, peer, True
    return dice(mask, published.mask), peer, bool(warnings)


def run() -> str:
    rows = []
    sets = {
        "HAM10000": [one for one in datasets.ham10000() if one.held_out],
        "PH²": [one for one in datasets.ph2() if one.held_out],
        "ISIC 2017": datasets.isic2017(),
    }
    for name, samples in sets.items():
        ours, peer, warned = np.array([_score(one) for one in samples]).T
        error, poor = ours.std(ddof=1) / np.sqrt(len(ours)), ours < 0.7
        rows.append(
            [
                name,
                len(ours),
                f"**{ours.mean():.3f}** ± {error:.3f}",
                f"{np.mean(ours < 0.5):.1%}",
                f"{peer.mean():.3f}",
                f"{np.mean(peer < 0.5):.1%}",
                f"{warned.mean():.0%}",
                f"{warned[poor].sum():.0f} of {poor.sum()}",
            ]
        )
    header = ["Held out from", "Images", "Mean Dice", "Under 0.5", "Otsu on blue", "Under 0.5"]
    return table([*header, "Warned", "Warned, of those under 0.7"], rows)
