"""The cases of one collection, in memory."""

import json
import threading
from collections import Counter
from collections.abc import Sequence

import numpy as np

from cornerpoint.arrays import Float32Array
from cornerpoint.index.distances import feature_distances
from cornerpoint.index.layout import Layout, Metric, Weighting
from cornerpoint.index.records import Condition, Hits, Labels, Selection


class CaseIndex:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._cases: dict[str, tuple[Labels, Float32Array]] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._cases)

    def reserve(self, count: int) -> None:
        """Announce that `count` cases are about to be added."""

    def apply(self, labels: Sequence[Labels], rows: Float32Array, deleted: Sequence[str]) -> None:
        with self._lock:
            for name in deleted:
                self._cases.pop(name, None)
            for label, row in zip(labels, np.array(rows, np.float32), strict=True):
                self._cases[label.id] = label, row

    def tune(self, weighting: Weighting) -> None:
        """Name the collection's usual weighting."""

    def search(
        self,
        query: Float32Array,
        weighting: Weighting,
        limit: int,
        selection: Selection,
        exact: bool = True,
    ) -> Hits:
        with self._lock:
            labels, rows = self.fetch(self._members(selection))
        distances = feature_distances(self.layout, weighting.units, query, rows)
        totals = weighting.total(distances)
        kept: list[int] = []
        seen = set()
        for at in np.argsort(totals, kind="stable"):
            lesion = labels[at].lesion_id
            if len(kept) < limit and not (selection.one_per_lesion and lesion in seen):
                kept.append(at)
                if lesion is not None:
                    seen.add(lesion)
        return Hits([labels[at] for at in kept], rows[kept], distances[kept], totals[kept], True)

    def fetch(self, ids: Sequence[str]) -> tuple[list[Labels], Float32Array]:
        found = [case for name in ids if (case := self._cases.get(name))]
        rows = np.array([row for _, row in found], np.float32).reshape(-1, self.layout.width)
        return [label for label, _ in found], rows

    def members(self, selection: Selection) -> list[str]:
        with self._lock:
            return self._members(selection)

    def _members(self, selection: Selection) -> list[str]:
        return sorted(name for name, case in self._cases.items() if _selects(selection, case[0]))

    def diagnosis_counts(self) -> dict[str, int]:
        with self._lock:
            diagnoses = (label.diagnosis for label, _ in self._cases.values())
            return dict(Counter(diagnosis for diagnosis in diagnoses if diagnosis is not None))

    def close(self) -> None:
        """Stop background work."""


def _selects(selection: Selection, label: Labels) -> bool:
    return (
        (selection.diagnoses is None or label.diagnosis in selection.diagnoses)
        and selection.labeled in (None, label.diagnosis is not None)
        and (selection.ids is None or label.id in selection.ids)
        and label.id not in selection.exclude_ids
        and label.lesion_id not in selection.exclude_lesions
        and all(
            _meets(condition, json.loads(label.metadata).get(key))
            for key, condition in selection.metadata.items()
        )
    )


def _meets(condition: Condition, value: object) -> bool:
    if not isinstance(value, str | int | float):
        return False
    if condition.among is not None and not any(
        value == one and isinstance(value, bool) == isinstance(one, bool) for one in condition.among
    ):
        return False
    if isinstance(value, str | bool):
        return (condition.gte, condition.gt, condition.lte, condition.lt) == (None,) * 4
    return (
        (condition.gte is None or value >= condition.gte)
        and (condition.gt is None or value > condition.gt)
        and (condition.lte is None or value <= condition.lte)
        and (condition.lt is None or value < condition.lt)
    )


def warm_up() -> None:
    """Compile the kernels."""
    row = np.zeros((1, 2), np.float32)
    feature_distances(Layout((2,), (Metric.MODULUS,)), np.ones(2), row[0], row)
