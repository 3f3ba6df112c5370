"""A collection's families, and how many lesions of each a search can find."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cornerpoint.arrays import BoolArray, FloatArray
from cornerpoint.index.records import Selection
from cornerpoint.index.table import ABSENT, DIAGNOSIS, ID, LESION, fingerprints
from cornerpoint.learning.evidence import with_malignant
from cornerpoint.schemas.evidence import MALIGNANT
from cornerpoint.services.runtime.service import View

LEAST_LESIONS = 50
LEAST_IN_A_FAMILY = 5


class Classes(NamedTuple):
    """The families that a collection has cases of. A label without a family is its own."""

    names: tuple[str, ...]
    codes: dict[str, int]
    """By label, positions in `names`."""
    malignant: BoolArray
    placed: BoolArray
    """Whether a family's nature is known."""
    pictures: FloatArray
    unlabeled: int
    """How many cases have no diagnosis."""


def classes_of(view: View) -> Classes:
    def find() -> Classes:
        counts = view.index.diagnosis_counts()
        families = {label: view.families.of(label) for label in counts}
        natures = dict(sorted(families.values(), key=lambda family: family.name))
        places = {name: place for place, name in enumerate(natures)}
        codes = {label: places[name] for label, (name, _) in families.items()}
        malignant = np.array([nature == "malignant" for nature in natures.values()], np.bool_)
        placed = np.array([nature is not None for nature in natures.values()], np.bool_)
        pictures = np.bincount(np.fromiter(codes.values(), np.int64), list(counts.values()))
        unlabeled = len(view.index) - sum(counts.values())
        return Classes(tuple(natures), codes, malignant, placed, pictures.astype(float), unlabeled)

    return view.defaults.remembered(view.record.revision, "classes", find)


@dataclass(frozen=True)
class Census:
    classes: Classes
    lesions: FloatArray
    """Shape (families,)."""

    @cached_property
    def total(self) -> int:
        return int(self.lesions.sum())

    @cached_property
    def base_rates(self) -> FloatArray:
        return self.lesions / self.total

    @cached_property
    def shown(self) -> list[tuple[int, str, float]]:
        """The place, name and base rate of `malignant` and each family, if any lesion has it."""
        rates = with_malignant(self.base_rates, self.classes.malignant).tolist()
        families = [one for one in enumerate(self.classes.names) if one[1] != MALIGNANT]
        columns = [(len(rates) - 1, MALIGNANT), *families]
        return [(at, name, rates[at]) for at, name in columns if rates[at] > 0]

    @cached_property
    def is_enough(self) -> bool:
        return self.total >= LEAST_LESIONS and bool((self.lesions >= LEAST_IN_A_FAMILY).sum() > 1)

    @cached_property
    def has_malignant(self) -> bool:
        return bool(self.lesions @ self.classes.malignant)

    @cached_property
    def unplaced(self) -> int:
        return int(self.lesions @ ~self.classes.placed)


def take_census(view: View, classes: Classes, selection: Selection) -> Census:
    """Count each lesion once in each family that a selected picture of it has."""
    count = len(classes.names)
    if count == 0:
        return Census(classes, np.zeros(0))
    labels = fingerprints(list(classes.codes))
    order = np.argsort(labels)
    labels, codes = labels[order], np.fromiter(classes.codes.values(), np.int64)[order]
    ids, diagnoses, lesions = view.index.label_codes(selection, (ID, DIAGNOSIS, LESION))
    at = np.searchsorted(labels, diagnoses).clip(max=len(labels) - 1)
    lesions = np.where(lesions == ABSENT, ids, lesions)
    ordered = np.sort(((lesions >> 1) // count * count + codes[at])[labels[at] == diagnoses])
    distinct = ordered[np.diff(ordered, prepend=ordered[:1] - 1) != 0]
    return Census(classes, np.bincount(distinct % count, minlength=count).astype(float))
