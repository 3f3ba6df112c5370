"""One search over the parts of an index: FAISS finds candidates, and the scan makes it exact."""

import math

import numpy as np

from cornerpoint.arrays import BoolArray, Float32Array
from cornerpoint.index.codes import BLOCK
from cornerpoint.index.filters import selected
from cornerpoint.index.labels import LabelList
from cornerpoint.index.layout import Layout, Metric, Weighting
from cornerpoint.index.nearest import Nearest, ScanQuery, nothing_yet, offer, ranked
from cornerpoint.index.records import Hits, Selection
from cornerpoint.index.regrouping import MISMATCH, UNGROUPED_CASES, column_importance
from cornerpoint.index.scan import scan
from cornerpoint.index.segments import Grouped, Part

_NO_SLOTS = np.empty(0, np.int64)
_SPARE_PROPOSALS = 6
_SHORTLIST_SHARE = 0.17
_SHORTLIST_PER_NEIGHBOR = 2_500
_BARELY_FILTERED = 0.9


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
    limit = min(int(limit), sum([part.living for part in parts]))
    nearest, flags = nothing_yet(limit), selected(parts, selection)
    if limit:
        shares = [1.0] * len(parts) if exact else _shares(layout, parts, flags, weighting, limit)
        _offer_parts(parts, flags, shares, question, nearest)
        if not exact and nearest.totals.max() == math.inf:
            # The shortlist held too few lesions.
            _offer_parts(parts, flags, [1.0] * len(parts), question, nearest)
    text, rows, distances, totals = ranked(nearest, question)
    return Hits(LabelList(text, len(rows)), rows, distances, totals, exact)


def _offer_parts(
    parts: tuple[Part, ...],
    flags: list[BoolArray],
    shares: list[float],
    question: ScanQuery,
    nearest: Nearest,
) -> None:
    limit = len(nearest.heap)
    for part, pending, share in zip(parts, flags, shares, strict=True):
        segment, proposed = part.segment, _NO_SLOTS
        # A long tail is about to be grouped, and FAISS would read all of it once more.
        is_quick = isinstance(segment, Grouped) or part.living <= UNGROUPED_CASES
        if part is parts[0] and is_quick and 2 * limit < part.living:
            proposed = segment.vectors.propose(question, limit + _SPARE_PROPOSALS)
        if not isinstance(segment, Grouped):
            slots = np.concatenate([proposed, np.flatnonzero(pending)])
            offer(slots, segment.table, pending, question, nearest)
            continue
        if proving := share >= 1:
            blocks = np.arange(math.ceil(len(pending) / BLOCK))
        else:
            blocks = segment.shortlister.blocks(question, share, len(pending))
        scan(segment.codes, segment.table, pending, proposed, blocks, proving, question, nearest)


def _shares(
    layout: Layout,
    parts: tuple[Part, ...],
    flags: list[BoolArray],
    weighting: Weighting,
    limit: int,
) -> list[float]:
    """Return how much of each part an approximate search looks into.

    Lists group cases by the usual weighted sum, without cosine features. Under another distance
    or a strong filter, the nearest lists may miss the nearest cases, so all of a part is read.
    """
    living = sum(part.living for part in parts)
    if (
        weighting.combine == "max"
        or weighting.factors[layout.metric_codes == Metric.COSINE.value].any()
        or sum(map(np.count_nonzero, flags)) < _BARELY_FILTERED * living
    ):
        return [1.0] * len(parts)
    share = max(_SHORTLIST_SHARE, _SHORTLIST_PER_NEIGHBOR * limit / living)
    importance = column_importance(layout, weighting)
    return [
        max(share, _SHORTLIST_PER_NEIGHBOR / segment.filled)
        if isinstance(segment, Grouped) and segment.mismatch(importance) <= MISMATCH
        else 1.0
        for segment, _, _ in parts
    ]


def _question(
    layout: Layout, query: Float32Array, weighting: Weighting, selection: Selection
) -> ScanQuery:
    query = np.array(query, np.float32)
    factors, units = np.array(weighting.factors, np.float64), np.array(weighting.units, np.float64)
    if not query.shape == units.shape == (layout.width,) or factors.shape != (len(layout.sizes),):
        raise ValueError("the query or its weighting does not fit the layout")
    by_maximum, one_per_lesion = weighting.combine == "max", bool(selection.one_per_lesion)
    return ScanQuery(
        query, factors, units, layout.offsets, layout.metric_codes, by_maximum, one_per_lesion
    )
