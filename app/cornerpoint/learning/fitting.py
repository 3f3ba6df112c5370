"""Feature weights learned from diagnoses, by neighborhood components analysis.

Each anchor case picks a neighbor at random, the nearer the likelier. The weights make it likely
that this neighbor has the anchor's diagnosis, with every diagnosis counting alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array, FloatArray, IntArray
from cornerpoint.index.distances import feature_distances
from cornerpoint.index.layout import Layout
from cornerpoint.learning.cohort import Cohort, Draw

FOLDS = 5
ANCHORS = 1_500
GALLERY = 3_000
CANDIDATES = 192
_PULL = 0.05


class Fit(NamedTuple):
    weights: FloatArray
    """Shape (features,), summing to 1: fitted on all lesions."""
    folds: IntArray
    """Shape (n,): each case's fold."""
    fold_weights: FloatArray
    """Shape (FOLDS, features): fitted without the fold's lesions, so fair to score them with."""


@dataclass(frozen=True)
class Neighborhoods:
    anchors: IntArray
    candidates: IntArray
    stands_for: Float32Array
    distances: Float32Array


def fit(
    layout: Layout,
    units: FloatArray,
    scales: FloatArray,
    start: FloatArray,
    rows: Float32Array,
    cohort: Cohort,
    gallery: Draw | None = None,
) -> Fit:
    """Fit weights to `rows`, shape (n, width), from the weights `start`, shape (features,)."""
    start = start / start.sum()
    gallery = gallery or cohort.draw(len(cohort))
    anchors = gallery.cases[cohort.take(gallery.cases).draw(ANCHORS).cases]
    near = _neighborhoods(layout, units, scales, start, rows, cohort, anchors, gallery)
    folds = cohort.folds(FOLDS)
    fitted = [_descend(near, cohort, start, folds != fold) for fold in range(FOLDS + 1)]
    return Fit(fitted[-1], folds, np.array(fitted[:-1]))


def _neighborhoods(
    layout: Layout,
    units: FloatArray,
    scales: FloatArray,
    start: FloatArray,
    rows: Float32Array,
    cohort: Cohort,
    anchors: IntArray,
    gallery: Draw,
) -> Neighborhoods:
    count = min(CANDIDATES, len(gallery.cases))
    candidates = np.empty((len(anchors), count), np.int64)
    stands_for = np.empty((len(anchors), count), np.float32)
    distances = np.empty((len(anchors), count, len(start)), np.float32)
    gallery_rows = rows
    steps = np.arange(count + 1)
    edges = steps + ((len(gallery.cases) - count) * (steps / count) ** 4).astype(np.int64)
    for place, anchor in enumerate(anchors):
        scaled = (
            feature_distances(
                layout, units, rows[np.searchsorted(gallery.cases, anchor)], gallery_rows
            )
            / scales
        )
        picked = np.argsort(scaled @ start)[(edges[:-1] + edges[1:]) // 2]
        candidates[place] = gallery.cases[picked]
        stands_for[place] = gallery.stands_for[picked] * np.diff(edges)
        distances[place] = np.minimum(scaled[picked], 1e3)
    stands_for[cohort.lesions[candidates] == cohort.lesions[anchors, None]] = 0
    return Neighborhoods(anchors, candidates, stands_for, distances)


def _descend(near: Neighborhoods, cohort: Cohort, start: FloatArray, seen: BoolArray) -> FloatArray:
    from scipy.optimize import minimize

    truth = cohort.diagnoses[near.anchors]
    alike = cohort.diagnoses[near.candidates] == truth[:, None]
    offsets = np.log(near.stands_for * seen[near.candidates] + 1e-30)
    active = seen[near.anchors]
    importance = active / np.maximum(np.bincount(truth, active), 1)[truth]
    importance /= importance.sum()
    flat = near.distances.reshape(-1, len(start))

    def loss(weights: FloatArray) -> tuple[float, FloatArray]:
        logits = offsets - (flat @ weights.astype(np.float32)).reshape(alike.shape)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        right = (odds * alike).sum(axis=1)
        slopes = odds * (alike - right[:, None]) * (importance / (right + 0.05))[:, None]
        away = weights - 20 * start
        value = -importance @ np.log(right + 0.05) + _PULL * away @ away / 20
        return value, slopes.astype(np.float32).ravel() @ flat + _PULL * away / 10

    bounds = [(0, None)] * len(start)
    options = {"maxiter": 40, "ftol": 1e-5}
    found = minimize(loss, 20 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    weights: FloatArray = found.x
    return weights / weights.sum() if weights.any() else start
