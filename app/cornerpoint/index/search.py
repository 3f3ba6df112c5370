"""One search over the parts of an index: FAISS proposes, and the scan proves."""

import math

import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array, IntArray
from cornerpoint.index.codes import BLOCK
from cornerpoint.index.filters import selected
from cornerpoint.index.labels import LabelList
from cornerpoint.index.layout import Layout, Weighting
from cornerpoint.index.nearest import Question, nothing_yet, offer, ranked
from cornerpoint.index.records import Hits, Selection
from cornerpoint.index.regrouping import MISMATCH, UNGROUPED_CASES, column_importance
from cornerpoint.index.scan import scan
from cornerpoint.index.segments import Grouped, Part
from cornerpoint.index.vectors import LIST

_NO_SLOTS = np.empty(0, np.int64)
_SPARE_PROPOSALS = 6
_LEEWAY = 0.1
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
    for part, pending in zip(parts, selected(parts, selection) if limit else (), strict=False):
        segment, proposed = part.segment, _NO_SLOTS
        # A long tail is about to be grouped, and FAISS would read all of it once more.
        is_quick = isinstance(segment, Grouped) or part.living <= UNGROUPED_CASES
        if part is parts[0] and is_quick and 2 * limit < part.living:
            proposed = segment.vectors.propose(question, limit + _SPARE_PROPOSALS)
        if not isinstance(segment, Grouped):
            slots = np.concatenate([proposed, np.flatnonzero(pending)])
            offer(slots, segment.table, pending, question, nearest)
            continue
        blocks, leeway = np.arange(math.ceil(len(pending) / BLOCK)), 1.0
        # Lists are near by the weights that they were grouped for, and say little under others.
        if not exact and segment.mismatch(column_importance(layout, weighting)) <= MISMATCH:
            blocks = _shortlist(segment, pending, question, limit, blocks)
            leeway = 1.0 if question.by_maximum else _LEEWAY
        scan(segment.codes, segment.table, pending, proposed, blocks, leeway, question, nearest)
    text, rows, distances, totals = ranked(nearest, question)
    return Hits(LabelList(text, len(rows)), rows, distances, totals, exact)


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
    question: Question,
    limit: int,
    blocks: IntArray,
) -> IntArray:
    """Return those of `blocks` that lie in FAISS's nearest lists, more where few are pending."""
    least_share = _SHORTLIST_PER_NEIGHBOR * limit / max(np.count_nonzero(pending), 1)
    if least_share >= 1:
        return blocks
    count = math.ceil(max(_SHORTLIST_SHARE, least_share) * segment.vectors.lists)
    lists = segment.vectors.nearest_lists(question, count)
    if lists[-1] < 0:
        return blocks
    chosen = (np.sort(lists)[:, None] * (LIST // BLOCK) + np.arange(LIST // BLOCK)).ravel()
    return chosen[chosen < len(blocks)]
