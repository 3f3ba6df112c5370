import numpy as np
import pytest
from scipy.optimize import nnls

from cornerpoint.client import route

QUERY = {"case_id": "synthetic-001"}


def ids(result):
    return [neighbor["id"] for neighbor in result["neighbors"]]


def alternating(result):
    return [{"id": case, "vote": 3 * (place % 2)} for place, case in enumerate(ids(result))]


def check_distances(result):
    total = sum if result["combine"] == "sum" else max
    weights, scales = result["weights"], result["scales"]
    assert sum(weights.values()) == pytest.approx(1)
    for neighbor in result["neighbors"]:
        terms = [weights[f] * d / scales[f] for f, d in neighbor["distances"].items()]
        assert neighbor["distance"] == pytest.approx(total(terms))


@pytest.fixture
def groups(client, name):
    """Six hundred cases in four groups, which `kind` tells apart and `noise` does not."""
    random = np.random.default_rng(0)
    extra = {"kind": {"size": 6, "metric": "cosine"}, "noise": {"size": 4, "metric": "l1"}}
    client.create_collection(name, diagrams=[], extra=extra)
    cases = [
        {
            "id": f"c{i:03}",
            "diagnosis": "abcd"[i % 4],
            "lesion_id": f"lesion {i % 300}",
            "vectors": {
                "kind": np.eye(6)[i % 4] + 0.4 * random.normal(size=6),
                "noise": random.normal(size=4),
            },
        }
        for i in range(600)
    ]
    client.put_cases(name, cases)
    return name


def test_lsrf_alone_is_the_published_method(client, groups):
    before = client.search(groups, case_id="c000")
    votes = [{"id": n["id"], "vote": 3 * (n["diagnosis"] == "a")} for n in before["neighbors"]]
    votes.append({"id": "c001", "vote": 0})
    far = client.search(groups, case_id="c000", filter={"ids": ["c001"]})["neighbors"]
    voted = before["neighbors"] + far
    matrix = np.array([[d / before["scales"][f] for f, d in n["distances"].items()] for n in voted])
    totals, counts = np.array([n["distance"] for n in voted]), np.array([v["vote"] for v in votes])
    targets = np.maximum(0, totals.min() + (4 * (3 - counts) - 1) / 10 * np.ptp(totals))
    expected = nnls(matrix, targets)[0]

    after = client.feedback(groups, votes, case_id="c000", examples=False, limit=3)

    assert list(after["weights"].values()) == pytest.approx(expected / expected.sum(), abs=1e-5)
    assert ids(after) == ids(
        client.search(groups, case_id="c000", weights=after["weights"], limit=3)
    )
    assert (after["exact"], after["ordered_by"]) == (True, "distance")
    assert after["fit"]["error"] <= after["fit_before"]["error"]


def test_examples_find_new_cases_of_the_liked_kind(client, groups):
    methods = client.call("POST", route(groups, "evaluate", "feedback"), {"sample": 40})["methods"]
    unseen = {method: scores["unseen"]["same_diagnosis"] for method, scores in methods.items()}
    assert unseen["lsrf + examples"] > unseen["sum"] + 20
    assert unseen["mlrf + examples"] > unseen["max"] + 20


def test_the_experiment_counts_what_a_client_would(client, groups):
    asking = [f"c{i:03}" for i in range(8)]
    body = {"queries": {"ids": asking}}
    methods = client.call("POST", route(groups, "evaluate", "feedback"), body)["methods"]
    counts = {"all": 0, "unseen": 0}
    for place, case in enumerate(asking):
        own, before = "abcd"[place % 4], client.search(groups, case_id=case)
        votes = [{"id": n["id"], "vote": 3 * (n["diagnosis"] == own)} for n in before["neighbors"]]
        after = client.feedback(groups, votes, case_id=case, limit=20)["neighbors"]
        unseen = [n for n in after if n["id"] not in ids(before)]
        for part, neighbors in (("all", after), ("unseen", unseen)):
            counts[part] += sum(n["diagnosis"] == own for n in neighbors[:10])
    assert {part: methods["lsrf + examples"][part]["same_diagnosis"] for part in counts} == counts


def test_stored_diagnoses_play_no_part(client, groups):
    votes = alternating(client.search(groups, case_id="c000"))
    first = client.feedback(groups, votes, case_id="c000", limit=20)
    for case in ids(first):
        client.correct_case(groups, case, diagnosis="other")
    assert ids(client.feedback(groups, votes, case_id="c000", limit=20)) == ids(first)


def test_each_lesion_appears_once_and_a_disliked_one_stays_away(client, groups):
    before = client.search(groups, case_id="c000")
    after = client.feedback(groups, alternating(before), case_id="c000", limit=1000)
    lesions = [neighbor["lesion_id"] for neighbor in after["neighbors"]]
    assert sorted(lesions) == sorted(f"lesion {i}" for i in range(1, 300))
    assert set(ids(before)) <= set(ids(after))
    assert not {n["lesion_id"] for n in before["neighbors"][::2]} & set(lesions[:20])


def test_liked_cases_lead_and_scores_ascend(demo):
    before = demo.search("demo", **QUERY)
    after = demo.feedback("demo", alternating(before), **QUERY)
    assert set(ids(after)[:5]) == set(ids(before)[1::2])
    assert not set(ids(after)) & set(ids(before)[::2])
    scores = [neighbor["score"] for neighbor in after["neighbors"]]
    assert scores == sorted(scores)
    assert (after["exact"], after["ordered_by"]) == (False, "score")


@pytest.mark.parametrize("examples", [True, False])
@pytest.mark.parametrize("method", ["lsrf", "mlrf"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"limit": 3},
        {"limit": 70, "exact": False},
        {"color_metric": "emd"},
        {"color_metric": "l1", "weights": {"histogram": 1, "red": 2}, "scales": {"red": 0.5}},
        {"filter": {"metadata": {"sex": "female"}}},
        {"filter": {"diagnosis": []}},
    ],
)
def test_answers_add_up_and_keep_the_first_tally(demo, examples, method, options):
    votes = alternating(demo.search("demo", **QUERY))
    before = demo.search("demo", **QUERY, **options)
    after = demo.feedback("demo", votes, **QUERY, **options, method=method, examples=examples)
    check_distances(after)
    assert after["combine"] == {"lsrf": "sum", "mlrf": "max"}[method]
    assert after["diagnoses"] == before["diagnoses"]
    assert len(after["neighbors"]) == len(before["neighbors"])
    if "filter" in options:
        assert all(neighbor["metadata"]["sex"] == "female" for neighbor in after["neighbors"])


def test_liked_cases_that_the_filter_leaves_out_stay_out(demo):
    before = demo.search("demo", **QUERY)
    after = demo.feedback("demo", alternating(before), **QUERY, filter={"exclude_ids": ids(before)})
    assert len(ids(after)) == 10
    assert not set(ids(after)) & set(ids(before))


def test_a_liked_case_far_from_the_query_comes_first(client, groups):
    farthest = ids(client.search(groups, case_id="c000", limit=1000))[-1]
    after = client.feedback(groups, [{"id": farthest, "vote": 3}], case_id="c000")
    assert ids(after)[0] == farthest


@pytest.mark.parametrize("examples", [True, False])
def test_a_query_on_some_features_weighs_only_those(demo, examples):
    stored = demo.case("demo", "synthetic-001")["vectors"]
    query = {"vectors": {feature: stored[feature] for feature in ("red", "radius", "asymmetry")}}
    votes = alternating(demo.search("demo", **query))
    after = demo.feedback("demo", votes, **query, examples=examples)
    assert set(after["weights"]) == set(query["vectors"])
    check_distances(after)


def test_rerank_goes_with_the_published_method_alone(demo):
    query = {**QUERY, "rerank": {"candidates": 12}}
    before = demo.search("demo", **query)
    after = demo.feedback("demo", alternating(before), **query, examples=False)
    assert (after["ordered_by"], after["diagnoses"]) == ("rerank_distance", before["diagnoses"])


def test_aspects_teach_more_than_their_sum_unless_they_agree(demo):
    first, second = ids(demo.search("demo", **QUERY))[:2]

    def weights(**vote):
        votes = [{"id": first, "vote": 0}, {"id": second, **vote}]
        return demo.feedback("demo", votes, **QUERY)["weights"]

    assert weights(shape=True, color=True, texture=True) == weights(vote=3)
    assert weights(color=True) == weights(shape=False, color=True, texture=False)
    assert weights(vote=1) != weights(color=True) != weights(shape=True)


def test_graded_votes_find_new_cases_that_are_near_in_the_feature_they_judge(client, groups):
    gaps = {"before": 0, "after": 0}
    for case in (f"c{i:03}" for i in range(12)):
        before = client.search(groups, case_id=case, limit=20)["neighbors"]
        shown = sorted(before[:10], key=lambda neighbor: neighbor["distances"]["noise"])
        votes = [{"id": n["id"], "vote": 3 - (place + 1) // 3} for place, n in enumerate(shown)]
        unseen = {"exclude_ids": [vote["id"] for vote in votes]}
        after = client.feedback(groups, votes, case_id=case, filter=unseen)["neighbors"]
        for when, neighbors in (("before", before[10:]), ("after", after)):
            gaps[when] += sum(neighbor["distances"]["noise"] for neighbor in neighbors)
    assert gaps["after"] < 0.9 * gaps["before"]


def test_rounds_settle(client, groups):
    result, votes, rounds = client.search(groups, case_id="c000"), {}, 0
    while fresh := [n for n in result["neighbors"] if n["id"] not in votes]:
        votes |= {n["id"]: {"id": n["id"], "vote": 3 * (n["diagnosis"] == "a")} for n in fresh}
        result, rounds = client.feedback(groups, list(votes.values()), case_id="c000"), rounds + 1
        assert rounds < 5
    assert {neighbor["diagnosis"] for neighbor in result["neighbors"]} == {"a"}
    again = client.feedback(groups, list(votes.values())[::-1], case_id="c000")
    assert again["neighbors"] == result["neighbors"]


@pytest.mark.parametrize("method", ["lsrf", "mlrf"])
@pytest.mark.parametrize("counts", [[3, 3, 3], [0, 0, 0], [2], [3, 0, 1]])
@pytest.mark.parametrize("sizes", [(1, 1, 1, 1), (1, 3e38, 1e-45, 0)], ids=["identical", "extreme"])
def test_degenerate_votes_give_usable_weights(client, name, method, counts, sizes):
    client.create_collection(name, diagrams=["a", "b"], k=1)
    cases = [
        {"id": str(i), "vectors": {"a": [size, -size], "b": [1, 2]}} for i, size in enumerate(sizes)
    ]
    client.put_cases(name, cases)
    votes = [{"id": str(i + 1), "vote": count} for i, count in enumerate(counts)]
    after = client.feedback(name, votes, case_id="0", method=method, profile="p")
    check_distances(after)
    assert sorted(ids(after)) == ["1", "2", "3"]
    assert all(isinstance(neighbor["score"], float) for neighbor in after["neighbors"])
    assert sum(after["profile"]["weights"].values()) == pytest.approx(1)


GOOD = {"id": "c01", "vote": 3}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"votes": [GOOD, {"id": "nobody", "vote": 1}]}, 404, ["votes[1]", "nobody"]),
        ({"votes": [GOOD, {"id": "c01", "vote": 0}]}, 422, ["votes[0] and votes[1]", "c01"]),
        ({"votes": [{"id": "c00", "vote": 3}]}, 422, ["own case"]),
        ({"votes": []}, 422, ["votes"]),
        ({"votes": [{"id": "c01"}]}, 422, ["votes[0]", "either"]),
        ({"votes": [{**GOOD, "color": True}]}, 422, ["not both"]),
        ({"votes": [{"id": "c01", "vote": 4}]}, 422, ["votes[0].vote"]),
        ({"votes": [{"id": "c01", "vote": True}]}, 422, ["votes[0].vote"]),
        ({"votes": [{"id": "c01", "colour": True}]}, 422, ["colour", "color"]),
        ({"votes": [GOOD] * 201}, 413, ["200"]),
        ({"votes": [GOOD], "combine": "max"}, 422, ["lsrf", "max"]),
        ({"votes": [GOOD], "combine": "sum", "method": "mlrf"}, 422, ["mlrf", "sum"]),
        ({"votes": [GOOD], "rerank": {}}, 422, ["examples: false"]),
    ],
)
def test_refused_votes_teach_nothing(http, small, refused, body, status, words):
    response = http.post(f"{small}/feedback", json={"case_id": "c00", "profile": "p", **body})
    refused(response, status, *words)
    assert http.get(f"{small}/profiles").json() == {"profiles": []}
