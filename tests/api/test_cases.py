from unittest.mock import ANY

import numpy as np
import pytest

from cornerpoint.errors import InvalidError, NotFoundError

DIAGRAM = [[0.1, None], [0.2, 0.7], [0.3, 0.4]]
BOTH = {"a": DIAGRAM, "b": []}

CORRECTED = {"corrected": True, "family": "basal cell carcinoma", "version": ANY}


def test_a_case_is_created_read_and_replaced(http, small):
    sent = {
        "diagrams": BOTH,
        "diagnosis": "bcc",
        "lesion_id": "L",
        "metadata": {"n": [1, {"x": None}]},
    }
    assert http.put(f"{small}/cases/new", json=sent).status_code == 201
    stored = http.get(f"{small}/cases/new").json()
    assert (stored["diagnosis"], stored["lesion_id"], stored["metadata"]) == (
        "bcc",
        "L",
        sent["metadata"],
    )
    assert (
        stored["vectors"]
        == http.post(f"{small}/describe", json={"diagrams": BOTH}).json()["vectors"]
    )
    assert http.get(f"{small}/cases/new/diagrams").json() == {"diagrams": BOTH}
    replaced = http.put(f"{small}/cases/new", json={"vectors": {"a": [1] * 8, "b": [2] * 8}})
    assert (replaced.status_code, replaced.json()["diagnosis"]) == (200, None)
    assert http.get(f"{small}/cases/new/diagrams").status_code == 404
    assert http.get(small).json()["count"] == 13


def test_a_case_sent_back_as_it_was_read_loses_nothing(http, small):
    diagrams = http.get(f"{small}/cases/c01/diagrams").json()
    case = http.get(f"{small}/cases/c01").json() | {"diagnosis": "bcc"}
    assert http.put(f"{small}/cases/c01", json=case).json() == case | CORRECTED
    assert http.get(f"{small}/cases/c01/diagrams").json() == diagrams


def test_a_correction_changes_only_what_it_names_and_the_next_search_sees_it(client, small, name):
    before = client.case(name, "c01")
    after = client.correct_case(name, "c01", diagnosis="bcc")
    assert after == before | {"diagnosis": "bcc"} | CORRECTED
    found = client.search(name, case_id="c00", filter={"diagnosis": ["bcc"]})["neighbors"]
    assert [neighbor["id"] for neighbor in found] == ["c01"]
    assert client.correct_case(name, "c01", diagnosis=None)["diagnosis"] is None


def test_spellings_of_a_diagnosis_are_one(client, small, name):
    spellings = ["Melanoma", "melanoma ", "MELANOMA", " NV"]
    client.put_cases(name, [{"id": s, "diagrams": BOTH, "diagnosis": s} for s in spellings])
    assert client.collection(name)["diagnoses"] == {"Melanoma": 3, "mel": 4, "nv": 5}
    assert len(list(client.cases(name, diagnosis="melanoma"))) == 3
    assert (
        len(client.search(name, case_id="c00", filter={"diagnosis": "melanoma"})["neighbors"]) == 3
    )


def test_a_blank_lesion_id_joins_no_cases(client, small, name):
    client.put_cases(name, [{"id": i, "diagrams": BOTH, "lesion_id": ""} for i in "xy"])
    assert client.search(name, case_id="x")["neighbors"][0]["id"] == "y"


def test_a_batch_is_all_or_none(client, small, name):
    good = {"id": "good", "diagrams": BOTH}
    with pytest.raises(InvalidError, match=r"cases\[1\], id 'bad'.*lacks b"):
        client.put_cases(name, [good, {"id": "bad", "diagrams": {"a": DIAGRAM}}])
    with pytest.raises(InvalidError, match="'good' comes 2 times"):
        client.put_cases(name, [good, good])
    assert client.collection(name)["count"] == 12
    assert client.put_cases(name, [good, good | {"id": "c00"}]) == {"created": 1, "replaced": 1}


def test_pages_give_each_case_once_in_the_order_of_ids(http, client, small, name):
    odd = ["Z", "é", "a b", "a/image", "50%", "=1+1", "<b>x</b>", "?#", "😀", "007"]
    client.put_cases(name, [{"id": i, "diagrams": BOTH, "lesion_id": "L"} for i in odd])
    ids, parameters = [], {"limit": 3, "lesion_id": "L"}
    while parameters.get("cursor", "") is not None:
        page = http.get(f"{small}/cases", params=parameters).json()
        ids += [case["id"] for case in page["cases"]]
        parameters["cursor"] = page["next_cursor"]
    assert ids == sorted(odd)
    assert [client.case(name, case_id)["id"] for case_id in odd] == odd


def test_a_deleted_case_is_gone_and_its_id_can_be_used_again(client, small, name):
    vectors = client.case(name, "c03")["vectors"]
    client.delete_case(name, "c03")
    assert "c03" not in [
        n["id"] for n in client.search(name, vectors=vectors, limit=99)["neighbors"]
    ]
    for call in (client.case, client.delete_case, client.diagrams):
        with pytest.raises(NotFoundError):
            call(name, "c03")
    client.put_case(name, "c03", vectors=vectors)
    assert client.search(name, vectors=vectors)["neighbors"][0]["id"] == "c03"


@pytest.mark.parametrize("case_id", ["", ".", ".."])
def test_an_id_that_a_url_would_lose_deletes_nothing_else(client, small, name, case_id):
    with pytest.raises(InvalidError):
        client.delete_case(name, case_id)
    assert client.collection(name)["count"] == 12


def test_a_range_maps_onto_the_unit_interval_and_a_diagram_yields_its_summary(client, name):
    client.create_collection(name, diagrams=["a"], summaries=True)
    client.create_collection(f"{name}w", diagrams=["a"], summaries=True, range=[0, 256])
    points = np.array([[0.125, np.inf], [0.25, 0.75]])
    vectors = client.describe(name, {"a": points})
    assert list(vectors) == ["a", "a_summary"]
    assert client.describe(f"{name}w", {"a": 256 * points}) == vectors
