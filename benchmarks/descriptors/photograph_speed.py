"""From the bytes of a photograph to its descriptor, beside Pillow's time to decode the JPEG."""

import io
import time
from functools import partial

import cv2
import numpy as np
from PIL import Image

from benchmarks import datasets
from benchmarks.measuring import milliseconds, race, table
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe_lesion
from cornerpoint.imaging.lesion import read_lesion

Files = tuple[bytes, bytes | None]


def _twelve_megapixels(sample: datasets.Sample) -> bytes:
    file = io.BytesIO()
    Image.open(sample.image).resize((4000, 3000)).save(file, "JPEG", quality=92)
    return file.getvalue()


def _describe(features: FeatureSet, files: Files) -> None:
    describe_lesion(features, read_lesion(*files), {})


def run() -> str:
    cv2.setNumThreads(1)
    small = datasets.ham10000()[::10]
    large = [_twelve_megapixels(sample) for sample in datasets.isic2017()]
    jobs: dict[str, list[Files]] = {
        "600×450 JPEG and PNG mask": [(s.image.read_bytes(), s.mask.read_bytes()) for s in small],
        "600×450 JPEG, mask found": [(s.image.read_bytes(), None) for s in small],
        "4000×3000 JPEG, mask found": [(image, None) for image in large * 2],
    }
    contestants = {
        "Pillow decodes it": lambda files: Image.open(io.BytesIO(files[0])).load(),
        "Pixels and mask": lambda files: read_lesion(*files),
    }
    for preset in PRESETS:
        features = FeatureSet(Descriptor(preset=preset).completed())
        contestants[f"Descriptor, `{preset}`"] = partial(_describe, features)
    rows = []
    for name, inputs in jobs.items():
        pillow, *ours = map(np.median, race(contestants, inputs, time.thread_time).values())
        cells = [f"{milliseconds(seconds)} ({seconds / pillow:.2g}×)" for seconds in ours]
        rows.append([name, milliseconds(pillow), *cells])
    return table(["Input", *contestants], rows)
