"""Whether a changed photograph finds itself, and another photograph of its lesion."""

import io
from collections import Counter
from collections.abc import Callable
from operator import methodcaller

import numpy as np
from PIL import Image

from benchmarks import datasets
from benchmarks.measuring import table
from benchmarks.retrieval.gallery import Gallery, rows_of
from cornerpoint.descriptor.presets import DEFAULT_PRESET
from cornerpoint.descriptor.vectors import describe_lesion
from cornerpoint.errors import NoLesionError

REQUERIES = 200
CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "turned by 90°": lambda picture: picture.transpose(Image.Transpose.ROTATE_90),
    "mirrored": lambda picture: picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    **{
        f"at {width}×{width * 3 // 4}": methodcaller("resize", (width, width * 3 // 4))
        for width in (1200, 300, 200)
    },
}


def _nearest(gallery: Gallery, picture: Image.Image) -> int | None:
    file, features = io.BytesIO(), gallery.features
    picture.save(file, "JPEG", quality=90)
    try:
        lesion = features.preset.read_lesion(file.getvalue(), None)
    except NoLesionError:
        return None
    return int(gallery.terms(describe_lesion(features, lesion, {}).row[None]).sum(axis=2).argmin())


def run() -> str:
    samples, rows = datasets.sources("test")["HAM10000"], []
    gallery = Gallery(DEFAULT_PRESET, samples)
    again = np.linspace(0, len(samples) - 1, REQUERIES, dtype=int)
    for name, change in CHANGES.items():
        firsts = [_nearest(gallery, change(Image.open(samples[q].image))) == q for q in again]
        rows.append([f"Itself first, {name}", len(again), f"{np.mean(firsts):.1%}"])

    lesions = np.array([sample.lesion_id for sample in samples])
    paired = np.flatnonzero([count > 1 for count in map(Counter(lesions).get, lesions)])
    totals = gallery.terms(rows_of(DEFAULT_PRESET, samples)[paired]).sum(axis=2)
    others = totals.argsort(axis=1)[:, 1:11]
    met = (lesions[others] == lesions[paired, None]).any(axis=1).mean()
    rows.append(
        ["Another photograph of its lesion among the ten nearest", len(paired), f"{met:.1%}"]
    )
    return table(["", "Queries", "Share"], rows)
