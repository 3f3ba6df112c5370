from types import SimpleNamespace

import numpy as np
import pytest

from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.metrics import Bottleneck, RowPairs, metrics_of
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.index.distances import feature_distances
from cornerpoint.topology.bottleneck import bottleneck_distance

FEATURES = FeatureSet(Descriptor(preset="published").completed())


@pytest.mark.parametrize("name", ["emd", "reduced"])
def test_a_transport_is_never_below_its_bound_even_between_single_bins(name):
    histograms = np.vstack([np.eye(64), np.random.default_rng(0).dirichlet([0.1] * 64, 20)])
    rows = np.zeros((len(histograms), FEATURES.layout.width), np.float32)
    rows[:, FEATURES.columns("histogram")] = histograms
    rows, layout = FEATURES.indexed(rows), FEATURES.index_layout
    metric = metrics_of(FEATURES, name).transport
    for query in rows[::7]:
        pairs = RowPairs(query, rows, feature_distances(layout, np.ones(layout.width), query, rows))
        bounds = metric.bounds(pairs)
        exact = metric.exact(pairs, np.arange(len(rows)), bounds)
        assert (bounds <= exact).all()
        assert bounds.sum() > exact.sum() / 2


def test_the_bottleneck_metric_measures_the_chosen_cases_in_the_wanted_features():
    random, features = np.random.default_rng(0), FeatureSet(Descriptor(diagrams=["a", "b", "c"]))
    query, *cases = [{name: np.sort(random.random((40, 2))) for name in "abc"} for _ in range(6)]
    metric = Bottleneck.of(features).only(np.array([True, False, True]))
    prepared, chosen = list(map(metric.prepare, cases)), np.array([4, 1])
    candidates = SimpleNamespace(
        sketches=lambda: np.array([case.sketches for case in prepared]),
        points=lambda chosen: enumerate(prepared[at].points for at in chosen),
    )
    pairs = metric.prepare(query), candidates
    bounds = metric.bounds(pairs)[chosen]
    expected = [[bottleneck_distance(query[n], cases[at][n]) for n in "ac"] for at in chosen]
    assert metric.exact(pairs, chosen, bounds).tolist() == expected
    assert (bounds <= expected).all()
