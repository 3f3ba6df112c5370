import itertools

import numpy as np
import pytest

from cornerpoint.errors import InvalidError, TooLargeError
from cornerpoint.topology.bottleneck import bottleneck_distance
from cornerpoint.topology.diagrams import finite_points

RANGE = (0, 255)


def diagram(random):
    points = np.cumsum(random.random((random.integers(0, 40), 2)) ** [1, 5], axis=1) * 127
    return np.vstack([points, [[random.random() * 20, np.inf]]])


def distance(a, b):
    return bottleneck_distance(finite_points(a, RANGE), finite_points(b, RANGE))


@pytest.fixture
def cases(client, name):
    """Sixty pictures of thirty lesions, with two diagrams and one other feature."""
    random = np.random.default_rng(0)
    extra = {"size": {"size": 1, "metric": "l1"}}
    client.create_collection(name, diagrams=["a", "b"], range=RANGE, extra=extra)
    made = [
        {
            "id": f"{number:02}",
            "lesion_id": str(number // 2),
            "diagrams": {"a": diagram(random), "b": diagram(random)},
            "vectors": {"size": [random.random()]},
        }
        for number in range(60)
    ]
    client.put_cases(name, made)
    return {case["id"]: case for case in made}


def expected_order(result, query, candidates, limit=10):
    def total(case):
        distances = {
            f: distance(points, case["diagrams"][f]) for f, points in query["diagrams"].items()
        }
        distances["size"] = abs(query["vectors"]["size"][0] - case["vectors"]["size"][0])
        terms = [
            result["weights"][f] * d / result["rerank_scales"][f] for f, d in distances.items()
        ]
        return {"sum": sum, "max": max}[result["combine"]](terms)

    lesions = {}
    for case in sorted(candidates, key=lambda case: (total(case), case["id"])):
        lesions.setdefault(case["lesion_id"], (case["id"], pytest.approx(total(case), rel=1e-5)))
    return list(lesions.values())[:limit]


def order(result):
    return [(case["id"], case["rerank_distance"]) for case in result["neighbors"]]


@pytest.mark.parametrize("combine", ["sum", "max"])
def test_a_small_collection_is_ranked_outright(client, name, cases, combine):
    others = list(cases.values())[2:]
    for weights, limit in [(None, 10), ({"a": 1}, 3), ({"a": 1, "b": 5, "size": 2}, 50)]:
        options = {"weights": weights, "combine": combine, "limit": limit}
        result = client.search(name, case_id="00", rerank={"candidates": 10_000}, **options)
        assert order(result) == expected_order(result, cases["00"], others, limit)
        assert (result["ordered_by"], result["exact"]) == ("rerank_distance", True)


def test_only_the_candidates_are_reordered_and_they_keep_their_distances(client, name, cases):
    random = np.random.default_rng(1)
    query = {"diagrams": {"b": diagram(random)}, "vectors": {"size": [0.5]}}
    plain = {case["id"]: case for case in client.search(name, limit=15, **query)["neighbors"]}
    result = client.search(name, rerank={"metric": "bottleneck", "candidates": 15}, **query)
    assert order(result) == expected_order(result, query, [cases[id] for id in plain])
    assert not result["exact"]
    for case in result["neighbors"]:
        assert case.items() >= plain[case["id"]].items()
        measured = distance(query["diagrams"]["b"], cases[case["id"]]["diagrams"]["b"])
        assert case["rerank_distances"] == {"b": measured, "size": case["distances"]["size"]}


def test_the_scale_is_the_typical_bottleneck_distance(client, name, cases):
    result = client.search(name, case_id="00", rerank={})
    pairs = itertools.combinations([case["diagrams"]["a"] for case in cases.values()], 2)
    mean = np.mean([distance(a, b) for a, b in pairs])
    assert result["rerank_scales"]["a"] == pytest.approx(mean, rel=0.05)
    assert result["rerank_scales"]["size"] == result["scales"]["size"]


def test_replaced_and_deleted_cases_are_not_served_from_the_cache(client, name, cases):
    query = {"diagrams": cases["00"]["diagrams"], "rerank": {}, "limit": 1}
    assert order(client.search(name, **query)) == [("00", 0)]
    client.put_case(name, "41", diagrams=cases["00"]["diagrams"], vectors={"size": [0]})
    client.delete_case(name, "00")
    assert order(client.search(name, **query)) == [("41", 0)]


def test_what_has_no_diagram_is_named(client, name, cases):
    vectors = client.case(name, "00")["vectors"]
    client.put_case(name, "bare", vectors=vectors)
    partly = {"diagrams": {"a": []}, "vectors": {"b": vectors["b"]}}
    for query, cause in [
        ({"vectors": vectors}, "the query has only vectors"),
        (partly, "the query has a vector for 'b' but no diagram"),
        ({"case_id": "bare"}, "the query's case 'bare' has a vector for 'a' but no diagram"),
        ({"case_id": "00"}, "case 'bare' has a vector for 'a' but no diagram"),
    ]:
        with pytest.raises(InvalidError, match=f"^rerank: {cause}"):
            client.search(name, rerank={}, **query)
    filtered = client.search(name, case_id="00", rerank={}, filter={"exclude_ids": ["bare"]})
    assert len(filtered["neighbors"]) == 10


def test_an_empty_collection_and_empty_diagrams(client, name):
    client.create_collection(name, diagrams=["a"])
    assert client.search(name, diagrams={"a": []}, rerank={})["neighbors"] == []
    client.put_cases(name, [{"id": id, "diagrams": {"a": []}} for id in "yx"])
    assert order(client.search(name, diagrams={"a": []}, rerank={})) == [("x", 0), ("y", 0)]


def test_too_many_points_are_refused(demo, name):
    demo.create_collection(name, diagrams=["a"])
    demo.put_cases(name, [{"id": str(id), "diagrams": {"a": [[0, 1]]}} for id in range(801)])
    with pytest.raises(TooLargeError, match="200,250,801 points"):
        demo.search(name, diagrams={"a": np.zeros((250_000, 2))}, rerank={"candidates": 801})


def test_a_photograph_is_reranked_by_its_own_diagrams(demo):
    image, mask = (demo.picture("demo", "synthetic-001", part) for part in ("image", "mask"))
    first = demo.search_image("demo", image, mask, rerank={})["neighbors"][0]
    assert (first["id"], first["rerank_distance"]) == ("synthetic-001", pytest.approx(0, abs=1e-6))
