"""As many realistic vectors as a benchmark needs, and real lesions to ask with.

Vectors come from a Gaussian copula: each column has the distribution that it has in real lesions,
heavy tails included, and columns are correlated as they are there. No vector is made from any one
lesion, so none is a near-copy, and the queries are lesions that the copula has not seen.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from benchmarks import datasets
from benchmarks.described import described
from cornerpoint.arrays import Float32Array
from cornerpoint.descriptor.features import HISTOGRAM, FeatureSet
from cornerpoint.descriptor.presets import DEFAULT_PRESET, PRESETS
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.index.records import Labels

CACHE = Path(tempfile.gettempdir()) / "cornerpoint-realistic"
CHUNK = 10_000

_DIAGNOSES = ("akiec", "bcc", "bkl", "df", "mel", "nv", "vasc")
_REACH = 5.0
_GRID = 4_096


class Population(NamedTuple):
    features: FeatureSet
    examples: Float32Array
    """Real lesions' stored rows, which the vectors imitate."""
    queries: Float32Array
    """Those of other real lesions."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.examples.tobytes()).hexdigest()[:12]

    def chunks(self, count: int) -> Iterator[Float32Array]:
        """Yield `count` stored rows, always the same ones, a few thousand at a time."""
        path = CACHE / f"{self.fingerprint}-{count}.f32"
        if not path.exists():
            with tempfile.NamedTemporaryFile(dir=CACHE, delete=False) as file:
                for rows in self._drawn(count):
                    file.write(rows.tobytes())
            Path(file.name).replace(path)
        width = self.examples.shape[1]
        with path.open("rb") as file:
            for _ in range(0, count, CHUNK):
                yield np.fromfile(file, np.float32, CHUNK * width).reshape(-1, width)

    def _drawn(self, count: int) -> Iterator[Float32Array]:
        size, width = self.examples.shape
        scores = ndtri(rankdata(self.examples, axis=0) / (size + 1))
        scores = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-9)
        mixing = (np.linalg.qr(scores, mode="r") / np.sqrt(size)).astype(np.float32)
        quantiles = _quantiles(self.examples)
        random = np.random.default_rng(0)
        for start in range(0, count, CHUNK):
            noise = random.standard_normal((min(CHUNK, count - start), len(mixing)), np.float32)
            places = np.clip((noise @ mixing / _REACH + 1) * (_GRID / 2), 0, _GRID - 1)
            rows = quantiles.take(
                places.astype(np.int32) + _GRID * np.arange(width, dtype=np.int32)
            )
            if self.features.colors:
                histograms = rows[:, self.features.columns(HISTOGRAM)]
                histograms += 1e-9 * ~histograms.any(axis=1, keepdims=True)
                histograms /= histograms.sum(axis=1, keepdims=True)
            yield rows


def labels_of(start: int, count: int) -> list[Labels]:
    """Labels like an archive's: one lesion in four has two pictures, and all have metadata."""
    return [
        Labels(
            f"ISIC_{case:07}",
            _DIAGNOSES[case % 7],
            f"IL_{case - (case % 5 == 1):07}",
            f'{{"sex":"{("female", "male")[case // 90 % 2]}","age":{case % 90}}}',
        )
        for case in range(start, start + count)
    ]


def eleven_features() -> Population:
    """The polynomials of the papers' 11 diagrams, with k = 20."""
    names = [diagram.name for diagram in PRESETS["published"].diagrams]
    return _population(Descriptor(diagrams=names), "published")


def default_descriptor() -> Population:
    return _population(Descriptor(), DEFAULT_PRESET)


def _population(descriptor: Descriptor, preset: str) -> Population:
    features = FeatureSet(descriptor.completed())
    path = CACHE / f"{features.id}-{features.layout.width}.npy"
    if not path.exists():
        real = [
            describe(features, diagrams, values if features.preset else {}).row
            for diagrams, values in described("ham10000", preset)
        ]
        CACHE.mkdir(exist_ok=True)
        np.save(path, real)
    rows = np.load(path)
    held_out = np.array([sample.held_out for sample in datasets.ham10000()])
    return Population(features, rows[~held_out], rows[held_out])


def _quantiles(examples: Float32Array) -> Float32Array:
    """Return shape (width, _GRID): each column's values at evenly spaced normal scores.

    Past the examples, a tail goes on as steeply as it does over its last hundredth.
    """
    size = len(examples)
    known, tail = ndtri(np.arange(1, size + 1) / (size + 1)), max(size // 100, 1)
    stretch = (_REACH - known[-1]) / (known[-1] - known[-1 - tail])
    grid = (np.arange(_GRID) + 0.5) * (2 * _REACH / _GRID) - _REACH
    quantiles = []
    for values in np.sort(examples, axis=0).T:
        low = values[0] - stretch * (values[tail] - values[0])
        high = values[-1] + stretch * (values[-1] - values[-1 - tail])
        low = max(low, 0) if values[0] >= 0 else low
        quantiles.append(np.interp(grid, [-_REACH, *known, _REACH], [low, *values, high]))
    return np.array(quantiles, np.float32)
