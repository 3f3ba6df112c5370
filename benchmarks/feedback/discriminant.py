"""The analysis behind `learned_pattern`, to fit it again without the lesions that it projects."""

import io
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from PIL import Image

from cornerpoint.descriptor import dermoscopy
from cornerpoint.descriptor.projection import Projection
from cornerpoint.imaging.lesion import read_lesion

DIRECTIONS = 6
FOLDS = 10
RIDGE = 0.2
STEADINESS = 2.0
"""How much it counts against a direction that a lesion moves along it when measured again."""
BALANCE = 0.75
"""A diagnosis weighs as this power of its number of cases."""


def _statistics(lesion):
    """Return the input of the preset's projection, by measuring with the identity in its place."""
    with patch.object(dermoscopy, "_PROJECTION", SimpleNamespace(direction=np.asarray)):
        return dermoscopy.DERMOSCOPY.measure(lesion.pixels, lesion.mask).values["learned_pattern"]


def measure(sample):
    """Return a sample's statistics, and those at half the size with a found mask."""
    lesion = read_lesion(sample.image.read_bytes(), sample.mask.read_bytes())
    statistics = _statistics(lesion)
    file = io.BytesIO()
    Image.open(sample.image).reduce(2).save(file, "JPEG", quality=90)
    halved = read_lesion(file.getvalue(), None)
    again = _statistics(halved)
    return statistics, again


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
    strongest = slice(-1, -1 - DIRECTIONS, -1)
    strengths, mixes = strengths[strongest], mixes[:, strongest]
    mixes *= np.sign(mixes[0])
    return scaling._replace(axes=solved @ mixes / np.sqrt(strengths)), mixes


def unseen_directions(statistics, again, cohort, mixes):
    """Project each lesion by an analysis that has not seen it, turned to agree with `mixes`.

    On the lesions that it was fitted to, the projection would score better than it deserves.
    """
    directions = np.empty((len(cohort), DIRECTIONS))
    folds = cohort.folds(FOLDS)
    for fold in range(FOLDS):
        seen = folds != fold
        projection, own = discriminate(statistics[seen], again[seen], cohort.diagnoses[seen])
        directions[~seen] = projection.direction(statistics[~seen]) @ own.T @ mixes
    return directions
