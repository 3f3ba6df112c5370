"""Ranking by examples: the index shortlists cases, and the voted ones predict their votes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.descriptor.distance import Distance
from cornerpoint.index.records import Hits, Labels, first_of_each_lesion
from cornerpoint.learning.embedding import PolarEmbedding
from cornerpoint.learning.examples import Examples
from cornerpoint.learning.votes import TOP_VOTE, Votes
from cornerpoint.services.search.queries import Question

NEAR_THE_QUERY = 20
NEAR_THE_IDEAL = 64


class Ballot(NamedTuple):
    """The voted cases, in the order of their votes."""

    labels: Sequence[Labels]
    rows: Float32Array
    votes: Votes


def by_examples(
    question: Question, near: Hits, ballot: Ballot, refitted: Distance, limit: int
) -> tuple[Hits, FloatArray]:
    """Return the best cases, with their distances under `refitted`, and their ascending scores.

    `near` are the cases nearest to the query before the votes.
    """
    on_index = replace(ballot.votes, aspects=question.view.features.index_aspects)
    examples = Examples(_embedding(question), question.row, ballot.rows, on_index)
    weights = question.distance.weights
    weights = weights + ballot.votes.graded * (refitted.weights - weights)
    # Summed terms prune far better than their maximum, and the embedding sums them too.
    weighting = question.view.defaults.approximate(
        replace(refitted, weights=weights, combine="sum")
    )
    ideal = question.view.index.search(
        examples.ideal(), weighting, max(NEAR_THE_IDEAL, 2 * limit), question.selection, exact=False
    )
    # A voted case needs no prediction, and stands for all the pictures of its lesion.
    admitted = _admitted(question, near, ballot.labels)
    labels = [*(ballot.labels[at] for at in admitted), *near.labels, *ideal.labels]
    rows = np.vstack([ballot.rows[admitted], near.rows, ideal.rows])
    distances = refitted.per_feature(question.row, rows)
    totals = refitted.totals(distances)
    usual = float(refitted.totals(refitted.per_feature(question.row, ballot.rows)).mean())
    votes = examples.predicted_votes(rows, totals, usual)
    votes[: len(admitted)] = ballot.votes.counts[admitted]
    scores = 1 - votes / TOP_VOTE

    chosen = _best_of_each_lesion(labels, scores, len(admitted), limit)
    best = sorted(chosen, key=lambda at: (scores[at], totals[at], labels[at].id))[:limit]
    hits = Hits([labels[at] for at in best], rows[best], distances[best], totals[best], False)
    return hits, scores[best]


def _embedding(question: Question) -> PolarEmbedding:
    """Use the weights from before the votes: refitted to ten cases, they predict worse."""
    view, distance = question.view, question.distance
    own_scales = view.defaults.scales(distance.color_metric)
    weights = replace(distance, scales=distance.scales / own_scales).weighting.factors
    layout, center = view.features.index_layout, view.defaults.center()
    return PolarEmbedding.of(layout, distance.units, center, weights)


def _admitted(question: Question, near: Hits, voted: Sequence[Labels]) -> list[int]:
    """Return the positions of the voted cases that the query's filter lets through."""
    passed = {case.id for case in near.labels}
    doubtful = {case.id for case in voted} - passed
    if question.selection.ids is not None:
        doubtful &= set(question.selection.ids)
    if doubtful:
        passed.update(question.view.index.members(replace(question.selection, ids=list(doubtful))))
    return [at for at, case in enumerate(voted) if case.id in passed]


def _best_of_each_lesion(
    labels: Sequence[Labels], scores: FloatArray, voted: int, limit: int
) -> list[int]:
    """Return the `limit` best and their ties. The first `voted` cases stand for their lesions."""
    order = np.argsort(scores, kind="stable")
    ranked = [*order[order < voted].tolist(), *order[order >= voted].tolist()]
    chosen = np.array(first_of_each_lesion(labels, ranked), np.int64)
    if len(chosen) > limit:
        chosen = chosen[scores[chosen] <= np.sort(scores[chosen])[limit - 1]]
    return list(chosen.tolist())
