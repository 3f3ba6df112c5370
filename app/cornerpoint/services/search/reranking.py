"""Ordering a search's candidates by the bottleneck distances of their diagrams."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from cornerpoint import limits
from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.descriptor.distance import Distance
from cornerpoint.descriptor.metrics import Bottleneck, PreparedDiagrams
from cornerpoint.errors import InvalidError, NotFoundError, TooLargeError
from cornerpoint.index.records import Hits
from cornerpoint.services.runtime.diagram_cache import Key
from cornerpoint.services.runtime.service import View
from cornerpoint.services.search.queries import Question
from cornerpoint.services.search.refining import refine
from cornerpoint.storage import attachments, inventory

_POINTS_A_READ = 1_000_000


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
    view, limit = question.view, question.options.limit
    every = Bottleneck.of(view.features)
    if not every.names:
        raise InvalidError("rerank: this collection has no feature that is a diagram's polynomial")
    if question.case_id is None and not question.diagrams:
        raise InvalidError("rerank: the query has only vectors; send its `diagrams`")
    scales = question.distance.scales.copy()
    scales[every.positions] = every.scales(view.defaults)
    distance = replace(question.distance, scales=scales)
    metric = every.only(distance.weights > 0)

    ids = [case.id for case in candidates.labels]
    with view.database.reading() as connection:
        listed = inventory.of_cases(connection, view.id, [*ids, *filter(None, [question.case_id])])
        alive = np.flatnonzero([id in listed for id in ids])  # The others were deleted just now.
        labels = [candidates.labels[at] for at in alive.tolist()]
        ids = [case.id for case in labels]
        _check(question, [metric.names[slot] for slot in metric.slots], ids, listed)
        stored = _StoredDiagrams(view, connection, metric, listed, ids)
        own = question.case_id
        query = metric.prepare(question.diagrams) if own is None else stored.prepared(own)
        known = candidates.distances[alive]
        found = refine(metric, (query, stored), labels, known, distance, limit, one_per_lesion=True)

    kept = alive[found.chosen]
    hits = Hits(
        [labels[at] for at in found.chosen],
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


class _StoredDiagrams(NamedTuple):
    """The diagrams of the candidates `ids`, from the cache or from one snapshot of the database."""

    view: View
    connection: Connection
    metric: Bottleneck
    listed: Mapping[str, inventory.Inventory]
    ids: Sequence[str]

    def sketches(self) -> FloatArray:
        """Return shape (candidates, diagrams, SKETCH_POINTS, 2)."""
        found = {id: self.view.diagram_cache.sketches.get(self._key(id)) for id in self.ids}
        for id, prepared in self._load([id for id in self.ids if found[id] is None]):
            found[id] = prepared.sketches
        return np.array(list(found.values()))

    def points(self, chosen: IntArray) -> Iterator[tuple[int, list[FloatArray]]]:
        """Yield each position in `chosen` with that candidate's points, in any order."""
        lacking = {}
        for row, id in enumerate(map(self.ids.__getitem__, chosen.tolist())):
            if (points := self.view.diagram_cache.points.get(self._key(id))) is None:
                lacking[id] = row
            else:
                yield row, points
        for id, prepared in self._load(list(lacking)):
            yield lacking[id], prepared.points

    def prepared(self, id: str) -> PreparedDiagrams:
        cache, key = self.view.diagram_cache, self._key(id)
        points, sketches = cache.points.get(key), cache.sketches.get(key)
        if points is None or sketches is None:
            return dict(self._load([id])).get(id) or self.metric.prepare({})
        return PreparedDiagrams(points, sketches)

    def _load(self, ids: Sequence[str]) -> Iterator[tuple[str, PreparedDiagrams]]:
        """Read a part at a time, since Postgres's driver holds a whole answer in memory."""
        cache = self.view.diagram_cache
        parts = np.cumsum([sum(self.listed[id].sizes.values()) for id in ids]) // _POINTS_A_READ
        for part in np.unique(parts):
            some = [ids[at] for at in np.flatnonzero(parts == part).tolist()]
            for id, diagrams in attachments.read_diagrams(self.connection, self.view.id, some):
                prepared = self.metric.prepare(diagrams)
                cache.sketches.put(self._key(id), prepared.sketches, [prepared.sketches])
                cache.points.put(self._key(id), prepared.points, prepared.points)
                yield id, prepared

    def _key(self, id: str) -> Key:
        return self.view.id, id, self.listed[id].revision
