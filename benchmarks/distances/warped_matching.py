"""Whether matching the warped points retrieves better than the bottleneck distance."""

import numpy as np

from benchmarks import datasets
from benchmarks.distances.diagram_distances import bottleneck_matrix, warped_matrix
from benchmarks.fixtures.described import described
from benchmarks.measuring import table
from benchmarks.retrieval.neighbors import nearest_lesions
from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.descriptor.calibration import typical
from cornerpoint.learning.cohort import Cohort, Draw
from cornerpoint.learning.metrics import Estimate, score
from cornerpoint.topology.diagrams import finite_points

CASES = 420
DISTANCES = {
    "bottleneck": bottleneck_matrix,
    "warped by R": lambda queries, cases: warped_matrix(queries, cases, "R"),
    "warped by T": lambda queries, cases: warped_matrix(queries, cases, "T"),
}


def run() -> str:
    lines = []
    for dataset, title, melanoma in (("ph2", "PH²", "melanoma"), ("ham10000", "HAM10000", "mel")):
        samples = getattr(datasets, dataset)()
        cohort = Cohort.of([s.diagnosis for s in samples], [s.lesion_id for s in samples])
        cases = cohort.draw(CASES).cases
        measured = described(dataset, "published")
        diagrams = [
            [finite_points(measured[case].diagrams[name]) for case in cases]
            for name in measured[0].diagrams
        ]
        for name, matrix in DISTANCES.items():
            distances = np.stack([matrix(points, points) for points in diagrams], axis=-1)
            scaled = distances / typical(distances.reshape(-1, len(diagrams)))
            alone = [_scores(cohort, cases, one, melanoma, 0) for one in np.moveaxis(scaled, -1, 0)]
            means = np.mean([[figure.value for figure in figures] for figures in alone], axis=0)
            together = _scores(cohort, cases, scaled.sum(axis=-1), melanoma, 1_000)
            lines.append(
                (
                    f"{title}, {len(cases)} pictures",
                    name,
                    " / ".join(f"{mean:.3f}" for mean in means),
                    *(f"{f.value:.3f} ({f.low:.3f}–{f.high:.3f})" for f in together),
                )
            )
    header = "Data", "Distance", "One diagram: balanced / AUC", "All 11: balanced", "All 11: AUC"
    return table(header, lines)


def _scores(
    cohort: Cohort, cases: IntArray, totals: FloatArray, melanoma: str, resamples: int
) -> tuple[Estimate, Estimate]:
    neighbors = cases[nearest_lesions(totals, cohort.lesions[cases], cohort.lesions[cases])]
    found = score(cohort, neighbors, Draw(cases, np.ones(len(cases))), resamples=resamples)
    return found.balanced_precision, found.diagnoses[melanoma].auc
