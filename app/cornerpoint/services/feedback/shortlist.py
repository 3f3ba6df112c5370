"""The cases that a query's votes speak for: shortlisted by the index, and ordered by examples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.descriptor.distance import Distance
from cornerpoint.descriptor.features import HISTOGRAM
from cornerpoint.index.records import Hits, Labels
from cornerpoint.learning.embedding import PolarEmbedding, fit_center
from cornerpoint.learning.examples import Examples
from cornerpoint.learning.votes import TOP_VOTE, Votes
from cornerpoint.services.runtime.mirror import View
from cornerpoint.services.search.queries import Question
from cornerpoint.storage.cases import vector_rows

NEAR_THE_QUERY = 20
NEAR_THE_IDEAL = 64
_SURVEYED_CASES = 512
# The center of a few cases would give them away after their deletion, so it is never stored.
_TOO_FEW_TO_STORE = 16

LesionKey = tuple[bool, str]


def lesion_of(case: Labels) -> LesionKey:
    """A case with no lesion id is a lesion of its own."""
    return case.lesion_id is None, case.lesion_id or case.id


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
    examples = Examples(
        _embedding(question), question.row, ballot.rows, _on_index(question, ballot)
    )
    weights = question.distance.weights
    weights = weights + ballot.votes.graded * (refitted.weights - weights)
    # Summed terms prune far better than their maximum, and the chart sums them too.
    weighting = question.view.defaults.without_transport(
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


def _on_index(question: Question, ballot: Ballot) -> Votes:
    """The index has one more feature, the color centroid, of the histogram's aspect."""
    features, votes = question.view.features, ballot.votes
    if features.colors is None:
        return votes
    return replace(votes, aspects=[*votes.aspects, votes.aspects[features.positions[HISTOGRAM]]])


def _embedding(question: Question) -> PolarEmbedding:
    """Weigh as before the votes: weights refitted to ten cases predict new ones worse."""
    view, distance = question.view, question.distance
    own_scales = view.defaults.scales(distance.color_metric)
    weights = replace(distance, scales=distance.scales / own_scales).weighting.factors
    if len(view.index) <= _TOO_FEW_TO_STORE:
        found = _center(view)
    else:
        found = view.defaults.statistic("center", lambda: _center(view))
    return PolarEmbedding.of(view.features.index_layout, distance.units, found, weights)


def _center(view: View) -> FloatArray:
    features, defaults = view.features, view.defaults
    vectors = (case.vector for case in defaults.statistics.sample(_SURVEYED_CASES))
    rows = features.indexed(vector_rows(vectors, features.layout.width))
    return fit_center(features.index_layout, defaults.calibration.units, rows)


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
    """Return the `limit` best and their ties. The first `voted` oust their lesions' others."""
    order = np.argsort(scores, kind="stable")
    best: dict[LesionKey, int] = {}
    for at in [*order[order < voted].tolist(), *order[order >= voted].tolist()]:
        best.setdefault(lesion_of(labels[at]), at)
    chosen = np.array(list(best.values()), np.int64)
    if len(chosen) > limit:
        chosen = chosen[scores[chosen] <= np.sort(scores[chosen])[limit - 1]]
    return list(chosen.tolist())
