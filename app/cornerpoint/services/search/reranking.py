"""Ordering a search's candidates by the bottleneck distances of their diagrams."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cornerpoint import limits
from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.descriptor.calibration import sample_pairs, typical
from cornerpoint.descriptor.distance import Distance
from cornerpoint.errors import InvalidError, NotFoundError, TooLargeError
from cornerpoint.index.records import Hits
from cornerpoint.services.runtime.diagram_cache import (
    Prepared,
    StoredDiagrams,
    polynomial_names,
    prepare,
)
from cornerpoint.services.runtime.mirror import View
from cornerpoint.services.search.pruning import nearest_within_bounds
from cornerpoint.services.search.queries import Question
from cornerpoint.storage import attachments, inventory
from cornerpoint.topology.bottleneck import cover
from cornerpoint.topology.diagrams import finite_points
from cornerpoint.topology.sketches import longest_lived, lower_bounds

_SCALE_CASES = 64
_SCALE_PAIRS = 512
# Shorter-lived points seldom move a real distance, and without them a scale's cost has a ceiling.
_SCALE_POINTS = 128


class Reranked(NamedTuple):
    hits: Hits
    """In the new order, with the distances of their vectors."""
    distance: Distance
    """With the bottleneck distance's scales in place of the polynomial features'."""
    distances: FloatArray
    """Shape (n, features). A polynomial feature that weighs nothing is not measured anew."""
    totals: FloatArray


def rerank(question: Question, candidates: Hits) -> Reranked:
    """Return the `limit` nearest `candidates`, each polynomial feature measured by its diagram."""
    view, features = question.view, question.view.features
    names = polynomial_names(features)
    if not names:
        raise InvalidError("rerank: this collection has no feature that is a diagram's polynomial")
    if question.case_id is None and not question.diagrams:
        raise InvalidError("rerank: the query has only vectors; send its `diagrams`")
    columns = np.array([features.positions[name] for name in names])
    weighed = {
        names[slot]: int(slot) for slot in np.flatnonzero(question.distance.weights[columns])
    }
    scales = question.distance.scales.copy()
    scales[columns] = view.defaults.statistic("bottleneck", lambda: _typical_distances(view))
    distance = replace(question.distance, scales=scales)

    places = {case.id: place for place, case in enumerate(candidates.labels)}
    with view.database.reading() as connection:
        asked = [*places, *filter(None, [question.case_id])]
        listed = inventory.of_cases(connection, view.id, asked)
        stored = StoredDiagrams(view.diagram_cache, connection, view.id, features, listed)
        ids = [id for id in places if id in listed]  # The others were deleted just now.
        _check(question, list(weighed), ids, listed)
        alive = np.array([places[id] for id in ids], dtype=np.int64)
        distances = candidates.distances[alive]
        if weighed and ids:
            query = _query(question, stored)
            sketches = stored.sketches(ids)
            for slot in weighed.values():
                bounds = lower_bounds(query.sketches[slot], np.ascontiguousarray(sketches[:, slot]))
                distances[:, columns[slot]] = bounds

        def distances_of(batch: IntArray) -> FloatArray:
            rows = {ids[row]: row for row in batch}
            for id, points in stored.points(list(rows)) if weighed else ():
                known = distances[rows[id]]
                for slot in weighed.values():
                    floor = known[columns[slot]]
                    known[columns[slot]] = cover(query.points[slot], points[slot], floor).threshold
            return distances[batch]

        labels, limit = [candidates.labels[place] for place in alive], question.options.limit
        found = nearest_within_bounds(
            labels, distance.totals(distances), distances_of, distance, limit, one_per_lesion=True
        )

    kept = alive[found.places]
    hits = Hits(
        [labels[place] for place in found.places],
        candidates.rows[kept],
        candidates.distances[kept],
        candidates.totals[kept],
        candidates.exact,
    )
    return Reranked(hits, distance, found.distances, found.totals)


def _check(
    question: Question,
    names: Sequence[str],
    ids: Sequence[str],
    listed: Mapping[str, inventory.Inventory],
) -> None:
    """Refuse, before any diagram is read, where one is lacking or they are too large."""
    if question.case_id is None:
        own = {name: len(diagram) for name, diagram in question.diagrams.items()}
        points = _count(own, names, "the query", "send it in `diagrams`") * len(ids)
    elif question.case_id in listed:
        own, owner = listed[question.case_id].sizes, f"the query's case {question.case_id!r}"
        points = _count(own, names, owner, "store it with its diagrams") * len(ids)
    else:
        raise NotFoundError(f"case_id: the case {question.case_id!r} has just been deleted")
    for id in ids:
        remedy = "store it with its diagrams, or filter it out"
        points += _count(listed[id].sizes, names, f"case {id!r}", remedy)
    if points > limits.RERANK_POINTS:
        raise TooLargeError(
            f"rerank: the pairs of diagrams have {points:,} points, and the limit is "
            f"{limits.RERANK_POINTS:,}; ask for fewer candidates"
        )


def _count(sizes: Mapping[str, int], names: Sequence[str], owner: str, remedy: str) -> int:
    try:
        return sum(map(sizes.__getitem__, names))
    except KeyError as lacking:
        raise InvalidError(
            f"rerank: {owner} has a vector for {lacking} but no diagram; {remedy}"
        ) from None


def _query(question: Question, stored: StoredDiagrams) -> Prepared:
    if question.case_id is None:
        return prepare(stored.features, question.diagrams)
    ((_, points),) = stored.points([question.case_id])
    return Prepared(points, stored.sketches([question.case_id])[0])


def _typical_distances(view: View) -> FloatArray:
    """Return the mean bottleneck distance of each polynomial feature over a seeded sample."""
    features = view.features
    samples: dict[str, list[FloatArray]] = {name: [] for name in polynomial_names(features)}
    with view.database.reading() as connection:
        for id in inventory.sample_with_diagrams(connection, view.id, _SCALE_CASES):
            diagrams = dict(attachments.read_diagrams(connection, view.id, [id]))[id]
            for name in samples.keys() & diagrams.keys():
                points = finite_points(diagrams[name], features.value_range)
                samples[name].append(longest_lived(points, _SCALE_POINTS))
    scales = []
    for sample in samples.values():
        pairs = zip(*sample_pairs(len(sample), _SCALE_PAIRS), strict=True)
        distances = [cover(sample[a], sample[b], 0.0).threshold for a, b in pairs]
        scales.append(typical(np.reshape(distances, (-1, 1))))
    return np.concatenate(scales)
