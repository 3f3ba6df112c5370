from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.planted import plant


def balanced(scores):
    return scores["balanced_precision"]["value"]


def test_a_fit_finds_the_telling_feature_is_used_and_can_be_undone(client, name):
    plant(client, name)
    unfitted, before = client.collection(name), client.evaluate(name)
    fitted = client.fit(name)
    report = fitted.pop("fit")
    assert report["accepted"]
    assert report["before"].items() <= before.items()
    assert report["gain"] == pytest.approx(balanced(report["after"]) - balanced(before))
    assert report["gain"] > 0.15
    assert fitted["weights"]["telling"] > 0.6
    assert fitted == client.collection(name)
    assert client.search(name, case_id="case-000")["weights"] == pytest.approx(fitted["weights"])
    assert client.undo_fit(name) == unfitted | {"revision": unfitted["revision"] + 2}
    assert client.undo_fit(name) == unfitted | {"revision": unfitted["revision"] + 2}


def test_fitted_weights_are_scored_by_cross_validation_even_when_sent_back(demo, name):
    plant(demo, name)
    fitted = demo.fit(name)
    for options in ({}, {"weights": fitted["weights"]}, {"profile": "untaught"}):
        evaluation = demo.evaluate(name, **options)
        assert evaluation["cross_validated"]
        assert fitted["fit"]["after"].items() <= evaluation.items()
    assert not demo.evaluate(name, weights={"noise_a": 1})["cross_validated"]


def test_diagnoses_that_no_feature_tells_leave_the_weights_alone(demo, name):
    plant(demo, name, gap=0)
    unfitted, fitted = demo.collection(name), demo.fit(name)
    assert not fitted.pop("fit")["accepted"]
    assert fitted == unfitted


def test_undo_steps_back_through_the_fits_that_changed_something(demo, name):
    cases = plant(demo, name)
    first = demo.fit(name)["weights"]
    demo.fit(name)
    for case in cases:
        case["diagnosis"] = "high" if case["vectors"]["noise_b"] > 0 else "low"
    demo.put_cases(name, cases)
    assert "changed since the fit" in demo.evaluate(name)["notes"][-1]
    assert demo.fit(name)["weights"]["noise_b"] > 0.6
    assert demo.undo_fit(name)["weights"] == pytest.approx(first)
    assert not demo.undo_fit(name)["fitted"]


def test_the_histogram_is_fitted_under_the_collections_color_metric(demo, name):
    # Only the total of two like colors tells the diagnosis; L1 sees mostly how it is split.
    similarity = np.kron(np.eye(2), np.ones((2, 2))) * 0.999 + 0.001 * np.eye(4)
    others = [f"noise_{number}" for number in range(8)]
    extra = {"histogram": {"size": 4, "metric": "l1"}} | {other: {"size": 1} for other in others}
    colors = {"color_metric": "quadratic", "color_similarity": similarity}
    demo.create_collection(name, diagrams=[], extra=extra, **colors)
    random, cases = np.random.default_rng(0), []
    for case in range(100):
        share, splits = 0.48 + 0.04 * (case % 2), random.dirichlet([1, 1], 2)
        histogram = (splits * [[share], [1 - share]]).ravel()
        vectors = {"histogram": histogram} | {other: [random.normal()] for other in others}
        cases.append({"id": str(case), "diagnosis": "ab"[case % 2], "vectors": vectors})
    demo.put_cases(name, cases)
    assert demo.fit(name)["weights"]["histogram"] > 0.5


def test_cases_may_come_and_go_during_a_fit(demo, name):
    cases = plant(demo, name, count=600)
    with ThreadPoolExecutor(1) as pool:
        fitting = pool.submit(demo.fit, name)
        for case in cases[:200]:
            if fitting.done():
                break
            demo.delete_case(name, case["id"])
            demo.put_cases(name, [{**case, "id": f"new-{case['id']}"}])
    assert fitting.result()["weights"]["telling"] > 0.6
