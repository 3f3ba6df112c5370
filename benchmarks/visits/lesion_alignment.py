"""How well two photographs of a lesion are laid over each other, on lesions that chose nothing."""

import time
from collections import defaultdict
from itertools import pairwise

import cv2
import numpy as np

from benchmarks import datasets
from benchmarks.measuring import milliseconds, table
from benchmarks.visits.made_pairs import made_pair
from cornerpoint.imaging.alignment import VISIBLE_STRETCH, align
from cornerpoint.imaging.lesion import Lesion, read_lesion

_TOLERANCE = 0.02
_MADE_PAIRS = 30
_REAL_PAIRS = 50
_OTHER_PAIRS = 40


def lesion_of(sample: datasets.Sample) -> Lesion:
    return read_lesion(sample.image.read_bytes(), sample.mask.read_bytes() if sample.mask else None)


def real_pairs() -> list[tuple[datasets.Sample, datasets.Sample]]:
    """Return the first two pictures of each of HAM10000's test lesions that has two."""
    pictures = defaultdict(list)
    for sample in _tested(datasets.all_ham10000()):
        pictures[sample.lesion_id].append(sample)
    return [(some[0], some[1]) for _, some in sorted(pictures.items()) if len(some) > 1]


def _tested(samples: list[datasets.Sample]) -> list[datasets.Sample]:
    return [sample for sample in samples if sample.use == "test"]


def _one_of_each_lesion(samples: list[datasets.Sample]) -> list[datasets.Sample]:
    return list({sample.lesion_id: sample for sample in _tested(samples)}.values())


def _made() -> str:
    rows, rng = [], np.random.default_rng(1)
    sources = {"HAM10000": datasets.ham10000(), "PH²": datasets.ph2(), "Acral": datasets.acral()}
    for name, samples in sources.items():
        errors, seconds = [], []
        for sample in _one_of_each_lesion(samples)[:_MADE_PAIRS]:
            pair, started = made_pair(lesion_of(sample), rng), time.process_time()
            found = align(pair.fixed, pair.moving)
            seconds.append(time.process_time() - started)
            errors.append(pair.error(found.matrix) if found else np.inf)
        close, refused = np.sum(np.array(errors) <= _TOLERANCE), np.isinf(errors).sum()
        counts = len(errors), f"**{close}**", refused, len(errors) - close - refused
        rows.append([name, *counts, f"{np.median(errors):.2%}", milliseconds(np.median(seconds))])
    header = ["Made from", "Pairs", "Within 2%", "Said it could not", "Wrong, unsaid"]
    return table([*header, "Median error", "Median processor time"], rows)


def _real() -> str:
    by_diagnosis = sorted(_one_of_each_lesion(datasets.ham10000()), key=lambda one: one.diagnosis)
    others = [(a, b) for a, b in pairwise(by_diagnosis) if a.diagnosis == b.diagnosis]
    kinds = {
        "One lesion": real_pairs()[:_REAL_PAIRS],
        "Two lesions of one diagnosis": others[:: len(others) // _OTHER_PAIRS][:_OTHER_PAIRS],
    }
    rows = []
    for kind, pairs in kinds.items():
        aligned = [found for pair in pairs if (found := align(*map(lesion_of, pair)))]
        loose = sum(found.stretch > VISIBLE_STRETCH for found in aligned)
        rows.append([kind, len(pairs), len(aligned) - loose, loose, len(pairs) - len(aligned)])
    header = ["HAM10000's real pairs", "Pairs", "Aligned", "Said the fit is loose"]
    return table([*header, "Said it could not"], rows)


def run() -> str:
    cv2.setNumThreads(1)
    return f"{_made()}\n\n{_real()}"
