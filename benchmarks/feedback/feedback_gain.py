"""One round of simulated votes on HAM10000, beside moving the query to the liked cases' mean."""

import numpy as np

from benchmarks.feedback.voting import PRESETS, balanced, unseen_collection, unseen_lesions
from benchmarks.measuring import table

METHODS = {
    "sum": "No feedback",
    "mean": "Query moved to the mean of the liked cases",
    "mean with query": "The same, with the query among them",
    "lsrf": "LSRF alone",
    "lsrf + examples": "**LSRF and examples** (the default)",
    "mlrf": "MLRF alone",
    "mlrf + examples": "MLRF and examples",
}


def moved_to_mean(collection, sample, with_query: bool) -> float:
    view, before = collection.view, collection.search(case_id=sample.id)["neighbors"]
    liked = [one["id"] for one in before if one["diagnosis"] == sample.diagnosis]
    _, rows = view.index.fetch([*liked, sample.id] if with_query or not liked else liked)
    vectors = {name: v.tolist() for name, v in view.features.vectors(rows.mean(axis=0)).items()}
    shown = {one["lesion_id"] for one in before}
    after = collection.search(vectors=vectors, lesion_id=sample.lesion_id, limit=20)["neighbors"]
    unseen = [one for one in after if one["lesion_id"] not in shown][:10]
    return np.mean([one["diagnosis"] == sample.diagnosis for one in unseen])


def unseen_precisions(preset: str) -> dict[str, float]:
    samples = unseen_lesions()
    with unseen_collection(preset) as collection:
        methods = collection.evaluate_feedback()
        found = {name: one["unseen"]["balanced_precision"].value for name, one in methods.items()}
        for name, with_query in (("mean", False), ("mean with query", True)):
            shares = [moved_to_mean(collection, sample, with_query) for sample in samples]
            found[name] = balanced(shares, samples)
    return found


def run() -> str:
    columns = [unseen_precisions(preset) for preset in PRESETS]
    rows = []
    for method, label in METHODS.items():
        pairs = [(f"{one[method]:.3f}", f"{one[method] - one['sum']:+.3f}") for one in columns]
        rows.append((label, *pairs[0], *pairs[1]))
    return table(("", "`hybrid`", "Gain", "`dermoscopy`", "Gain"), rows)
