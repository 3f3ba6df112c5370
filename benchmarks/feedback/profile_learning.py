"""How soon a profile finds the neighbors of a clinician who judges by hidden weights."""

import numpy as np

from benchmarks.feedback.voting import PRESETS, unseen_collection, unseen_lesions
from benchmarks.measuring import table

CLINICIANS = 8
CHECKS = (0, 1, 3, 10, 20, 30, 60)
NEW_QUERIES = 40
VOTES_BY_RANK = (3, 3, 3, 2, 2, 1, 1, 0, 0, 0)

TASTES = {
    "all features, at random": lambda random, count: random.dirichlet(np.ones(count)),
    "four features": lambda random, count: (random.permutation(count) < 4) / 4,
}


def ids(result) -> set[str]:
    return {neighbor["id"] for neighbor in result["neighbors"]}


def curve(collection, profile: str, hidden: dict[str, float], cases: list[str]):
    """Yield the share of the true ten nearest that the profile finds, at each of `CHECKS`."""
    new, taught = cases[:NEW_QUERIES], cases[NEW_QUERIES:]
    truths = {case: ids(collection.search(case_id=case, weights=hidden)) for case in new}
    for count, case in enumerate(taught[: CHECKS[-1] + 1]):
        if count in CHECKS:
            found = [ids(collection.search(case_id=q, profile=profile)) & truths[q] for q in new]
            yield np.mean([len(both) / 10 for both in found])
        shown = list(ids(collection.search(case_id=case, profile=profile)))
        ranked = collection.search(case_id=case, weights=hidden, filter={"ids": shown})["neighbors"]
        votes = [{"id": n["id"], "vote": v} for n, v in zip(ranked, VOTES_BY_RANK, strict=True)]
        collection.feedback(votes, case_id=case, profile=profile)


def run() -> str:
    cases, rows = [sample.id for sample in unseen_lesions()], []
    for preset in PRESETS:
        with unseen_collection(preset) as collection:
            features, random = collection.view.features, np.random.default_rng(2)
            for taste, draw in TASTES.items():
                curves = []
                for clinician in range(CLINICIANS):
                    hidden = features.named(draw(random, len(features)))
                    order = random.permutation(cases).tolist()
                    curves.append(list(curve(collection, f"{taste} {clinician}", hidden, order)))
                rows.append((f"`{preset}`", taste, *(f"{x:.1%}" for x in np.mean(curves, axis=0))))
    return table(("Descriptor", "Hidden weights on", *map(str, CHECKS)), rows)
