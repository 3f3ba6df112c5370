import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cornerpoint.errors import ConflictError, InvalidError, NotFoundError
from tests.planted import mixture, plant, store_mixture


def counts(results, key, value):
    return np.array([sum(n[key] == value for n in result["neighbors"]) for result in results])


def test_scores_go_by_family_unless_asked_to_go_by_label(demo, name):
    store_mixture(demo, name, mixture(150, 0)[0])
    by_family, by_label = demo.evaluate(name), demo.evaluate(name, by="label")
    assert set(by_family["diagnoses"]) == {"melanoma", "nevus", "basal cell carcinoma"}
    assert set(by_label["diagnoses"]) == {"mel", "MM", "nv", "Nevus", "bcc"}
    assert by_family["precision"]["value"] > 1.5 * by_label["precision"]["value"]
    assert by_family["missed"] == by_label["missed"]
    assert set(demo.fit(name)["fit"]["after"]["diagnoses"]) == set(by_family["diagnoses"])
    fitted = demo.fit(name, by="label")["fit"]
    assert set(fitted["after"]["diagnoses"]) == set(by_label["diagnoses"])


def test_one_collection_against_another_scores_as_searching_does(demo, name):
    new = store_mixture(demo, name, mixture(200, 1, melanomas=0.4, prefix="new")[0])
    store_mixture(demo, f"{name}2", mixture(400, 0)[0])
    scores = demo.evaluate(name, against=f"{name}2")
    results = demo.search_many(f"{name}2", [{"vectors": case["vectors"]} for case in new])
    assert (scores["cases"], scores["answering"]) == (200, 400)

    malignant = np.array([case["diagnosis"] in ("mel", "MM", "bcc") for case in new])
    near = counts(results, "nature", "malignant")
    assert scores["malignant"]["auc"]["value"] == pytest.approx(roc_auc_score(malignant, near))
    for row in scores["thresholds"]["malignant"][:8]:
        assert row["ppv"] == pytest.approx(malignant[near >= row["neighbors"]].mean())

    melanoma = np.array([case["diagnosis"] in ("mel", "MM") for case in new])
    near = counts(results, "family", "melanoma")
    missed = {new[at]["id"]: near[at] for at in np.flatnonzero(melanoma & (near < 3))}
    assert {case["id"]: case["melanomas"] for case in scores["missed"]["cases"]} == missed
    assert scores["missed"]["count"] == len(missed) > 0

    given = np.array([result["evidence"] is not None for result in results])
    shares = [result["evidence"]["melanoma"]["share"] for result in results if result["evidence"]]
    assert scores["evidence"]["answered"] == pytest.approx(given.mean())
    auc = scores["evidence"]["scores"]["melanoma"]["auc"]["value"]
    assert auc == pytest.approx(roc_auc_score(melanoma[given], shares))


def test_a_copy_under_other_ids_does_not_find_itself(demo, name):
    cases = store_mixture(demo, name, mixture(100, 0)[0])
    store_mixture(demo, f"{name}2", [case | {"id": f"copy-{case['id']}"} for case in cases])
    alone, against = demo.evaluate(f"{name}2"), demo.evaluate(name, against=f"{name}2")
    assert against["confusion"] == alone["confusion"]


def test_only_another_collection_of_the_same_descriptor_can_answer(demo, name):
    plant(demo, name)
    for other, error in (("demo", ConflictError), ("gone", NotFoundError), (name, InvalidError)):
        with pytest.raises(error):
            demo.evaluate(name, against=other)


def test_it_names_its_filters_and_counts_what_they_leave(demo, name):
    cases = store_mixture(demo, name, mixture(200, 0)[0])
    demo.put_case(name, "undiagnosed", vectors=cases[0]["vectors"])
    early, late = ({"metadata": {"number": {bound: 120}}} for bound in ("lt", "gte"))
    scores = demo.evaluate(name, filter=early, queries=late)
    assert (scores["filter"], scores["queries_filter"]) == (early, late)
    assert (scores["cases"], scores["answering"]) == (80, 120)
    assert scores["left_out"] == {"unlabeled": 1, "filtered": 120, "learned": 0}
    assert sum(own["lesions"] for own in scores["diagnoses"].values()) == 80


def test_a_patients_lesions_do_not_vouch_for_each_other(demo, name):
    # Each patient's six lesions look alike and share a diagnosis that their looks do not tell.
    random = np.random.default_rng(0)
    places, cases = random.normal(size=(60, 2)), []
    for number in range(360):
        x, y = places[number // 6, :, None] + random.normal(size=(2, 1)) / 100
        diagnosis = ("nv", "mel")[number // 6 % 2]
        cases.append({"id": str(number), "vectors": {"x": x, "y": y}, "diagnosis": diagnosis})

    def scored():
        scores = demo.evaluate(name)
        evidence = scores["evidence"]["scores"]["melanoma"]["auc"]
        parts = scores["malignant"]["auc"], evidence, demo.fit(name)["fit"]["after"]["precision"]
        return [part["value"] for part in parts]

    store_mixture(demo, name, cases)
    assert min(scored()) > 0.7
    demo.put_cases(name, [case | {"patient_id": f"P{int(case['id']) // 6}"} for case in cases])
    assert max(scored()) < 0.65


def test_a_fit_that_finds_fewer_malignant_lesions_is_refused(demo, name):
    # x tells eight benign diagnoses apart, which outvote the melanomas that only y tells.
    random, cases = np.random.default_rng(0), []
    for number in range(450):
        kind = number % 9
        x = random.uniform(0, 8) if kind == 8 else kind + random.normal() / 2.5
        y = random.normal() + 2 * (kind == 8)
        diagnosis = "mel" if kind == 8 else f"harmless {kind}"
        vectors = {"x": [x], "y": [y]} | {f"noise_{n}": [random.normal()] for n in range(2)}
        cases.append({"id": str(number), "vectors": vectors, "diagnosis": diagnosis})
    demo.create_collection(name, diagrams=[], extra={feature: {"size": 1} for feature in vectors})
    demo.put_cases(name, cases)
    fitted = demo.fit(name)
    report = fitted["fit"]
    assert report["gain"] > report["standard_error"]
    assert report["found"]["malignant"]["after"] < report["found"]["malignant"]["before"]
    assert (report["accepted"], report["refusal"], fitted["fitted"]) == (
        False,
        "finds-fewer",
        False,
    )
