import numpy as np
import pytest
from scipy.optimize import nnls

from cornerpoint.learning.refitting import refit
from cornerpoint.learning.votes import Votes, plain_likeness, target_distances

ASPECTS = ("shape", "shape", "color", "color", "texture", None)
EQUAL = np.full(6, 1 / 6)


def plain(*counts, aspects=ASPECTS):
    return Votes(np.array([plain_likeness(count) for count in counts]), aspects)


def distances(seed, cases=10):
    return np.random.default_rng(seed).uniform(0.2, 1.0, (cases, 6))


def test_targets_rise_as_votes_fall():
    targets = target_distances(np.array([3.0, 2, 1, 0]), np.array([2.0, 3, 2.5]))
    assert targets == pytest.approx([1.9, 2.3, 2.7, 3.1])


def test_no_target_is_negative():
    assert target_distances(np.array([3.0]), np.array([0.0, 5.0])).tolist() == [0.0]


@pytest.mark.parametrize("distance", [0.0, 0.7])
def test_votes_act_when_every_distance_is_equal(distance):
    liked, disliked = target_distances(np.array([3.0, 0.0]), np.full(10, distance))
    assert liked < disliked


def test_lsrf_with_plain_votes_is_the_published_least_squares():
    voted, counts = distances(1), np.array([3, 0, 2, 1, 3, 0, 0, 3, 1, 2])
    totals = voted @ EQUAL
    targets = totals.min() + (4 * (3 - counts) - 1) / 10 * np.ptp(totals)
    expected = nnls(voted, targets)[0]

    weights = refit("lsrf", voted, voted, plain(*counts), EQUAL).weights

    assert weights == pytest.approx(expected / expected.sum(), abs=1e-4)


def test_mlrf_shrinks_the_features_on_which_a_liked_case_is_far():
    voted = np.array([[4.0, 1.0, 0.0], [1.0, 2.0, 2.0]])
    votes = plain(3, 0, aspects=[None] * 3)
    # D_1 = 2/3 and D_L = 4/3, so the liked case's target is 0.6: its first term, 4/3, must shrink.
    expected = np.array([0.6 / 4, 1 / 3, 1 / 3])

    weights = refit("mlrf", voted, voted, votes, np.full(3, 1 / 3)).weights

    assert weights == pytest.approx(expected / expected.sum())


def test_dislikes_have_no_effect_in_mlrf():
    voted = distances(2)
    assert refit("mlrf", voted, voted, plain(*[0] * 10), EQUAL).weights == pytest.approx(EQUAL)


@pytest.mark.parametrize("method", ["lsrf", "mlrf"])
@pytest.mark.parametrize(
    ("voted", "counts"),
    [
        (distances(3), [3] * 10),
        (distances(3), [0] * 10),
        (distances(3, cases=1), [2]),
        (np.ones((2, 6)), [3, 0]),
        (np.zeros((2, 6)), [3, 0]),
        (np.vstack([np.zeros(6), np.ones(6)]), [3, 3]),
        (np.vstack([np.full(6, 1e38), np.full(6, 1e-38)]), [3, 0]),
    ],
    ids=["all 3", "all 0", "one", "identical", "the query's twins", "zero targets", "extremes"],
)
def test_degenerate_votes_give_usable_weights(method, voted, counts):
    result = refit(method, voted, voted, plain(*counts), EQUAL)
    assert (result.weights >= 0).all()
    assert result.weights.sum() == pytest.approx(1)
    assert 0 <= result.after.error <= 1


def test_a_feature_that_the_query_lacks_gains_no_weight():
    present = np.array([1, 1, 1, 0, 0, 1])
    voted = distances(4) * present
    weights = refit("lsrf", voted, voted, plain(*[3, 0] * 5), present / 4).weights
    assert weights[3] == weights[4] == 0


def test_aspects_pick_the_feature_that_agrees_with_them():
    # In each aspect the first feature sees what the clinician sees, and the second the opposite.
    aspects = ("shape", "shape", "color", "color")
    voted = np.array([[0.9, 0.3, 0.3, 0.9], [0.3, 0.9, 0.9, 0.3]])
    nearest = np.array([[0.4] * 4, [0.8] * 4])
    told = Votes(np.array([[0.0, 1, 0], [1, 0, 0]]), aspects)

    taught = refit("lsrf", voted, nearest, told, np.full(4, 0.25)).weights
    summed = refit("lsrf", voted, nearest, plain(1, 1, aspects=aspects), np.full(4, 0.25)).weights

    assert summed == pytest.approx([0.25] * 4, abs=1e-4)
    assert taught[0] > 5 * taught[1]
    assert taught[2] > 5 * taught[3]


def test_aspects_count_as_their_sum_where_features_have_none():
    voted, aspects = distances(5, cases=2), [None] * 6
    told = Votes(np.array([[0.0, 1, 0], [1, 0, 1]]), aspects)
    taught, summed = (
        refit("lsrf", voted, voted, votes, EQUAL) for votes in (told, plain(1, 2, aspects=aspects))
    )
    assert taught.weights.tolist() == summed.weights.tolist()


def test_fit_reports_the_order_of_the_votes_before_and_after():
    voted = np.array([[0.1, 0.9], [0.5, 0.1]])
    result = refit("lsrf", voted, voted, plain(3, 0, aspects=[None] * 2), np.full(2, 0.5))
    assert (result.before.agreement, result.after.agreement) == (0.0, 1.0)
    assert result.after.error < 1e-3 < 0.3 < result.before.error
