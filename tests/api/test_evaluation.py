import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cornerpoint.errors import InvalidError, NotFoundError, TooLargeError
from tests.planted import FEATURES, plant


def searched(client, name, cases, **options):
    """Return each case's family, and those of its neighbors by the search route."""
    results = client.search_many(name, [{"case_id": case["id"], **options} for case in cases])
    found = [[neighbor["family"] for neighbor in result["neighbors"]] for result in results]
    return np.array([client.case(name, case["id"])["family"] for case in cases]), np.array(found)


def assert_scores_of(evaluation, truth, found):
    hits = (found == truth[:, None]).mean(axis=1)
    balanced = np.mean([hits[truth == name].mean() for name in set(truth)])
    assert evaluation["precision"]["value"] == pytest.approx(hits.mean())
    assert evaluation["balanced_precision"]["value"] == pytest.approx(balanced)
    assert set(evaluation["diagnoses"]) == set(truth)
    for name, own in evaluation["diagnoses"].items():
        auc = roc_auc_score(truth == name, (found == name).sum(axis=1))
        assert own["auc"]["value"] == pytest.approx(auc)


@pytest.mark.parametrize(
    "options",
    [{}, {"limit": 3, "combine": "max"}, {"weights": {"noise_a": 2, "telling": 1}}],
    ids=str,
)
def test_scores_are_those_of_searching_for_every_case(client, name, options):
    cases = plant(client, name)
    evaluation = client.evaluate(name, **options)
    assert_scores_of(evaluation, *searched(client, name, cases, **options))
    assert (evaluation["cases"], evaluation["queries"]) == (120, 120)
    assert not evaluation["sampled"]
    assert not evaluation["cross_validated"]


@pytest.mark.parametrize(
    "options",
    [
        {"weights": {"histogram": 1}, "color_metric": "emd"},
        {"weights": {"red": 1}, "rerank": {"candidates": 20}},
    ],
    ids=str,
)
def test_color_metrics_and_reranking_are_scored_as_they_search(demo, options):
    cases = list(demo.cases("demo"))
    assert_scores_of(demo.evaluate("demo", **options), *searched(demo, "demo", cases, **options))


def test_a_filter_chooses_both_sides_unless_the_queries_have_their_own(demo, name):
    cases, young = plant(demo, name), {"metadata": {"age": {"lt": 60}}}
    both = demo.evaluate(name, filter=young)
    assert_scores_of(both, *searched(demo, name, cases[:60], filter=young))
    split = demo.evaluate(name, filter=young, queries={"metadata": {"age": {"gte": 60}}})
    assert_scores_of(split, *searched(demo, name, cases[60:], filter=young))
    assert split["diagnoses"]["melanoma"]["chance"] == pytest.approx(9 / 45)


def test_unlabeled_cases_neither_ask_nor_answer(demo, name):
    cases = plant(demo, name)
    fixed = {"scales": demo.collection(name)["scales"], "evidence": False}
    before = demo.evaluate(name, **fixed)
    demo.put_cases(name, [{"id": f"{c['id']}-twin", "vectors": c["vectors"]} for c in cases])
    before["left_out"]["unlabeled"] = len(cases)
    assert demo.evaluate(name, **fixed) == before


def test_each_feature_alone_is_scored_on_request(demo, name):
    plant(demo, name)
    features = demo.evaluate(name, per_feature=True)["features"]
    assert tuple(features) == FEATURES
    assert features["telling"].items() <= demo.evaluate(name, weights={"telling": 1}).items()
    assert features["noise_a"]["balanced_precision"]["value"] == pytest.approx(1 / 3, abs=0.06)


def test_a_sample_keeps_the_rare_diagnoses_and_says_so(demo, name):
    plant(demo, name)
    whole, sampled = demo.evaluate(name), demo.evaluate(name, sample=75)
    assert (sampled["sampled"], sampled["cases"], sampled["queries"]) == (True, 120, 75)
    assert "75 of the 120" in sampled["notes"][0]
    precisions = [one["diagnoses"]["rare"]["precision"]["value"] for one in (whole, sampled)]
    assert precisions[0] == pytest.approx(precisions[1])


@pytest.mark.parametrize("action", ["evaluate", "fit"])
@pytest.mark.parametrize(
    ("planted", "message"),
    [
        ({"diagnoses": [None]}, "no case .* has a diagnosis"),
        ({"diagnoses": ["nv"]}, "have the diagnosis 'nevus'; a score needs two"),
        ({"count": 12}, "too few labeled lesions: .* show 9, .* needs 12"),
        ({"count": 30, "diagnoses": ["mel"] + ["nv"] * 99}, "two diagnoses of at least two"),
    ],
)
def test_collections_that_cannot_be_scored_say_why(demo, name, action, planted, message):
    plant(demo, name, **planted)
    with pytest.raises(InvalidError, match=message):
        getattr(demo, action)(name)


def test_bad_requests_are_refused_by_name(demo, name):
    with pytest.raises(NotFoundError):
        demo.evaluate(name)
    with pytest.raises(InvalidError, match="'per_features'"):
        demo.evaluate("demo", per_features=True)
    with pytest.raises(InvalidError, match="that the filter leaves show 0"):
        demo.evaluate("demo", filter={"labeled": False})
    with pytest.raises(TooLargeError, match="lower `sample`"):
        demo.evaluate("demo", per_feature=True, rerank={"candidates": 10_000})


def test_free_text_in_place_of_diagnoses_is_past_the_limit(demo, name):
    plant(demo, name, count=400, diagnoses=[f"remark {number}" for number in range(400)])
    with pytest.raises(TooLargeError, match="300 different diagnoses"):
        demo.evaluate(name)
