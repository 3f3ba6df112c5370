"""Scales and deviations, which make a collection's features comparable."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson

from cornerpoint.arrays import Float32Array, FloatArray, IntArray
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.index.distances import paired_distances

SAMPLE_CASES = 1024
_PAIRS = 4096
_CAP_IN_MEDIANS = 5.0
_DEVIATION_CAP_IN_MEDIANS = 12.0


@dataclass(frozen=True)
class Calibration:
    scales: FloatArray
    """The typical distance of each feature of the index's layout."""
    units: FloatArray
    """For each of its columns, 1 ÷ deviation where it is standardized, and else 1."""

    def dumps(self) -> str:
        return orjson.dumps({"scales": self.scales.tolist(), "units": self.units.tolist()}).decode()

    @classmethod
    def loads(cls, text: str) -> Self:
        stored = orjson.loads(text)
        return cls(np.array(stored["scales"], np.float64), np.array(stored["units"], np.float64))


def calibrate(features: FeatureSet, sample: Float32Array) -> Calibration:
    """Measure a `sample` of stored rows, shape (n, width). Fewer than two rows give all ones."""
    layout, rows = features.index_layout, features.indexed(sample)
    units = np.ones(layout.width)
    if len(rows) < 2:
        return Calibration(np.ones(len(layout.sizes)), units)
    for feature in features:
        if feature.standardized:
            columns = features.columns(feature.name)
            units[columns] = 1 / _deviations(rows[:, columns].astype(np.float64))
    # A few pairs at a time, whose copies stay in the processor's cache.
    parts = np.array_split(np.array(sample_pairs(len(rows), _PAIRS)), 64, axis=1)
    distances = [paired_distances(layout, units, rows[left], rows[right]) for left, right in parts]
    return Calibration(typical(np.concatenate(distances)), units)


def sample_pairs(count: int, most: int) -> tuple[IntArray, IntArray]:
    """Return all pairs of `count` shuffled items, or at most `most` that use each equally often."""
    if count * (count - 1) // 2 <= most:
        left, right = np.triu_indices(count, 1)
        return left, right
    steps = np.arange(most // count * count or most)
    return steps % count, (steps + steps // count + 1) % count


def typical(distances: FloatArray) -> FloatArray:
    """Return the mean of each column, shape (n, f), with outliers capped; 1 for one of zeros."""
    if len(distances) == 0:
        return np.ones(distances.shape[1])
    means = np.minimum(distances, _CAP_IN_MEDIANS * _positive_medians(distances)).mean(axis=0)
    return np.where(means > 0, means, 1.0)


def _deviations(values: FloatArray) -> FloatArray:
    ordered = np.sort(values, axis=0)  # Faster than the partition behind np.median.
    centered = values - (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
    cap = _DEVIATION_CAP_IN_MEDIANS * _positive_medians(np.abs(centered))
    deviations = np.clip(centered, -cap, cap).std(axis=0)
    return np.where(deviations > 0, deviations, 1.0)


def _positive_medians(values: FloatArray) -> FloatArray:
    """Zeros are left out, or a feature that most cases share would be capped to nothing."""
    count, width = values.shape
    middles = (count - 1 + (values <= 0).sum(axis=0)) // 2
    medians: FloatArray = np.sort(values, axis=0)[middles, np.arange(width)]
    return medians
