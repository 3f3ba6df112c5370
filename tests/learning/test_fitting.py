import numpy as np
import pytest

from cornerpoint.index.layout import Layout, Metric
from cornerpoint.learning.cohort import Cohort
from cornerpoint.learning.fitting import fit
from cornerpoint.learning.nca import Neighborhoods, loss_of


def fitted(rows, diagnoses, lesion_ids=None, start=None, sample=None):
    count, width = rows.shape
    cohort = Cohort.of(list(map(str, diagnoses)), lesion_ids or [None] * count)
    layout, ones = Layout((1,) * width, (Metric.L1,) * width), np.ones(width)
    gallery = cohort.draw(sample or count)
    start = ones if start is None else start
    return fit(layout, ones, ones, start, rows[gallery.cases].astype(np.float32), cohort, gallery)


def noise(count, width):
    return np.random.default_rng(0).normal(size=(count, width))


def test_the_gradient_is_that_of_the_loss():
    random = np.random.default_rng(0)
    near = Neighborhoods(
        random.integers(0, 3, 50),
        random.random((50, 20)) < 0.3,
        random.integers(0, 4, (50, 20)).astype(float),
        random.random((50, 20, 4), np.float32),
    )
    loss, factors = loss_of(near, np.array([0.1, 0.2, 0.3, 0.4])), np.array([3.0, 1, 2, 5])
    slopes = [(loss(factors + h)[0] - loss(factors - h)[0]) / 0.02 for h in 0.01 * np.eye(4)]
    np.testing.assert_allclose(loss(factors)[1], slopes, atol=1e-4)


@pytest.mark.parametrize("head_start", [1, 0])
def test_one_telling_feature_among_many_takes_most_of_the_weight(head_start):
    rows, diagnoses = noise(400, 60), np.arange(400) % 2
    rows[:, 0] += 3 * diagnoses
    weights = fitted(rows, diagnoses, start=np.append(head_start, np.ones(59))).weights
    assert weights[0] > 0.5
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("sample", [None, 300])
def test_the_feature_of_a_rare_diagnosis_counts_like_that_of_a_common_one(sample):
    rows, diagnoses = noise(1_000, 4), np.repeat([0, 1, 2], [500, 460, 40])
    rows[diagnoses == 1, 0] += 2.5
    rows[diagnoses == 2, 1] += 2.5
    common, rare, *useless = fitted(rows, diagnoses, sample=sample).weights
    assert rare > 0.7 * common
    assert min(rare, common) > 2 * max(useless)


def test_a_folds_weights_know_nothing_of_its_lesions():
    rows, diagnoses = noise(100, 3), np.arange(100) // 2 % 2
    rows[:, 0] += diagnoses
    lesion_ids = [str(case // 2) for case in range(100)]
    plain = fitted(rows, diagnoses, lesion_ids)
    rows[plain.folds == 0, 1] = 9 * diagnoses[plain.folds == 0]
    baited = fitted(rows, diagnoses, lesion_ids)
    np.testing.assert_allclose(baited.fold_weights[0], plain.fold_weights[0], atol=1e-3)
    assert abs(baited.weights - plain.weights).max() > 0.03


def test_a_feature_that_only_recognizes_the_same_lesion_earns_nothing():
    lesions = np.arange(300) // 3
    rows = np.column_stack([noise(300, 1)[:, 0] + 2 * (lesions % 2), 9 * noise(100, 1)[lesions]])
    assert fitted(rows, lesions % 2, list(map(str, lesions))).weights[1] < 0.1


def test_one_wild_vector_does_not_silence_its_feature():
    rows, diagnoses = noise(200, 3), np.arange(200) % 2
    rows[:, 0] += 3 * diagnoses
    rows[7, 0] = 3e38
    assert fitted(rows, diagnoses).weights[0] > 0.7


def test_identical_cases_keep_the_starting_weights():
    weights = fitted(np.zeros((40, 2)), np.arange(40) % 2, start=np.array([1.0, 3.0])).weights
    np.testing.assert_allclose(weights, [0.25, 0.75], atol=1e-3)
