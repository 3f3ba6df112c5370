import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from cornerpoint.learning.reliability import reliability, thresholds

RANDOM = np.random.default_rng(0)
SHARES, WEIGHTS = RANDOM.random(300), RANDOM.integers(1, 4, 300).astype(float)
POSITIVE = RANDOM.random(300) < SHARES**2


def test_thresholds_agree_with_scikit_learn():
    counts = (SHARES * 5).astype(int)
    *rows, last = thresholds(counts, POSITIVE, WEIGHTS, 5)
    for row in rows:
        expected = [
            measure(POSITIVE, counts >= row.neighbors, sample_weight=WEIGHTS, pos_label=side)
            for measure in (recall_score, precision_score)
            for side in (True, False)
        ]
        assert [row.sensitivity, row.specificity, row.ppv, row.npv] == pytest.approx(expected)
    assert (last.neighbors, last.sensitivity, last.ppv) == (5, 0, None)


def test_reliability_agrees_with_a_plain_loop():
    scored, gap = reliability(SHARES, POSITIVE, WEIGHTS[:, None]), 0
    for tenth in range(10):
        inside = (tenth <= SHARES * 10) & (tenth + 1 > SHARES * 10)
        assert scored.bins[tenth].queries == inside.sum()
        gap += abs(WEIGHTS[inside] @ (SHARES - POSITIVE)[inside])
    assert scored.calibration_error == pytest.approx(gap / WEIGHTS.sum())
    assert scored.auc.value == pytest.approx(roc_auc_score(POSITIVE, SHARES, sample_weight=WEIGHTS))
