"""Labeled cases as integer codes, and the seeded ways to sample and to split them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from cornerpoint.arrays import BoolArray, FloatArray, IntArray


class Draw(NamedTuple):
    cases: IntArray
    """Shape (m,): positions in the cohort, ascending."""
    stands_for: FloatArray
    """Shape (m,): how many cases of its diagnosis each one represents."""


@dataclass(frozen=True)
class Cohort:
    """The diagnosis and the lesion of each of n cases."""

    names: tuple[str, ...]
    """The diagnoses, sorted."""
    diagnoses: IntArray
    """Shape (n,): positions in `names`."""
    lesions: IntArray
    """Shape (n,): numbers from 0, equal for the pictures of one lesion."""

    @classmethod
    def of(cls, diagnoses: Sequence[str], lesion_ids: Sequence[str | None]) -> Self:
        """Encode the labels of n cases. A case with no lesion id is a lesion of its own."""
        names = tuple(sorted(set(diagnoses)))
        codes = {name: code for code, name in enumerate(names)}
        numbers: dict[str | int, int] = {}
        lesions = [
            numbers.setdefault(case if lesion is None else lesion, len(numbers))
            for case, lesion in enumerate(lesion_ids)
        ]
        coded = [codes[name] for name in diagnoses]
        return cls(names, np.array(coded, np.int64), np.array(lesions, np.int64))

    def __len__(self) -> int:
        return len(self.diagnoses)

    def take(self, cases: IntArray | BoolArray) -> Self:
        """Return the cohort of some cases, whose codes stay as they are."""
        return replace(self, diagnoses=self.diagnoses[cases], lesions=self.lesions[cases])

    def lesion_counts(self) -> IntArray:
        """Return the number of lesions with each diagnosis, shape (diagnoses,)."""
        pairs = np.unique(self.lesions * len(self.names) + self.diagnoses)
        return np.bincount(pairs % len(self.names), minlength=len(self.names))

    def draw(self, size: int) -> Draw:
        """Return at most `size` cases, thinning the commonest diagnoses first.

        Every diagnosis keeps one case, however small `size` is.
        """
        counts = np.bincount(self.diagnoses, minlength=len(self.names))
        quotas = counts.copy()
        left = size
        for place, diagnosis in enumerate(np.argsort(counts, kind="stable")):
            quotas[diagnosis] = min(counts[diagnosis], max(1, left // (len(counts) - place)))
            left -= quotas[diagnosis]
        order = _shuffled_by(self.diagnoses)
        ranks = np.arange(len(self)) - np.repeat(np.cumsum(counts) - counts, counts)
        cases = np.sort(order[ranks < np.repeat(quotas, counts)])
        return Draw(cases, (counts / np.maximum(quotas, 1))[self.diagnoses[cases]])

    def folds(self, count: int) -> IntArray:
        """Return each case's fold, shape (n,). A lesion stays whole; diagnoses spread evenly."""
        _, first, lesion_of = np.unique(self.lesions, return_index=True, return_inverse=True)
        folds = np.empty(len(first), np.int64)
        folds[_shuffled_by(self.diagnoses[first])] = np.arange(len(first)) % count
        return folds[lesion_of]


def _shuffled_by(groups: IntArray) -> IntArray:
    """Return the order that sorts `groups`, with a seeded shuffle inside each group."""
    return np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
