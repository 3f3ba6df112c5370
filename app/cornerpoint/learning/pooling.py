"""One set of weights from the votes on many queries, through sums that do not grow with them.

Queries lie at different distances from their neighbors, so only the differences within a query are
compared: its mean is taken off its distances and off its votes. A clinician judges the cases of a
query against each other, so the differences are also divided by their size.
"""

import numpy as np

from cornerpoint.arrays import FloatArray
from cornerpoint.learning.solver import nonnegative_least_squares
from cornerpoint.learning.votes import TOP_VOTE, Votes

FARTHEST_IN_SCALES = 10.0
"""A cap on the distances that enter the sums, so that one outlier cannot dominate them."""

# Both are in deviations: the typical difference of one feature's distance within a query.
VOTE_STEP = 0.27
PULL = 2.0
_LEAST_DEVIATION = 1e-4  # Anything smaller is rounding error that withdrawn votes left in the sums.
_LEAST_SIZE = 0.01  # In scales. Cases more alike than this count less, and duplicates not at all.


def moments(distances: FloatArray, votes: Votes) -> FloatArray:
    """Return what one query adds to the sums, shape (features, features + 1): AᵀA beside Aᵀδ.

    `distances`, shape (cases, features), are divided by their features' scales.
    """
    centered = distances - distances.mean(axis=0)
    centered /= max(np.sqrt(np.mean(centered**2)), _LEAST_SIZE)
    rows, shortfalls = [centered], [votes.counts.mean() - votes.counts]
    for features, counts in votes.by_aspect():
        rows.append(centered * features)
        shortfalls.append((counts.mean() - counts) / TOP_VOTE)
    matrix = np.vstack(rows)
    added: FloatArray = matrix.T @ np.column_stack([matrix, np.concatenate(shortfalls)])
    return added


def pooled_weights(sums: FloatArray, contrasts: int, prior: FloatArray) -> FloatArray:
    """Return the weights, with sum 1, that minimize ‖Aλ − δ‖² + pull·‖λ − prior‖² over λ ≥ 0.

    `contrasts` is the number of votes in `sums` less that of their queries.
    """
    if contrasts == 0:
        return prior
    gram, slopes = sums[:, :-1], sums[:, -1]
    variance = max(np.trace(gram) / (len(prior) * contrasts), _LEAST_DEVIATION**2)
    pull = PULL * variance
    # With LLᵀ = AᵀA + pull·I, the same minimum is that of a small square system.
    lower = np.linalg.cholesky(gram + pull * np.eye(len(prior))).astype(np.float64)
    targets = np.linalg.solve(lower, VOTE_STEP * np.sqrt(variance) * slopes + pull * prior)
    weights = nonnegative_least_squares(lower.T, targets, prior)
    return weights / weights.sum() if weights.any() else prior
