"""Stored diagrams, prepared for the bottleneck distance and kept in bounded memory."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from sqlalchemy import Connection

from cornerpoint import limits
from cornerpoint.arrays import Diagram, FloatArray
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.storage import attachments
from cornerpoint.storage.inventory import Inventory
from cornerpoint.topology.diagrams import finite_points
from cornerpoint.topology.scanning import order_by_lifetime
from cornerpoint.topology.sketches import SKETCH_POINTS, longest_lived

_POINTS_A_READ = 1_000_000
_BYTES_AN_ARRAY = 512  # What Python and the cache spend on it beside its numbers.

Key = tuple[int, str, int]
"""Collection, case and revision. What a key stands for never changes, so nothing goes stale."""
Value = TypeVar("Value")


class Prepared(NamedTuple):
    """The diagrams of one case, by polynomial feature; empty where it has none."""

    points: list[FloatArray]
    sketches: FloatArray
    """Shape (diagrams, SKETCH_POINTS, 2)."""


def polynomial_names(features: FeatureSet) -> list[str]:
    return [feature.name for feature in features if feature.kind == "polynomial"]


def prepare(features: FeatureSet, diagrams: Mapping[str, Diagram]) -> Prepared:
    points = [
        order_by_lifetime(finite_points(diagrams.get(name, ()), features.value_range))[0]
        for name in polynomial_names(features)
    ]
    return Prepared(points, np.array([longest_lived(one, SKETCH_POINTS) for one in points]))


class _Shelf(Generic[Value]):
    """Keeps one revision of a case, and drops what was used least lately."""

    def __init__(self, capacity: int) -> None:
        self._entries: OrderedDict[tuple[int, str], tuple[Key, Value, int]] = OrderedDict()
        self._room = capacity
        self._lock = threading.Lock()

    def get(self, key: Key) -> Value | None:
        with self._lock:
            entry = self._entries.get(key[:2])
            if entry is None or entry[0] != key:
                return None
            self._entries.move_to_end(key[:2])
            return entry[1]

    def put(self, key: Key, value: Value, arrays: Sequence[FloatArray]) -> None:
        size = sum(array.nbytes + _BYTES_AN_ARRAY for array in arrays)
        with self._lock:
            if replaced := self._entries.pop(key[:2], None):
                self._room += replaced[2]
            self._entries[key[:2]] = key, value, size
            self._room -= size
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][2]


class DiagramCache:
    """Sketches are small and rule most candidates out, so they outlast the diagrams."""

    def __init__(self, capacity: int = limits.DIAGRAM_CACHE_BYTES) -> None:
        self.sketches: _Shelf[FloatArray] = _Shelf(capacity // 4)
        self.points: _Shelf[list[FloatArray]] = _Shelf(capacity - capacity // 4)


class StoredDiagrams(NamedTuple):
    """The diagrams of some cases, as one snapshot of the database has them."""

    cache: DiagramCache
    connection: Connection
    collection_id: int
    features: FeatureSet
    inventory: Mapping[str, Inventory]

    def sketches(self, ids: Sequence[str]) -> FloatArray:
        """Return shape (cases, diagrams, SKETCH_POINTS, 2)."""
        found = {id: self.cache.sketches.get(self._key(id)) for id in ids}
        for id, prepared in self._load([id for id in ids if found[id] is None]):
            found[id] = prepared.sketches
        return np.array(list(found.values()))

    def points(self, ids: Sequence[str]) -> Iterator[tuple[str, list[FloatArray]]]:
        """Yield each case's `Prepared.points`, in any order."""
        lacking = []
        for id in ids:
            if (points := self.cache.points.get(self._key(id))) is None:
                lacking.append(id)
            else:
                yield id, points
        for id, prepared in self._load(lacking):
            yield id, prepared.points

    def _load(self, ids: Sequence[str]) -> Iterator[tuple[str, Prepared]]:
        """Read a part at a time, since Postgres's driver holds a whole answer in memory."""
        ends = np.cumsum([sum(self.inventory[id].sizes.values()) for id in ids])
        for part in np.unique(ends // _POINTS_A_READ):
            some = [ids[place] for place in np.flatnonzero(ends // _POINTS_A_READ == part).tolist()]
            for id, diagrams in attachments.read_diagrams(
                self.connection, self.collection_id, some
            ):
                prepared = prepare(self.features, diagrams)
                self.cache.sketches.put(self._key(id), prepared.sketches, [prepared.sketches])
                self.cache.points.put(self._key(id), prepared.points, prepared.points)
                yield id, prepared

    def _key(self, id: str) -> Key:
        return self.collection_id, id, self.inventory[id].revision
