"""What found masks cost in retrieval, and whether a photograph finds itself and its lesion."""

import io
from collections import Counter
from collections.abc import Callable

import numpy as np
from PIL import Image

from benchmarks import datasets
from benchmarks.measuring import table
from benchmarks.retrieval.neighbors import nearest_lesions
from cornerpoint.arrays import FloatArray
from cornerpoint.descriptor.calibration import SAMPLE_CASES, calibrate
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.presets import DEFAULT_PRESET
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe_lesion
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.index.distances import feature_distances
from cornerpoint.index.layout import Weighting
from cornerpoint.learning.cohort import Cohort

REQUERIES = 300
FEATURES = FeatureSet(Descriptor(preset=DEFAULT_PRESET).completed())
RESHAPINGS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "turned by 90°": lambda picture: picture.transpose(Image.Transpose.ROTATE_90),
    "mirrored": lambda picture: picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "at half the size": lambda picture: picture.resize((picture.width // 2, picture.height // 2)),
    "at three times the size": lambda picture: picture.resize(
        (picture.width * 3, picture.height * 3)
    ),
    "at the same size": lambda picture: picture,
}


class Gallery:
    """Every photograph, described with its published mask or with a found one."""

    def __init__(self, samples: list[datasets.Sample], masked: bool) -> None:
        self.masked = masked
        rows = [
            self._row(sample.image.read_bytes(), sample.mask.read_bytes()) for sample in samples
        ]
        self.rows = np.array(rows)
        calibration = calibrate(
            FEATURES, np.random.default_rng(0).permutation(self.rows)[:SAMPLE_CASES]
        )
        weights = FEATURES.default_weights()
        self.weighting = Weighting(
            weights / calibration.scales[: len(weights)], calibration.units[: FEATURES.layout.width]
        )

    def distances(self, row: np.ndarray) -> FloatArray:
        units = self.weighting.units
        return self.weighting.total(feature_distances(FEATURES.layout, units, row, self.rows))

    def nearest(self, image: bytes, mask: bytes) -> int:
        return int(self.distances(self._row(image, mask)).argmin())

    def _row(self, image: bytes, mask: bytes) -> np.ndarray:
        return describe_lesion(FEATURES, read_lesion(image, mask if self.masked else None), {}).row


def _saved(picture: Image.Image, kind: str) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, quality=90)
    return file.getvalue()


def _precisions(gallery: Gallery, cohort: Cohort, queries: list[int]) -> FloatArray:
    totals = np.array([gallery.distances(gallery.rows[query]) for query in queries])
    nearest = nearest_lesions(totals, cohort.lesions[queries], cohort.lesions)
    return np.mean(cohort.diagnoses[nearest] == cohort.diagnoses[queries, None], axis=1)


def _meets_its_lesion(gallery: Gallery, cohort: Cohort, query: int) -> bool:
    others = [case for case in np.argsort(gallery.distances(gallery.rows[query])) if case != query]
    return cohort.lesions[query] in cohort.lesions[others[:10]]


def run() -> str:
    samples = datasets.ham10000()
    cohort = Cohort.of([one.diagnosis for one in samples], [one.lesion_id for one in samples])
    queries = [place for place, sample in enumerate(samples) if sample.held_out]
    galleries = [Gallery(samples, masked=True), Gallery(samples, masked=False)]

    published, found = (_precisions(gallery, cohort, queries) for gallery in galleries)
    error = (found - published).std(ddof=1) / np.sqrt(len(queries))
    change = f"{found.mean():.3f} ({(found - published).mean():+.3f} ± {error:.3f})"
    rows = [["Precision@10", len(queries), f"{published.mean():.3f}", change]]

    again = queries[:: len(queries) // REQUERIES][:REQUERIES]
    for name, reshape in RESHAPINGS.items():
        firsts = []
        for query in again:
            image = _saved(reshape(Image.open(samples[query].image)), "JPEG")
            mask = _saved(reshape(Image.open(samples[query].mask)), "BMP")
            firsts.append([gallery.nearest(image, mask) == query for gallery in galleries])
        shares = [f"{share:.1%}" for share in np.mean(firsts, axis=0)]
        rows.append([f"Itself first, {name}", len(again), *shares])

    pictures = Counter(cohort.lesions)
    paired = [query for query in queries if pictures[cohort.lesions[query]] > 1]
    met = [
        np.mean([_meets_its_lesion(one, cohort, query) for query in paired]) for one in galleries
    ]
    name = "Another photograph of its lesion among the ten nearest"
    rows.append([name, len(paired), *(f"{share:.1%}" for share in met)])
    return table(["", "Queries", "Published masks", "Found masks"], rows)
