"""How well found masks match the published ones, on lesions that training never saw."""

import cv2
import numpy as np

from benchmarks import datasets
from benchmarks.measuring import table
from cornerpoint.arrays import BoolArray, ByteArray
from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.lesion import read_lesion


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


def _score(sample: datasets.Sample) -> list[float]:
    """Return the Dice of each preset and of the peer, and whether the default warned."""
    published = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes())
    scores = []
    for preset in ("dermoscopy", "hybrid"):
        try:
            mask, warnings = PRESETS[preset].find_mask(published.pixels)
        except NoLesionError:
            mask, warnings = ~published.mask, ["refused"]
        scores.append(dice(mask, published.mask))
    return [*scores, dice(otsu_on_blue(published.pixels), published.mask), bool(warnings)]


def run() -> str:
    rows, sets = [], datasets.sources("test") | {"ISIC 2017": datasets.isic2017()}
    for name in ("HAM10000", "PH²", "ISIC 2017"):
        old, new, peer, warned = np.array([_score(one) for one in sets[name]]).T
        error, poor = new.std(ddof=1) / np.sqrt(len(new)), new < 0.7
        means = f"**{new.mean():.3f}** ± {error:.3f}", f"{old.mean():.3f}", f"{peer.mean():.3f}"
        warnings = f"{warned.mean():.0%}", f"{warned[poor].sum():.0f} of {poor.sum()}"
        rows.append([name, len(new), *means, f"{np.mean(new < 0.5):.1%}", *warnings])
    header = ["Test pictures", "Count", "`hybrid`", "`dermoscopy`", "Otsu on blue"]
    return table([*header, "`hybrid` under 0.5", "Warned", "Warned, of those under 0.7"], rows)
