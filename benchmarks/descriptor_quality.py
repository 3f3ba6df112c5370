"""How well each preset retrieves lesions that none of its tuning has seen."""

from collections.abc import Sequence

import numpy as np

from benchmarks import datasets
from benchmarks.described import described
from benchmarks.measuring import table
from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.descriptor.calibration import SAMPLE_CASES, calibrate
from cornerpoint.descriptor.definitions import Measurements
from cornerpoint.descriptor.features import HISTOGRAM, FeatureSet
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.index.layout import Layout, Weighting
from cornerpoint.learning.cohort import Cohort
from cornerpoint.learning.fitting import fit
from cornerpoint.learning.metrics import score
from cornerpoint.learning.neighbors import leave_one_out

MELANOMA = {"ham10000": "mel", "ph2": "melanoma"}


class Collection:
    """Described lesions, with the scales that the service would give them."""

    def __init__(
        self, preset: str, samples: Sequence[datasets.Sample], measured: Sequence[Measurements]
    ) -> None:
        self.features = features = FeatureSet(Descriptor(preset=preset).completed())
        self.cohort = Cohort.of([s.diagnosis for s in samples], [s.lesion_id for s in samples])
        rows = np.array([describe(features, *one).row for one in measured])
        calibration = calibrate(features, np.random.default_rng(0).permutation(rows)[:SAMPLE_CASES])
        whole, kept = features.index_layout, list(range(len(features)))
        if features.color_metric == "quadratic":
            # The index's last feature, the color centroid, takes the histogram's place.
            kept[features.positions[HISTOGRAM]] = len(features)
        columns = np.concatenate([np.arange(whole.width)[whole.columns(f)] for f in kept])
        sizes, metrics = (tuple(each[f] for f in kept) for each in (whole.sizes, whole.metrics))
        self.layout = Layout(sizes, metrics)
        self.rows = features.indexed(rows).take(columns, axis=1)
        self.units, self.scales = calibration.units[columns], calibration.scales[kept]

    def neighbors(self, weights: FloatArray, queries: IntArray | None = None) -> IntArray:
        weighting = Weighting(weights / self.scales, self.units)
        return leave_one_out(self.layout, weighting, self.rows, self.cohort.lesions, queries)

    def neighbors_after_fit(self) -> IntArray:
        """Search for each lesion with weights that were fitted without it."""
        start = self.features.default_weights()
        fitted = fit(self.layout, self.units, self.scales, start, self.rows, self.cohort)
        neighbors = self.neighbors(start)
        for fold, weights in enumerate(fitted.fold_weights):
            queries = np.flatnonzero(fitted.folds == fold)
            neighbors[queries] = self.neighbors(weights, queries)
        return neighbors


def _collection(dataset: str, preset: str) -> Collection:
    pairs = zip(getattr(datasets, dataset)(), described(dataset, preset), strict=True)
    unseen = [pair for pair in pairs if dataset == "ph2" or pair[0].held_out]
    return Collection(preset, *zip(*unseen, strict=True))


def _table(dataset: str, title: str) -> str:
    published, default = _collection(dataset, "published"), _collection(dataset, "dermoscopy")
    weights = default.features.default_weights()
    unlearned = weights * (np.array(default.features.names) != "learned_pattern")
    searches = {
        "`published`, equal weights": published.neighbors(published.features.default_weights()),
        "`dermoscopy`, equal weights": default.neighbors(np.ones_like(weights)),
        "`dermoscopy` without `learned_pattern`": default.neighbors(unlearned),
        "**`dermoscopy`**": default.neighbors(weights),
        "`dermoscopy` after `fit`, cross-validated": default.neighbors_after_fit(),
    }
    rows = []
    for name, neighbors in searches.items():
        scores = score(default.cohort, neighbors)
        auc = scores.diagnoses[MELANOMA[dataset]].auc
        estimates = scores.precision, scores.balanced_precision, auc
        rows.append([name, *(f"{e.value:.3f} ({e.low:.2f}–{e.high:.2f})" for e in estimates)])
    chance = ["Chance", f"{scores.chance:.3f}", f"{scores.balanced_chance:.3f}", "0.500"]
    header = [
        f"{title}, {len(default.cohort)} pictures",
        "Precision@10",
        "Balanced",
        "Melanoma AUC",
    ]
    return table(header, [chance, *rows])


def run() -> str:
    return f"{_table('ham10000', 'HAM10000, held out')}\n\n{_table('ph2', 'PH²')}"
