"""Do votes by aspect teach more than their sums? A clinician judges each by hidden weights."""

import numpy as np

from benchmarks.feedback.voting import PRESETS, unseen_collection, unseen_lesions
from benchmarks.measuring import table
from cornerpoint.learning.votes import ASPECTS

QUERIES = 300
ALIKE_SHARE = 0.05
HIDDEN_FEATURES = 2


def judged(collection, ids: list[str], query: str, random) -> dict[str, dict[str, bool]]:
    """Simulate votes: a case is alike in an aspect if it is near in a few of its features."""
    view = collection.view
    measure, (_, rows) = view.defaults.distance, view.index.fetch(ids)
    scaled, alike = measure.per_feature(rows[ids.index(query)], rows) / measure.scales, []
    for aspect in ASPECTS:
        own = np.flatnonzero([feature.aspect == aspect for feature in view.features])
        distances = scaled[:, random.choice(own, HIDDEN_FEATURES, replace=False)].sum(axis=1)
        alike.append((distances <= np.quantile(distances, ALIKE_SHARE)).tolist())
    return {id: dict(zip(ASPECTS, own, strict=True)) for id, *own in zip(ids, *alike, strict=True)}


def mean_votes(collection, query: str, truth: dict[str, dict[str, bool]]) -> list[float]:
    """Return the true vote on ten new cases: without feedback, after sums, and after aspects."""
    before = [one["id"] for one in collection.search(case_id=query, limit=20)["neighbors"]]
    shown, found = before[:10], [before[10:]]
    sums = [{"id": id, "vote": sum(truth[id].values())} for id in shown]
    for examples in (False, True):
        for votes in (sums, [{"id": id, **truth[id]} for id in shown]):
            after = collection.feedback(
                votes, case_id=query, examples=examples, filter={"exclude_ids": shown}
            )
            found.append([one["id"] for one in after["neighbors"]])
    return [np.mean([sum(truth[id].values()) for id in ids]) for ids in found]


def run() -> str:
    samples, rows = unseen_lesions(), []
    ids = [sample.id for sample in samples]
    for preset in PRESETS:
        random = np.random.default_rng(0)
        with unseen_collection(preset) as collection:
            votes = [
                mean_votes(collection, query, judged(collection, ids, query, random))
                for query in random.choice(ids, QUERIES, replace=False).tolist()
            ]
        rows.append([f"`{preset}`", *(f"{mean:.2f}" for mean in np.mean(votes, axis=0))])
    header = ("LSRF alone, sums", "Aspects", "With examples, sums", "Aspects")
    return table(("Descriptor", "No feedback", *header), rows)
