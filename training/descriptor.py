"""Derive the `dermoscopy` preset's projection and default weights, and write them into the package.

Only HAM10000 lesions that are not held out are read.
"""

import io
import json

import numpy as np
from PIL import Image

from benchmarks import datasets
from cornerpoint.descriptor import dermoscopy
from cornerpoint.descriptor.calibration import calibrate
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.projection import Projection
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.descriptor.vectors import describe
from cornerpoint.imaging.lesion import read_lesion
from cornerpoint.learning.cohort import Cohort
from cornerpoint.learning.fitting import fit

FEATURES = FeatureSet(Descriptor(preset="dermoscopy").completed())
FOLDS = 10
RIDGE = 0.2
STEADINESS = 2.0
"""How much it counts against a direction that a lesion moves along it when measured again."""
BALANCE = 0.75
"""A diagnosis weighs as this power of its number of cases."""
PATTERN_WEIGHT = 0.3
"""Cross-validated: more gains little precision and costs melanoma AUC. The fit alone gives 0.2."""
LEAST_WEIGHT = 0.002
"""No feature weighs nothing, so that a query may bring any few of them."""


def measure(sample):
    """Return a sample's row, its statistics, and those at half the size with a found mask."""
    lesion = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes())
    measured, statistics = dermoscopy.measure_unlearned(lesion.pixels, lesion.mask)
    file = io.BytesIO()
    Image.open(sample.image).reduce(2).save(file, "JPEG", quality=90)
    halved = read_lesion(file.getvalue(), None)
    _, again = dermoscopy.measure_unlearned(halved.pixels, halved.mask)
    return describe(FEATURES, *measured).row, statistics, again


def discriminate(statistics, again, diagnoses):
    """Fit a regularized linear discriminant analysis.

    Also return its directions as mixes of the diagnoses, shape (diagnoses, directions).
    """
    scaling = Projection(statistics.mean(axis=0), statistics.std(axis=0) + 1e-3, np.empty(0))
    scores = scaling.standardize(statistics)
    moves = scaling.standardize(again) - scores
    counts = np.bincount(diagnoses)
    shares = counts**BALANCE / (counts**BALANCE).sum()
    centers = np.array([scores[diagnoses == code].mean(axis=0) for code in range(len(counts))])
    residuals = scores - centers[diagnoses]
    within = (residuals.T * (shares / counts)[diagnoses]) @ residuals
    within += STEADINESS * moves.T @ moves / len(moves) + RIDGE * np.eye(len(within))
    between = (centers - shares @ centers) * np.sqrt(shares)[:, None]
    solved = np.linalg.solve(within, between.T)
    strengths, mixes = np.linalg.eigh(between @ solved)
    strongest = slice(-1, -1 - dermoscopy.PATTERN_SIZE, -1)
    strengths, mixes = strengths[strongest], mixes[:, strongest]
    mixes *= np.sign(mixes[0])
    return scaling._replace(axes=solved @ mixes / np.sqrt(strengths)), mixes


def unseen_directions(statistics, again, cohort, mixes):
    """Project each lesion by an analysis that has not seen it, turned to agree with `mixes`.

    On the lesions that it was fitted to, the projection would earn more weight than it deserves.
    """
    directions = np.empty((len(cohort), dermoscopy.PATTERN_SIZE))
    folds = cohort.folds(FOLDS)
    for fold in range(FOLDS):
        seen = folds != fold
        projection, own = discriminate(statistics[seen], again[seen], cohort.diagnoses[seen])
        directions[~seen] = projection.direction(statistics[~seen]) @ own.T @ mixes
    return directions


def default_weights(rows, cohort):
    count, layout = len(FEATURES), FEATURES.layout
    calibration = calibrate(FEATURES, np.random.default_rng(0).permutation(rows))
    units, scales = calibration.units[: layout.width], calibration.scales[:count]
    fitted = fit(layout, units, scales, np.ones(count), rows, cohort)
    weights = fitted.fold_weights.mean(axis=0)
    pattern = FEATURES.positions["learned_pattern"]
    spare = 1 - PATTERN_WEIGHT - (count - 1) * LEAST_WEIGHT
    weights = LEAST_WEIGHT + spare * weights / np.delete(weights, pattern).sum()
    weights[pattern] = PATTERN_WEIGHT
    return weights


def main():
    samples = [sample for sample in datasets.ham10000() if not sample.held_out]
    cohort = Cohort.of([one.diagnosis for one in samples], [one.lesion_id for one in samples])
    rows, statistics, again = map(np.array, zip(*map(measure, samples), strict=True))
    projection, mixes = discriminate(statistics, again, cohort.diagnoses)
    unseen = unseen_directions(statistics, again, cohort, mixes)
    rows[:, FEATURES.columns("learned_pattern")] = unseen
    weights = FEATURES.named(default_weights(rows, cohort).round(4))
    np.savez(dermoscopy.PROJECTION_FILE, **projection._asdict())
    dermoscopy.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
