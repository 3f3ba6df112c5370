import numpy as np
import pytest

from cornerpoint.descriptor.presets import PRESETS
from cornerpoint.errors import ConflictError, NotFoundError


def test_a_collection_is_made_once_and_conflicts_only_in_what_is_sent(http, name, refused):
    path = f"/v1/collections/{name}"
    made = http.put(path, json={"diagrams": ["a"], "k": 3})
    assert made.status_code == 201
    assert made.json()["features"] == ["a"]
    for same in ({}, {"k": 3}, made.json()["descriptor"]):
        assert http.put(path, json=same).status_code == 200
    refused(http.put(path, json={"k": 20}), 409, "k is 3")
    refused(http.put(path, json={"preset": "published"}), 409, "preset")


def test_the_published_preset_has_the_papers_nineteen_features_at_equal_weights(client, name):
    collection = client.create_collection(name, preset="published")
    assert len(collection["features"]) == 19
    assert list(collection["weights"].values()) == pytest.approx([1 / 19] * 19)


def test_the_default_descriptor_is_stored_in_full(client, name):
    descriptor = client.create_collection(name)["descriptor"]
    assert {
        "version": 1,
        "preset": PRESETS["hybrid"].name,
        "transform": "R",
        "k": 20,
    }.items() <= descriptor.items()


@pytest.mark.parametrize(
    ("descriptor", "word"),
    [
        ({"preset": "best"}, "published"),
        ({"preset": "published", "diagrams": ["a"]}, "not both"),
        ({"diagrams": []}, "at least one"),
        ({"diagrams": ["a", "a"]}, "'a'"),
        ({"diagrams": ["a", "a_summary"], "summaries": True}, "a_summary"),
        ({"diagrams": ["a"], "range": [1, 1]}, "range"),
        ({"diagrams": ["a"], "range": [-1e308, 1e308]}, "range"),
        ({"diagrams": ["a"], "range": [0, 1, 2]}, "range"),
        ({"diagrams": ["a"], "color_metric": "emd"}, "color_similarity"),
        ({"range": [0, 255]}, "range"),
        ({"k": 101}, "k"),
        ({"k": "20"}, "k"),
        ({"transfrom": "T"}, "transform"),
        ({"extra": {"red": {"size": 2}}}, "'red'"),
        ({"color_similarity": [[1]]}, "64 × 64"),
    ],
)
def test_a_bad_descriptor_makes_nothing(http, name, refused, descriptor, word):
    refused(http.put(f"/v1/collections/{name}", json=descriptor), 422, word)
    refused(http.get(f"/v1/collections/{name}"), 404, name)


def test_a_collection_made_again_under_its_name_starts_empty(client, small, name):
    client.search(name, case_id="c00")
    client.delete_collection(name)
    with pytest.raises(NotFoundError):
        client.collection(name)
    client.create_collection(name, diagrams=["z"], k=1)
    assert client.search(name, vectors={"z": [0, 0]})["neighbors"] == []


def test_vectors_for_another_descriptor_are_a_conflict(client, small, name):
    own = client.collection(name)["descriptor_id"]
    other = client.create_collection(f"{name}t", diagrams=["a", "b"], k=4, transform="T")
    vectors = client.case(name, "c00")["vectors"]
    assert client.search(name, vectors=vectors, descriptor_id=own)["neighbors"][0]["id"] == "c00"
    with pytest.raises(ConflictError):
        client.search(name, vectors=vectors, descriptor_id=other["descriptor_id"])
    with pytest.raises(ConflictError):
        client.put_case(name, "x", vectors=vectors, descriptor_id=other["descriptor_id"])


def test_scales_follow_the_collection_and_one_wild_vector_silences_nothing(client, name):
    rng = np.random.default_rng(1)
    client.create_collection(name, diagrams=[], extra={"x": {"size": 30}, "same": {"size": 1}})

    def add(ids, size):
        vectors = ({"x": size * rng.normal(size=30), "same": [7]} for _ in ids)
        client.put_cases(
            name, ({"id": str(i), "vectors": v} for i, v in zip(ids, vectors, strict=True))
        )
        return client.collection(name)["scales"]

    assert add([0], 1) == {"same": 1, "x": 1}
    usual = np.sqrt(2 * 30)
    assert add(range(1, 60), 1) == pytest.approx({"same": 1, "x": usual}, rel=0.1)
    add([60], 1e30)
    assert add(range(61, 80), 1)["x"] == pytest.approx(usual, rel=0.25)
    assert add(range(80), 100)["x"] == pytest.approx(100 * usual, rel=0.1)
