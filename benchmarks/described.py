"""The public lesions' measurements, kept on disk for as long as the code that makes them stands."""

import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import Literal

import numpy as np

import cornerpoint
from benchmarks import datasets
from cornerpoint.descriptor.definitions import Measurements
from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.imaging.lesion import read_lesion

CACHE = Path(tempfile.gettempdir()) / "cornerpoint-described"
_SHARED = ("imaging/*.*", "topology/persistence.py", "descriptor/published.py")
SOURCES = {
    "published": _SHARED,
    "dermoscopy": (
        *_SHARED,
        "imaging/appearance/*.py",
        "topology/summary.py",
        "descriptor/dermoscopy.py",
        "descriptor/*projection.*",
    ),
}


def described(
    dataset: Literal["ph2", "ham10000"],
    preset: str,
    masks: Literal["published", "found"] = "published",
) -> list[Measurements]:
    """Return each sample's measurements, in the order of `datasets`."""
    samples = getattr(datasets, dataset)()
    path = CACHE / f"{dataset}-{preset}-{masks}-{_fingerprint(preset, samples)}.npz"
    if not path.exists():
        _save(path, [_measure(sample, preset, masks == "published") for sample in samples])
    return _load(path)


def _measure(sample: datasets.Sample, preset: str, masked: bool) -> Measurements:
    lesion = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes() if masked else None)
    return PRESETS[preset].measure(lesion.pixels, lesion.mask)


def _fingerprint(preset: str, samples: list[datasets.Sample]) -> str:
    package = Path(cornerpoint.__file__).parent
    digest = hashlib.sha256(json.dumps([sample.id for sample in samples]).encode())
    for pattern in SOURCES[preset]:
        for source in sorted(package.glob(pattern)):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _save(path: Path, measured: list[Measurements]) -> None:
    arrays = {}
    for name in measured[0].diagrams:
        diagrams = [one.diagrams[name] for one in measured]
        arrays[f"points/{name}"] = np.concatenate(diagrams)
        arrays[f"ends/{name}"] = np.cumsum([len(diagram) for diagram in diagrams])
    for name in measured[0].values:
        arrays[f"values/{name}"] = np.array([one.values[name] for one in measured])
    CACHE.mkdir(exist_ok=True)
    for stale in CACHE.glob(f"{path.stem.rpartition('-')[0]}-*.npz"):
        stale.unlink(missing_ok=True)
    unfinished = path.with_suffix(f".{os.getpid()}")
    with unfinished.open("wb") as file:
        np.savez(file, **arrays)
    unfinished.replace(path)


def _load(path: Path) -> list[Measurements]:
    diagrams, values = {}, {}
    with np.load(path) as arrays:
        for key in arrays:
            kind, name = key.split("/")
            if kind == "points":
                diagrams[name] = np.split(arrays[key], arrays[f"ends/{name}"][:-1])
            elif kind == "values":
                values[name] = arrays[key]
    return [
        Measurements(
            {name: points[case] for name, points in diagrams.items()},
            {name: rows[case] for name, rows in values.items()},
        )
        for case in range(len(values["histogram"]))
    ]
