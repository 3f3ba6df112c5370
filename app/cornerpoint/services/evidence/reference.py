"""What a collection's own neighborhoods were worth: fitted once, stored, and renewed with it."""

import hashlib
from typing import NamedTuple

import numpy as np

from cornerpoint import limits
from cornerpoint.arrays import FloatArray
from cornerpoint.index.records import Selection
from cornerpoint.learning.evidence import (
    LOG_ODDS,
    Regression,
    fit_regression,
    lesions_alike,
    with_malignant,
)
from cornerpoint.learning.familiarity import Familiarity
from cornerpoint.schemas.evidence import Reason
from cornerpoint.services.evidence.census import Census, Classes, classes_of, take_census
from cornerpoint.services.evidence.probes import Probes, search_probes
from cornerpoint.services.runtime.defaults import SHARE_BETWEEN_CALIBRATIONS
from cornerpoint.services.runtime.service import View

_STORED_AS = "evidence"
_LEAST_PROBES = 40


class Reference(NamedTuple):
    census: Census
    """Of the whole collection, when the reference was fitted."""
    regression: Regression
    alike: list[list[list[float]]]
    """The `lesions_alike` of each family, and last of the malignant ones together."""
    familiarity: Familiarity


def fit_reference(census: Census, probes: Probes) -> Reference:
    (shares, nearest, patterns), weights = probes.found, probes.stands_for
    regression = fit_regression(shares, census.base_rates, probes.truth, weights)
    both = regression.shares(shares, census.base_rates), np.eye(shares.shape[1])[probes.truth]
    fitted, had = with_malignant(np.array(both), census.classes.malignant)
    familiarity = Familiarity.of(nearest, patterns, weights)
    return Reference(census, regression, lesions_alike(fitted, had, weights).tolist(), familiarity)


def reference_of(view: View) -> Reference | Reason:
    """Return the reference in force, or why there is none."""
    return view.defaults.remembered(view.record.revision, _STORED_AS, lambda: _find(view, False))


def measured_reference(view: View) -> Reference | Reason:
    """Return the same, but wait for a new one that is due, however large the collection."""
    return _find(view, True)


def census_of(view: View, selection: Selection | None = None) -> Census:
    def take() -> Census:
        return take_census(view, classes_of(view), selection or Selection())

    key = "census" if selection is None else repr(selection)
    return view.defaults.remembered(view.record.revision, key, take)


def _find(view: View, waits: bool) -> Reference | Reason:
    classes = classes_of(view)
    if len(classes.names) > limits.EVALUATED_DIAGNOSES:
        return "too-many-diagnoses"
    # A census takes a pass over all cases, which a large collection leaves to the worker.
    if len(classes.names) < 2 or not (view.defaults.is_large or census_of(view).is_enough):
        return "too-few-cases"
    stamp = _stamp(view, classes)

    def is_current(numbers: FloatArray) -> bool:
        if not _fits(numbers, stamp) or numbers[1] < stamp[1]:
            return False
        # Correcting a diagnosis starts no generation, so the counts are watched as well.
        moved = np.abs(numbers[2 : len(stamp)] - classes.pictures).sum()
        return bool(moved <= SHARE_BETWEEN_CALIBRATIONS * classes.pictures.sum())

    numbers = view.defaults.renewed(_STORED_AS, is_current, lambda: _measure(view, classes), waits)
    if numbers is None or not _fits(numbers, stamp):
        return "measuring"
    return _unpacked(numbers[len(stamp) :], classes, len(view.features))


def _stamp(view: View, classes: Classes) -> FloatArray:
    """Return what a stored reference begins with: its families' hash, generation and counts."""
    families = repr((classes.names, classes.malignant.tolist())).encode()
    digest = int.from_bytes(hashlib.blake2s(families, digest_size=6).digest())
    return np.array([digest, view.record.generation, *classes.pictures])


def _fits(numbers: FloatArray, stamp: FloatArray) -> bool:
    return len(numbers) > len(stamp) and bool(numbers[0] == stamp[0])


def _measure(view: View, classes: Classes) -> FloatArray:
    census = take_census(view, classes, Selection())
    parts = [_stamp(view, classes), census.lesions]
    if census.is_enough and len((probes := search_probes(view, classes)).ids) >= _LEAST_PROBES:
        _, regression, alike, familiarity = fit_reference(census, probes)
        parts += [*regression, np.array(alike), *familiarity]
    return np.concatenate([part.ravel() for part in parts])


def _unpacked(numbers: FloatArray, classes: Classes, features: int) -> Reference | Reason:
    count = len(classes.names)
    shapes = [(count,), (count, count), (count,), (count + 1, len(LOG_ODDS), 2)]
    shapes += [(2,), (features,), (features,), (features, features)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    if len(numbers) != ends[-1]:
        is_enough = len(numbers) == count and Census(classes, numbers).is_enough
        return "learned-pictures" if is_enough else "too-few-cases"
    lesions, slopes, intercepts, alike, *familiarity = map(
        np.reshape, np.split(numbers, ends[:-1]), shapes
    )
    regression = Regression(slopes, intercepts)
    return Reference(
        Census(classes, lesions), regression, alike.tolist(), Familiarity(*familiarity)
    )
