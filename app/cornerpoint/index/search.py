"""One search over the parts of an index: FAISS proposes, and the scan proves."""

import math

import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array, IntArray
from cornerpoint.index.codes import BLOCK
from cornerpoint.index.distances import feature_distances
from cornerpoint.index.filters import selected
from cornerpoint.index.labels import LabelList
from cornerpoint.index.layout import Layout, Weighting
from cornerpoint.index.nearest import Question, nothing_yet, offer, ranked
from cornerpoint.index.records import Hits, Selection
from cornerpoint.index.regrouping import MISMATCH, column_importance
from cornerpoint.index.scan import scan
from cornerpoint.index.segments import Grouped, Part
from cornerpoint.index.table import read_rows
from cornerpoint.index.vectors import LIST

_SPARE_PROPOSALS = 6
_SHORTLIST_SHARE = 0.15
_SHORTLIST_PER_NEIGHBOR = 400


def search_parts(
    layout: Layout,
    parts: tuple[Part, ...],
    query: Float32Array,
    weighting: Weighting,
    limit: int,
    selection: Selection,
    exact: bool,
) -> Hits:
    """Search `parts`, the largest of which comes first."""
    question = _question(layout, query, weighting, selection)
    limit = min(int(limit), sum(part.living for part in parts))
    nearest = nothing_yet(limit)
    weighed = (question.factors > 0)[layout.column_features]
    for part, pending in zip(parts, selected(parts, selection) if limit else (), strict=False):
        segment = part.segment
        if part is parts[0] and 2 * limit < part.living:
            proposed = segment.vectors.propose(question.query, weighed, limit + _SPARE_PROPOSALS)
            offer(proposed, segment.table, pending, question, nearest)
        if not isinstance(segment, Grouped):
            offer(np.flatnonzero(pending), segment.table, pending, question, nearest)
            continue
        blocks = np.arange(math.ceil(len(pending) / BLOCK))
        # Lists are near by the weights that they were grouped for, and say little under others.
        if not exact and segment.mismatch(column_importance(layout, weighting)) <= MISMATCH:
            blocks = _shortlist(segment, pending, question.query, weighed, limit, blocks)
        scan(segment.codes, segment.table, pending, blocks, question, nearest)
    entries = ranked(nearest)
    table = nearest.table.take(entries, axis=1)
    rows = read_rows(table, layout.width)
    distances = feature_distances(layout, question.units, question.query, rows)
    return Hits(LabelList(table), rows, distances, nearest.totals[entries], exact)


def _question(
    layout: Layout, query: Float32Array, weighting: Weighting, selection: Selection
) -> Question:
    query = np.array(query, np.float32)
    factors, units = np.array(weighting.factors, np.float64), np.array(weighting.units, np.float64)
    if not query.shape == units.shape == (layout.width,) or factors.shape != (len(layout.sizes),):
        raise ValueError("the query or its weighting does not fit the layout")
    by_maximum, one_per_lesion = weighting.combine == "max", bool(selection.one_per_lesion)
    return Question(
        query, factors, units, layout.offsets, layout.metric_codes, by_maximum, one_per_lesion
    )


def _shortlist(
    segment: Grouped,
    pending: BoolArray,
    query: Float32Array,
    weighed: BoolArray,
    limit: int,
    blocks: IntArray,
) -> IntArray:
    """Return those of `blocks` that lie in FAISS's nearest lists, more where few are pending."""
    least_share = _SHORTLIST_PER_NEIGHBOR * limit / max(np.count_nonzero(pending), 1)
    if least_share >= 1:
        return blocks
    count = math.ceil(max(_SHORTLIST_SHARE, least_share) * segment.vectors.lists)
    lists = segment.vectors.nearest_lists(query, weighed, count)
    if lists[-1] < 0:
        return blocks
    chosen = (np.sort(lists)[:, None] * (LIST // BLOCK) + np.arange(LIST // BLOCK)).ravel()
    return chosen[chosen < len(blocks)]
