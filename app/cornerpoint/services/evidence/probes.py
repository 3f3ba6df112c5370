"""Neighborhoods: a query's, and those of a sample of the collection's own lesions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array, FloatArray, IntArray
from cornerpoint.errors import NotFoundError
from cornerpoint.index.layout import Weighting
from cornerpoint.index.records import Labels, Selection, first_of_each_lesion
from cornerpoint.learning.cohort import Cohort
from cornerpoint.learning.evidence import NEIGHBORS, weighted_shares
from cornerpoint.learning.familiarity import distance_pattern
from cornerpoint.services.evidence.census import Classes
from cornerpoint.services.runtime.service import View

PROBES = 1_200
_CANDIDATES = 20_000
_FETCHED_AT_ONCE = 1_000


class Neighborhood(NamedTuple):
    """Of one query. With a first axis more, of many."""

    shares: FloatArray
    """Shape (families,): the `weighted_shares` of its nearest diagnosed lesions."""
    nearest: FloatArray
    """Shape (): the distance to the first."""
    pattern: FloatArray
    """Shape (features,): their `distance_pattern`."""


def neighborhood_of(
    view: View, classes: Classes, diagnoses: Sequence[str | None], distances: FloatArray
) -> Neighborhood | None:
    """Summarize the nearest lesions' diagnoses, and their distances, shape (n, features)."""
    # A label that is newer than `classes` is passed over.
    found = [classes.codes[label] for label in diagnoses[:NEIGHBORS] if label in classes.codes]
    if not found:
        return None
    defaults = view.defaults
    slots = defaults.distance.metrics.indexed.slots
    shares = weighted_shares(np.array(found), len(classes.names))
    pattern = distance_pattern(distances[:NEIGHBORS] / defaults.calibration.scales[slots])
    return Neighborhood(shares, distances[0] @ defaults.weighting.factors[slots], pattern)


def search_neighborhood(
    view: View,
    classes: Classes,
    row: Float32Array,
    selection: Selection,
    weighting: Weighting,
    exact: bool = True,
) -> Neighborhood | None:
    hits = view.index.search(row, weighting, NEIGHBORS, replace(selection, labeled=True), exact)
    distances = hits.distances.take(view.defaults.distance.metrics.indexed.slots, axis=1)
    return neighborhood_of(view, classes, [case.diagnosis for case in hits.labels], distances)


class Probes(NamedTuple):
    ids: list[str]
    truth: IntArray
    stands_for: FloatArray
    found: Neighborhood

    def take(self, kept: BoolArray) -> "Probes":
        ids = [id for id, is_kept in zip(self.ids, kept, strict=True) if is_kept]
        found = Neighborhood(*(field[kept] for field in self.found))
        return Probes(ids, self.truth[kept], self.stands_for[kept], found)


def search_probes(view: View, classes: Classes) -> Probes:
    """Search for a seeded sample of the lesions that are new to the preset's models."""
    ids, truth, weights, found = [], [], [], []
    for case, weight in _sample(view, classes):
        if not view.index.is_open:
            raise NotFoundError("the collection was deleted")
        for labels, row in zip(*view.index.fetch([case.id]), strict=True):
            others = Selection().without_patient_of(labels)
            if near := search_neighborhood(view, classes, row, others, view.defaults.weighting):
                ids.append(case.id)
                truth.append(classes.codes[str(case.diagnosis)])
                weights.append(weight)
                found.append(near)
    stacked = Neighborhood(*(np.array([near[at] for near in found]) for at in range(3)))
    return Probes(ids, np.array(truth, np.int64), np.array(weights), stacked)


def labels_of(view: View, ids: Sequence[str]) -> list[Labels]:
    """Return the labels, without metadata, of those cases that are there and have a diagnosis."""
    labels: list[Labels] = []
    for start in range(0, len(ids), _FETCHED_AT_ONCE):
        fetched, _ = view.index.fetch(ids[start : start + _FETCHED_AT_ONCE])
        labels += [case._replace(metadata="{}") for case in fetched if case.diagnosis is not None]
    return labels


def _sample(view: View, classes: Classes) -> list[tuple[Labels, float]]:
    """Return one picture of each lesion drawn, and how many lesions it stands for."""
    ids = view.index.members(Selection(labeled=True))
    chosen = np.random.default_rng(0).permutation(len(ids))[:_CANDIDATES]
    labels = [
        c for c in labels_of(view, [ids[at] for at in chosen]) if c.diagnosis in classes.codes
    ]
    labels = [labels[at] for at in first_of_each_lesion(labels, range(len(labels)))]
    families = [classes.names[classes.codes[str(case.diagnosis)]] for case in labels]
    cohort = Cohort.of(families, [None] * len(labels))

    # Looking at a picture costs as much as searching for it, so look at few unless some are known.
    cases, stands_for = cohort.draw(PROBES)
    if view.defaults.learned.among([labels[at].id for at in cases]).any():
        wider = cohort.draw(5 * PROBES)
        is_new = ~view.defaults.learned.among([labels[at].id for at in wider.cases])
        kept = cohort.take(wider.cases[is_new]).draw(PROBES)
        cases = wider.cases[is_new][kept.cases]
        stands_for = wider.stands_for[is_new][kept.cases] * kept.stands_for
    return [(labels[at], weight) for at, weight in zip(cases, stands_for.tolist(), strict=True)]
