import numpy as np
import pytest

from cornerpoint.errors import InvalidError

EXTRAS = {m: {"size": 3, "metric": m} for m in ("cosine", "l1", "l2")}
FEATURES = ["a", "b", *EXTRAS]


def distance(feature, x, y):
    x, y = np.float32(x).astype(float), np.float32(y).astype(float)
    if feature == "cosine":
        return 1 - x @ y / np.linalg.norm(x) / np.linalg.norm(y)
    if feature in EXTRAS:
        return np.linalg.norm(x - y, int(feature[1]))
    return np.abs((x - y).view(complex)).sum()


def brute_force(cases, vectors, result):
    """Return (distance, id) of each lesion's nearest picture, nearest first."""
    combine = sum if result["combine"] == "sum" else max
    weights, scales, nearest = result["weights"], result["scales"], {}
    for case in cases:
        terms = (
            w * distance(f, vectors[f], case["vectors"][f]) / scales[f] for f, w in weights.items()
        )
        entry, lesion = (combine(terms), case["id"]), case["lesion_id"] or case["id"]
        nearest[lesion] = min(nearest.get(lesion, entry), entry)
    return sorted(nearest.values())


def random_vectors(rng):
    return {f: rng.normal(size=3 if f in EXTRAS else 6).tolist() for f in FEATURES}


@pytest.fixture
def cases(client, name):
    rng = np.random.default_rng(2)
    client.create_collection(name, diagrams=["a", "b"], k=3, extra=EXTRAS)
    made = {}
    for i in range(300):
        vectors = made[f"c{i - 1}"]["vectors"] if i % 7 == 6 else random_vectors(rng)
        labels = {
            "diagnosis": ("nv", "mel", None)[i % 3],
            "metadata": {"age": i % 90, "odd": i % 2 == 1},
        }
        lesion = f"L{i % 40}" if i < 100 else None
        made[f"c{i}"] = {"id": f"c{i}", "vectors": vectors, "lesion_id": lesion, **labels}
    client.put_cases(name, made.values())
    return made


def test_answers_equal_brute_force_through_replacements_and_deletes(client, name, cases):
    rng = np.random.default_rng(3)
    for step in range(25):
        replaced, deleted = rng.choice(list(cases), 2, replace=False).tolist()
        cases[replaced]["vectors"] = random_vectors(rng)
        client.put_cases(name, [cases[replaced]])
        client.delete_case(name, cases.pop(deleted)["id"])
        weights = dict(zip(FEATURES, rng.random(5) * (rng.random(5) < 0.6), strict=True)) | {
            "a": 0.1
        }
        vectors, combine = random_vectors(rng), ("sum", "max")[step % 2]
        result = client.search(name, vectors=vectors, weights=weights, combine=combine, limit=30)
        distances, ids = zip(*brute_force(cases.values(), vectors, result)[:30], strict=True)
        assert tuple(n["id"] for n in result["neighbors"]) == ids
        assert [n["distance"] for n in result["neighbors"]] == pytest.approx(distances)
        assert sum(result["weights"].values()) == pytest.approx(1)
        assert result["exact"]


def test_a_case_leaves_out_its_own_lesion(client, name, cases):
    result = client.search(name, case_id="c3", limit=1000)
    others = [case for case in cases.values() if case["lesion_id"] != "L3"]
    expected = brute_force(others, cases["c3"]["vectors"], result)
    assert [n["id"] for n in result["neighbors"]] == [case_id for _, case_id in expected]


@pytest.mark.parametrize(
    ("wanted", "passes"),
    [
        ({"diagnosis": ["mel", "unheard of"]}, lambda c: c["diagnosis"] == "mel"),
        ({"diagnosis": []}, lambda c: False),
        ({"labeled": False}, lambda c: c["diagnosis"] is None),
        ({"metadata": {"age": {"gte": 40, "lt": 42}}}, lambda c: c["metadata"]["age"] in {40, 41}),
        ({"metadata": {"age": [1, 5], "odd": True}}, lambda c: c["metadata"]["age"] in {1, 5}),
        ({"metadata": {"odd": 1}}, lambda c: False),
        ({"ids": ["c1", "c2", "c200"], "exclude_ids": ["c2"]}, lambda c: c["id"] in {"c1", "c200"}),
    ],
)
def test_a_filter_returns_all_that_match_and_nothing_else(client, name, cases, wanted, passes):
    vectors = cases["c150"]["vectors"]
    result = client.search(name, vectors=vectors, filter=wanted, limit=1000)
    expected = brute_force(filter(passes, cases.values()), vectors, result)
    assert [n["id"] for n in result["neighbors"]] == [case_id for _, case_id in expected]
    assert "diagnosis" not in wanted or result["diagnoses"] == {}


def test_features_that_the_query_lacks_weigh_nothing(client, name, cases):
    vectors = {"b": cases["c150"]["vectors"]["b"]}
    result = client.search(name, vectors=vectors, weights={"a": 5, "b": 1e-300}, scales={"b": 4})
    assert result["weights"] == {"b": 1}
    assert all(n["distance"] == pytest.approx(n["distances"]["b"] / 4) for n in result["neighbors"])
    with pytest.raises(InvalidError, match="weights"):
        client.search(name, vectors=vectors, weights={"a": 1})


def test_a_batch_answers_as_single_searches_do(client, name, cases):
    queries = [{"case_id": "c1", "limit": 3}, {"vectors": cases["c9"]["vectors"], "combine": "max"}]
    singly = [client.search(name, **query)["neighbors"] for query in queries]
    assert [result["neighbors"] for result in client.search_many(name, queries)] == singly
    with pytest.raises(InvalidError, match=r"queries\[2\].*'z'"):
        client.search_many(name, [*queries, {"vectors": {"z": [1]}}])


def test_percentiles_rank_a_distance_among_the_nearest_other_lesions(client, small, name):
    firsts = [client.search(name, case_id=f"c{i:02}")["neighbors"][0] for i in range(12)]
    nearest = np.array([first["distance"] for first in firsts])
    for first in firsts:
        share = np.mean(nearest < first["distance"] * (1 - 1e-9))
        assert first["percentile"] == pytest.approx(100 * share, abs=0.1)
    assert client.search(name, vectors={"a": [50] * 8})["neighbors"][0]["percentile"] == 100


def test_collections_of_no_case_and_of_one_are_searchable(client, name):
    client.create_collection(name, diagrams=["a"], summaries=True)
    assert client.search(name, diagrams={"a": []})["neighbors"] == []
    client.put_case(name, "only", diagrams={"a": [[0, 1]]}, diagnosis="nv")
    result = client.search(name, diagrams={"a": [[0, 1]]})
    assert [(n["distance"], n["percentile"]) for n in result["neighbors"]] == [(0, None)]
    assert result["diagnoses"] == {"nv": 1}
    assert client.search(name, case_id="only")["neighbors"] == []
