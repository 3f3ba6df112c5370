import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score, roc_curve

from benchmarks.retrieval.neighbors import nearest_lesions
from cornerpoint.learning.cohort import Cohort
from cornerpoint.learning.metrics import balanced_gain, score


def noisy_classes(count, signal=1.0, seed=0):
    random = np.random.default_rng(seed)
    truth = random.choice(3, count, p=[0.7, 0.2, 0.1])
    cohort = Cohort.of(["abc"[code] for code in truth], [None] * count)
    places = signal * truth + random.normal(size=count)
    return cohort, nearest_lesions(abs(places[:, None] - places), cohort.lesions, cohort.lesions)


def test_scores_agree_with_scikit_learn():
    cohort, neighbors = noisy_classes(400)
    scores, truth, found = score(cohort, neighbors), cohort.diagnoses, cohort.diagnoses[neighbors]
    asked = np.repeat(truth, 10)
    assert scores.precision.value == pytest.approx(np.mean(asked == found.ravel()))
    balanced = balanced_accuracy_score(asked, found.ravel())
    assert scores.balanced_precision.value == pytest.approx(balanced)
    for code, own in enumerate(scores.diagnoses.values()):
        positive, votes = truth == code, (found == code).sum(axis=1)
        assert own.auc.value == pytest.approx(roc_auc_score(positive, votes))
        assert own.accuracy.value == pytest.approx(np.mean((votes >= 3) == positive))
        assert own.sensitivity.value == pytest.approx(recall_score(positive, votes >= 3))
        assert own.specificity.value == pytest.approx(recall_score(~positive, votes < 3))
        curve = np.transpose(roc_curve(positive, votes, drop_intermediate=False)[:2])
        np.testing.assert_allclose(own.roc, curve, atol=1e-12)


def test_random_neighbors_score_at_chance():
    scores = score(*noisy_classes(1_500, signal=0))
    assert scores.precision.value == pytest.approx(scores.chance, abs=0.015)
    assert scores.balanced_precision.value == pytest.approx(scores.balanced_chance, abs=0.015)


def test_chance_counts_other_lesions_of_the_gallery_not_pictures():
    cohort = Cohort.of(list("aaaabb"), ["x", "x", "x", None, None, None])
    neighbors = np.zeros((6, 1), np.int64)
    assert score(cohort, neighbors).diagnoses["a"].chance == pytest.approx(1 / 3)
    filtered = score(cohort, neighbors, gallery=np.arange(6) < 5).diagnoses
    assert filtered["a"].chance == pytest.approx(1 / 2)
    assert filtered["b"].chance == pytest.approx((0 + 1 / 3) / 2)


def test_missing_neighbors_are_not_misses_and_a_tied_vote_goes_to_the_nearest():
    cohort = Cohort.of(list("aabb"), [None] * 4)
    scores = score(cohort, np.array([[1, -1], [2, 0], [3, 0], [2, -1]]))
    assert scores.precision.value == 0.75
    assert scores.confusion == {"a": {"a": 1, "b": 1}, "b": {"a": 0, "b": 2}}


def test_the_interval_is_the_textbook_one_for_a_mean():
    cohort, neighbors = noisy_classes(1_000)
    hits = (cohort.diagnoses[neighbors] == 1).mean(axis=1)[cohort.diagnoses == 1]
    precision = score(cohort, neighbors).diagnoses["b"].precision
    width = 2 * 1.96 * hits.std() / np.sqrt(len(hits))
    assert precision.high - precision.low == pytest.approx(width, rel=0.1)


def test_more_pictures_of_the_same_lesions_do_not_narrow_the_interval():
    cohort, neighbors = noisy_classes(200)
    copies = cohort.take(np.tile(np.arange(len(cohort)), 4))
    once, often = score(cohort, neighbors), score(copies, np.tile(neighbors, (4, 1)))
    assert vars(often.balanced_precision) == pytest.approx(vars(once.balanced_precision))


def test_a_sample_of_queries_estimates_the_plain_precision_of_all():
    cohort, neighbors = noisy_classes(1_500)
    queries = cohort.draw(450)
    sampled, whole = score(cohort, neighbors[queries.cases], queries), score(cohort, neighbors)
    assert sampled.precision.value == pytest.approx(whole.precision.value, abs=0.03)
    assert sampled.chance == pytest.approx(whole.chance)


def test_a_diagnosis_that_only_one_picture_of_a_lesion_has_gives_finite_scores():
    cohort = Cohort.of(list("aaaab"), ["w", "x", "y", "z", "z"])
    scores = score(cohort, np.array([[1], [2], [0], [0], [0]]))
    for own in scores.diagnoses.values():
        assert vars(own.auc) == {"value": 0.5, "low": 0.5, "high": 0.5}


def test_a_gain_is_judged_on_the_same_resamples_before_and_after():
    (cohort, poor), (_, good) = noisy_classes(300, signal=0), noisy_classes(300, signal=2)
    everyone = cohort.draw(300)
    before, after = (score(cohort, found).balanced_precision.value for found in (poor, good))
    gain, error = balanced_gain(cohort, poor, good, everyone)
    assert gain == pytest.approx(after - before)
    assert 0 < error < gain / 5
    assert balanced_gain(cohort, good, good, everyone) == (0, 0)


def test_chance_leaves_out_the_whole_patient():
    cohort = Cohort.of(list("aaabb"), [None] * 5, ["p", "p", None, "p", None])
    scores = score(cohort, np.zeros((5, 1), np.int64))
    assert scores.diagnoses["a"].chance == pytest.approx((1 / 2 + 1 / 2 + 2 / 4) / 3)
    assert scores.diagnoses["b"].chance == pytest.approx((1 / 2 + 1 / 4) / 2)
