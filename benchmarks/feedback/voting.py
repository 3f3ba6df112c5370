"""What the benchmarks of simulated votes on HAM10000 share."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np

from benchmarks import datasets
from benchmarks.fixtures.in_process import Collection, public_collection

PRESETS = ("hybrid", "dermoscopy")


def unseen_lesions() -> list[datasets.Sample]:
    """Return one picture of each of HAM10000's test lesions."""
    return list({one.lesion_id: one for one in datasets.sources("test")["HAM10000"]}.values())


def unseen_collection(preset: str) -> AbstractContextManager[Collection]:
    return public_collection("set_aside", unseen_lesions(), preset=preset)


def balanced(values: Sequence, samples: Sequence[datasets.Sample]):
    """Average within each diagnosis, and then over diagnoses."""
    diagnoses = np.array([sample.diagnosis for sample in samples])
    return np.mean([np.array(values)[diagnoses == d].mean(axis=0) for d in set(diagnoses)], axis=0)
