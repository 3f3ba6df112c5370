"""Round after round of votes on HAM10000: does the answer settle?"""

import numpy as np

from benchmarks.feedback.voting import balanced, unseen_collection, unseen_lesions
from benchmarks.measuring import table

ROUNDS = 6


def rounds(collection, sample):
    """Yield each round's precision, and its shares of new cases and of cases that came back."""
    neighbors, votes, last = collection.search(case_id=sample.id)["neighbors"], {}, set()
    for _ in range(ROUNDS + 1):
        shown = {one["id"] for one in neighbors}
        precision = np.mean([one["diagnosis"] == sample.diagnosis for one in neighbors])
        yield precision, len(shown - last) / 10, len((shown - last) & set(votes)) / 10
        if shown - set(votes):
            votes |= {one["id"]: 3 * (one["diagnosis"] == sample.diagnosis) for one in neighbors}
            ballot = [{"id": case, "vote": vote} for case, vote in votes.items()]
            neighbors = collection.feedback(ballot, case_id=sample.id)["neighbors"]
        last = shown


def run() -> str:
    samples = unseen_lesions()
    with unseen_collection("hybrid") as collection:
        means = balanced([list(rounds(collection, sample)) for sample in samples], samples)
    labels = ("Balanced precision@10", "Share not in the answer before", "Share that came back")
    rows = [(label, *(f"{x:.3f}" for x in row)) for label, row in zip(labels, means.T, strict=True)]
    return table(("Rounds of votes", *map(str, range(ROUNDS + 1))), rows)
