"""The papers' tables for PH², beside ours."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks import datasets
from benchmarks.distances.diagram_distances import bottleneck_matrix
from benchmarks.fixtures.described import described
from benchmarks.measuring import table
from benchmarks.retrieval.neighbors import nearest_lesions
from cornerpoint.arrays import FloatArray, IntArray
from cornerpoint.descriptor.calibration import calibrate, typical
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.index.distances import feature_distances
from cornerpoint.learning.cohort import Cohort
from cornerpoint.learning.fitting import FOLDS, fit
from cornerpoint.learning.metrics import CALLING_SHARE, score
from cornerpoint.topology.diagrams import finite_points

# Accuracy, sensitivity and specificity, from tables 2 and 3 of "Symmetric functions for fast image
# retrieval with persistent homology". Each function has them under bottleneck, T and R.
PUBLISHED_ALONE = {
    "intensity": ((73.5, 62.5, 76.3), (77.5, 80.0, 76.9), (72.5, 60.0, 75.6)),
    "blue": ((75.5, 52.5, 81.3), (76.5, 70.0, 78.1), (72.0, 52.5, 76.9)),
    "green": ((74.5, 60.0, 78.1), (73.5, 72.5, 73.8), (71.0, 70.0, 71.3)),
    "red": ((79.5, 75.0, 80.6), (74.5, 77.5, 73.8), (72.5, 65.0, 74.4)),
    "excess_blue": ((91.5, 87.5, 92.5), (91.0, 95.0, 90.0), (91.5, 92.5, 91.3)),
    "excess_green": ((79.5, 90.0, 76.9), (81.5, 87.5, 80.0), (80.0, 87.5, 78.1)),
    "excess_red": ((84.0, 87.5, 83.1), (89.5, 92.5, 88.8), (88.0, 92.5, 86.9)),
    "darkness": ((82.5, 72.5, 85.0), (80.5, 70.0, 83.1), (84.5, 60.0, 90.6)),
    "rim_intensity": ((79.5, 65.0, 83.1), (82.0, 75.0, 83.8), (79.0, 67.5, 81.9)),
    "radius": ((84.5, 80.0, 85.6), (77.5, 87.5, 75.0), (76.5, 85.0, 74.4)),
    "inverse_radius": ((82.0, 67.5, 85.6), (77.5, 85.0, 75.6), (74.0, 87.5, 70.6)),
}
PUBLISHED_BOTTLENECK = (96.0, 95.0, 96.3)
PUBLISHED_TOGETHER = {
    ("T", 5): (96.0, 90.0, 97.5),
    ("T", 10): (95.5, 92.5, 96.3),
    ("T", 20): (97.5, 95.0, 98.1),
    ("T", 50): (97.0, 92.5, 98.1),
    ("R", 5): (97.5, 95.0, 98.1),
    ("R", 10): (97.5, 97.5, 97.5),
    ("R", 20): (97.0, 92.5, 98.1),
    ("R", 50): (97.0, 95.0, 97.5),
}
SEARCH_STEPS = 1_500


class Variant(NamedTuple):
    distances: FloatArray
    """Shape (features, lesions, lesions), each divided by its scale."""
    fitted: FloatArray | None
    """Shape (FOLDS + 1, features): the weights of `fit` without each fold, and on all lesions."""


def run() -> str:
    samples, measured = datasets.ph2(), described("ph2", "published")
    kinds = ["melanoma" if sample.diagnosis == "melanoma" else "nevus" for sample in samples]
    cohort = Cohort.of(kinds, [sample.lesion_id for sample in samples])

    variants = {}
    for (transform, k), per_point in itertools.product(PUBLISHED_TOGETHER, (True, False)):
        descriptor = Descriptor(preset="published", transform=transform, k=k, per_point=per_point)
        features = FeatureSet(descriptor.completed())
        rows = np.array([describe(features, *one).row for one in measured])
        variants[transform, k, per_point] = _variant(features, rows, cohort)

    bottleneck = variants["R", 10, True].distances.copy()
    for name in PUBLISHED_ALONE:
        points = [finite_points(one.diagrams[name]) for one in measured]
        matrix = bottleneck_matrix(points, points)
        bottleneck[features.positions[name]] = matrix / typical(matrix.reshape(-1, 1))

    theirs = np.array(list(PUBLISHED_ALONE.values())).swapaxes(0, 1)
    columns = {"Bottleneck, papers": theirs[0], "Bottleneck, ours": bottleneck}
    for transform, published in zip("TR", theirs[1:], strict=True):
        columns[f"{transform}, papers"] = published
        columns[f"{transform}, ours"] = variants[transform, 10, True].distances
        columns[f"{transform}, ours, `per_point` off"] = variants[transform, 10, False].distances
    alone = np.array(
        [
            column
            if column.ndim == 2
            else [_figures(cohort, column[features.positions[name]]) for name in PUBLISHED_ALONE]
            for column in columns.values()
        ]
    ).swapaxes(0, 1)
    lines = [
        (f"`{name}`", *map(_text, row)) for name, row in zip(PUBLISHED_ALONE, alone, strict=True)
    ]
    lines.append(("Mean", *map(_text, alone.mean(axis=0))))

    together = [
        ("Bottleneck", "", *_together(cohort, PUBLISHED_BOTTLENECK, Variant(bottleneck, None)))
    ]
    for (transform, k, per_point), variant in variants.items():
        figures = _together(cohort, PUBLISHED_TOGETHER[transform, k], variant)
        together.append((f"{transform}, k = {k}", "on" if per_point else "off", *figures))
    header = (
        *("Distance", "`per_point`", "Papers", "Equal weights"),
        *("Searched on all", "Searched, cross-validated", "`fit` on all", "`fit`, cross-validated"),
    )
    return (
        f"### Each function alone, k = 10\n\n{table(('Function', *columns), lines)}\n\n"
        f"### All 19 features\n\n{table(header, together)}"
    )


def _variant(features: FeatureSet, stored: FloatArray, cohort: Cohort) -> Variant:
    layout, count = features.layout, len(features)
    calibration = calibrate(features, stored)
    units, scales = calibration.units[: layout.width], calibration.scales[:count]
    distances = np.array([feature_distances(layout, units, row, stored) for row in stored]) / scales
    found = fit(layout, units, scales, features.default_weights(), stored, cohort)
    fitted = np.vstack([found.fold_weights, found.weights])
    return Variant(np.ascontiguousarray(np.moveaxis(distances, -1, 0)), fitted)


def _together(cohort: Cohort, published: tuple[float, ...], variant: Variant) -> list[str]:
    distances, folds = variant.distances, cohort.folds(FOLDS)

    def on_all_and_held_out(weights_without: Callable[[int], FloatArray]) -> list[str]:
        totals = [np.tensordot(weights_without(fold), distances, 1) for fold in range(FOLDS + 1)]
        held_out = np.array([totals[fold][case] for case, fold in enumerate(folds)])
        return [_text(_figures(cohort, totals[-1])), _text(_figures(cohort, held_out))]

    return [
        _text(published),
        _text(_figures(cohort, distances.sum(axis=0))),
        *on_all_and_held_out(
            lambda fold: _search(cohort, distances, np.flatnonzero(folds != fold))
        ),
        *(["", ""] if variant.fitted is None else on_all_and_held_out(variant.fitted.__getitem__)),
    ]


def _search(cohort: Cohort, distances: FloatArray, seen: IntArray) -> FloatArray:
    """Return the weights that maximize accuracy on the lesions `seen`, by hill climbing."""
    distances, lesions = distances[:, seen[:, None], seen].copy(), cohort.lesions[seen]
    is_melanoma = cohort.diagnoses[seen] == cohort.names.index("melanoma")
    random, weights = np.random.default_rng(0), np.ones(len(distances))
    totals, best = distances.sum(axis=0), 0
    for feature in random.integers(len(weights), size=SEARCH_STEPS):
        weight = random.exponential(weights.mean()) * random.choice([0, 1, 2])
        trial = totals + (weight - weights[feature]) * distances[feature]
        shares = is_melanoma[nearest_lesions(trial, lesions, lesions)].mean(axis=1)
        right = int(((shares >= CALLING_SHARE) == is_melanoma).sum())
        if right >= best:
            totals, best, weights[feature] = trial, right, weight
    return weights


def _figures(cohort: Cohort, totals: FloatArray) -> list[float]:
    neighbors = nearest_lesions(totals, cohort.lesions, cohort.lesions)
    found = score(cohort, neighbors, resamples=0).diagnoses["melanoma"]
    return [100 * one.value for one in (found.accuracy, found.sensitivity, found.specificity)]


def _text(figures: FloatArray | list[float] | tuple[float, ...]) -> str:
    return " / ".join(f"{figure:.1f}" for figure in figures)
