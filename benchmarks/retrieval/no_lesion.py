"""How often bare skin, other things and real lesions are refused as showing no lesion."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np

from benchmarks import datasets
from benchmarks.measuring import table
from cornerpoint.arrays import ByteArray
from cornerpoint.descriptor.presets import DEFAULT_PRESET, PRESETS
from cornerpoint.errors import NoLesionError
from cornerpoint.imaging.decoding import decode_photograph
from cornerpoint.imaging.lesion import read_lesion

# Photographs that come with scikit-learn and Matplotlib: a temple, a flower and a portrait.
THINGS = [
    ("sklearn", "datasets/images/china.jpg"),
    ("sklearn", "datasets/images/flower.jpg"),
    ("matplotlib", "mpl-data/sample_data/grace_hopper.jpg"),
]


def pixels_of(path: Path) -> ByteArray:
    return decode_photograph(path.read_bytes())[0]


def bare_skin(samples: Iterable[datasets.Sample]) -> Iterator[ByteArray]:
    """Yield a corner of each frame, a third as wide, if one keeps well clear of the lesion."""
    for sample in samples:
        lesion = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes())
        height, width = (side // 3 for side in lesion.mask.shape)
        near = cv2.dilate(lesion.mask.view(np.uint8), np.ones((width // 4, width // 4)))
        for rows in (np.s_[:height], np.s_[-height:]):
            corners = [(rows, columns) for columns in (np.s_[:width], np.s_[-width:])]
            if clear := [corner for corner in corners if not near[corner].any()]:
                yield lesion.pixels[clear[0]].copy()
                break


def other_things() -> Iterator[ByteArray]:
    """Yield each photograph whole, and nine parts of it of two thirds its size."""
    for package, name in THINGS:
        pixels = pixels_of(Path(str(files(package) / name)))
        height, width = (side // 6 for side in pixels.shape[:2])
        yield pixels
        for top, left in np.ndindex(3, 3):
            yield pixels[top * height :, left * width :][: 4 * height, : 4 * width].copy()


def _refused(pixels: ByteArray) -> bool:
    try:
        PRESETS[DEFAULT_PRESET].find_mask(pixels)
    except NoLesionError:
        return True
    return False


def run() -> str:
    sources = datasets.sources("test") | {"ISIC 2017": datasets.isic2017()}
    masked = [one for samples in sources.values() for one in samples if one.mask]
    sources["Acral"] = [one for one in datasets.acral() if one.use == "test"]
    sets = {"Bare skin": bare_skin(masked), "Other things": other_things()}
    for name, samples in sources.items():
        sets[f"Lesions: {name}"] = (pixels_of(one.image) for one in samples)
    refusals = {name: list(map(_refused, pictures)) for name, pictures in sets.items()}
    rows = [[name, len(one), f"{np.mean(one):.1%}"] for name, one in refusals.items()]
    return table(["Test pictures", "Count", "Refused"], rows)
