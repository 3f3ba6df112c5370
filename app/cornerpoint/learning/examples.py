"""Predicting the vote on cases not yet shown, by kernel ridge regression on the voted ones.

The query counts as a liked example, and a case like no example gets a vote of 0.
"""

from dataclasses import replace

import numpy as np

from cornerpoint.arrays import Float32Array, FloatArray
from cornerpoint.learning.embedding import PolarEmbedding, gaps
from cornerpoint.learning.votes import TOP_VOTE, Votes

BANDWIDTH = 0.8
RIDGE = 1.0
QUERY_VOTE = 2.25
REACH = 1.6
"""How far beyond the liked cases to aim, since nearest neighbors lean toward the center."""
CLEAR_RADIUS = 1.6
"""In typical radii. Nearer to the center, a case is less clearly of any one kind."""

_GREATEST_FLOAT32 = float(np.finfo(np.float32).max)


class Examples:
    """What the votes on one query say about any other case."""

    def __init__(
        self, embedding: PolarEmbedding, query: Float32Array, voted: Float32Array, votes: Votes
    ):
        """`query` has shape (width,), and `voted` (cases, width)."""
        rows = np.vstack([query, voted])
        self._query, self._graded = query, votes.graded
        self._parts = [(1.0, _Regression(embedding, rows, votes.counts))]
        # Mixed votes add a regression for each aspect, on its features, together of equal weight.
        in_aspects = embedding.weights[[aspect is not None for aspect in votes.aspects]].sum()
        for features, counts in votes.by_aspect():
            weights = embedding.weights * features
            if length := np.linalg.norm(weights):
                own = replace(embedding, weights=weights / length)
                share = weights.sum() / in_aspects
                self._parts.append((share, _Regression(own, rows, counts)))

    def predicted_votes(self, rows: Float32Array, totals: FloatArray, usual: float) -> FloatArray:
        """Return shape (n,), roughly from 0 to 3, for `rows` of shape (n, width).

        `totals` are their distances under the refitted weights, and `usual` that of a voted case.
        """
        shares = np.array([share for share, _ in self._parts])
        votes = np.array([part.predict(rows) for _, part in self._parts])
        by_examples = (shares[:, np.newaxis] * votes).sum(axis=0) / shares.sum()
        with np.errstate(over="ignore"):
            by_distance = TOP_VOTE / (1 + (totals / (usual or 1.0)) ** 4)
        predicted: FloatArray = by_examples + self._graded / 2 * (by_distance - by_examples)
        return predicted

    def ideal(self) -> Float32Array:
        """Return a row, shape (width,), whose nearest cases include the best predicted."""
        row = self._query.astype(np.float64)
        (_, whole), *aspects = self._parts
        row[whole.embedding.columns] = whole.ideal()
        for _, part in aspects:
            row[part.embedding.columns] = (row[part.embedding.columns] + part.ideal()) / 2
        row += self._graded * (self._query - row)
        return np.clip(row, -_GREATEST_FLOAT32, _GREATEST_FLOAT32).astype(np.float32)


class _Regression:
    def __init__(self, embedding: PolarEmbedding, rows: Float32Array, counts: FloatArray) -> None:
        self.embedding = embedding
        self._places = embedding.places(rows)
        self._votes = np.concatenate([[QUERY_VOTE], counts])
        kernel = self._kernel(self._places) + RIDGE * np.eye(len(rows))
        self._pulls = np.linalg.solve(kernel, self._votes)

    def predict(self, rows: Float32Array) -> FloatArray:
        places = self.embedding.places(rows)
        clarity = np.sqrt(np.minimum(np.exp(places[:, -1]) / CLEAR_RADIUS, 1.0))
        votes: FloatArray = clarity * (self._kernel(places) * self._pulls).sum(axis=1)
        return votes

    def ideal(self) -> FloatArray:
        directions, log_radii = self._places[:, :-1], self._places[:, -1]
        radius = REACH * np.exp(log_radii @ self._votes / self._votes.sum())
        return self.embedding.row(self._pulls @ directions, radius)

    def _kernel(self, places: Float32Array) -> FloatArray:
        return np.exp(-gaps(places, self._places) / BANDWIDTH)
