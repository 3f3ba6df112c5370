"""The four color metrics on HAM10000, and where the quadratic form differs from `emd`."""

import itertools

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from benchmarks import datasets
from benchmarks.fixtures.described import described
from benchmarks.measuring import table
from benchmarks.retrieval.neighbors import nearest_lesions
from cornerpoint.arrays import BoolArray, FloatArray, IntArray
from cornerpoint.descriptor.calibration import calibrate, typical
from cornerpoint.descriptor.distance import Distance
from cornerpoint.descriptor.features import HISTOGRAM, FeatureSet
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.learning.cohort import Cohort, Draw
from cornerpoint.learning.metrics import score

METRICS = ("l1", "quadratic", "reduced", "emd")
BANDS = (0, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8)


def run() -> str:
    held_out = np.array([sample.held_out for sample in datasets.ham10000()])
    return compare(np.flatnonzero(held_out), np.flatnonzero(~held_out))


def compare(queries: IntArray, gallery: IntArray) -> str:
    samples = datasets.ham10000()
    cohort = Cohort.of([s.diagnosis for s in samples], [s.lesion_id for s in samples])
    features = FeatureSet(Descriptor(preset="published").completed())
    stored = np.array([describe(features, *one).row for one in described("ham10000", "published")])
    rows, calibration = features.indexed(stored), calibrate(features, stored[gallery])
    histogram, gallery_rows = features.positions[HISTOGRAM], rows[gallery]

    colors, together = {}, {}
    for metric in METRICS:
        scales = calibration.scales[: len(features)].copy()
        measure = Distance(
            features, np.ones(len(features)), scales, calibration.units, "sum", metric
        )
        distances = np.array([measure.per_feature(rows[query], gallery_rows) for query in queries])
        colors[metric] = distances[..., histogram].copy()
        scales[histogram] = typical(colors[metric].reshape(-1, 1))[0]
        together[metric] = (distances / scales).sum(axis=-1)

    def nearest(totals: FloatArray) -> IntArray:
        return gallery[nearest_lesions(totals, cohort.lesions[queries], cohort.lesions[gallery])]

    def scored(totals: FloatArray) -> str:
        found = score(cohort, nearest(totals), Draw(queries, np.ones(len(queries))), resamples=0)
        figures = found.precision, found.balanced_precision, found.diagnoses["mel"].auc
        return " / ".join(f"{figure.value:.3f}" for figure in figures)

    exact = nearest(colors["emd"])
    lines = [
        (
            f"`{metric}`",
            scored(colors[metric]),
            scored(together[metric]),
            f"{(nearest(colors[metric])[:, None] == exact[..., None]).any(axis=-1).mean():.1%}",
        )
        for metric in METRICS
    ]
    header = ("Metric", "Histogram alone", "Among the papers' 19", "Finds of `emd`'s ten nearest")
    alike = cohort.diagnoses[queries, None] == cohort.diagnoses[gallery]
    return (
        f"{len(queries):,} queries against {len(gallery):,} pictures of other lesions. Scores are "
        f"precision@10 / balanced precision@10 / melanoma AUC.\n\n{table(header, lines)}\n\n"
        + _by_closeness(colors["quadratic"], colors["emd"], alike)
    )


def _by_closeness(quadratic: FloatArray, emd: FloatArray, alike: BoolArray) -> str:
    """Compare the two metrics within bands of `quadratic` distance.

    Each band ends at twice its start, so that correlations are comparable between bands.
    """
    lines = []
    for low, high in itertools.pairwise(BANDS):
        band = (low < quadratic) & (quadratic <= high)
        near, moved = quadratic[band], emd[band]
        lines.append(
            (
                f"{low}–{high}",
                f"{band.sum():,}",
                " / ".join(f"{ratio:.2f}" for ratio in np.percentile(moved / near, [50, 95])),
                f"{spearmanr(near, moved).statistic:.2f}",
                " / ".join(f"{roc_auc_score(alike[band], -d):.3f}" for d in (near, moved)),
            )
        )
    header = (
        "Centroids apart",
        "Pairs",
        "`emd` ÷ `quadratic`, median / 95th percentile",
        "Their rank correlation",
        "AUC for equal diagnosis, `quadratic` / `emd`",
    )
    return table(header, lines)
