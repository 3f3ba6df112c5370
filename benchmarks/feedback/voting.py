"""What the benchmarks of simulated votes on HAM10000 share."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np

from benchmarks import datasets
from benchmarks.feedback import discriminant
from benchmarks.fixtures.in_process import Collection, public_collection, unseen_samples
from cornerpoint.learning.cohort import Cohort


def all_of_ham10000(preset: str) -> AbstractContextManager[Collection]:
    patterns = _unseen_patterns() if preset == "dermoscopy" else None
    return public_collection("ham10000", datasets.ham10000(), patterns, preset=preset)


def _unseen_patterns() -> dict[str, dict[str, np.ndarray]]:
    """Return `learned_pattern` for its training lesions, each from a fit that left it out.

    The released projection separates their diagnoses too well, and would inflate feedback's gain.
    """
    samples = [sample for sample in datasets.ham10000() if not sample.held_out]
    cohort = Cohort.of([one.diagnosis for one in samples], [one.lesion_id for one in samples])
    statistics, again = map(np.array, zip(*map(discriminant.measure, samples), strict=True))
    _, mixes = discriminant.discriminate(statistics, again, cohort.diagnoses)
    patterns = discriminant.unseen_directions(statistics, again, cohort, mixes)
    return {one.id: {"learned_pattern": own} for one, own in zip(samples, patterns, strict=True)}


def held_out_lesions() -> list[datasets.Sample]:
    """Return one picture of each lesion that no tuning has looked at."""
    return list({one.lesion_id: one for one in unseen_samples("ham10000")}.values())


def balanced(values: Sequence, samples: Sequence[datasets.Sample]):
    """Average within each diagnosis, and then over diagnoses."""
    diagnoses = np.array([sample.diagnosis for sample in samples])
    return np.mean([np.array(values)[diagnoses == d].mean(axis=0) for d in set(diagnoses)], axis=0)
