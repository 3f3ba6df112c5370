"""A question's evidence and warnings, from the search that answers it wherever that will do."""

import numpy as np

from cornerpoint.index.records import Hits
from cornerpoint.learning.evidence import NEIGHBORS
from cornerpoint.schemas.evidence import Account, Reason
from cornerpoint.services.evidence.account import (
    Grounds,
    account_of,
    account_without_grounds,
    grounds_for,
)
from cornerpoint.services.evidence.probes import Neighborhood, neighborhood_of, search_neighborhood
from cornerpoint.services.search.queries import Question, selection_of

_SPARE = 10  # For the patient's own lesions and the undiagnosed, which evidence passes over.


class Accountant:
    """Evidence is always under the collection's own distance, whatever the question's is."""

    def __init__(self, question: Question) -> None:
        self._question, self._view = question, question.view
        self._searched = selection_of(question.view, question.options.filter)
        self._grounds = self._find_grounds()
        self.depth = self._shared_depth()
        """How many neighbors the question's own search must find to spare a second; else 0."""

    def account(self, hits: Hits, depth: int = 0) -> Account:
        """`hits` are the question's nearest cases, of which `depth` were asked for."""
        view, grounds = self._view, self._grounds
        if isinstance(grounds, str):
            first = view.defaults.percentiles(self._question.distance, hits.totals[:1])
            return account_without_grounds(grounds, self._searched, next(iter(first), None))
        near = self._among(grounds, hits, depth) if 0 < self.depth <= depth else None
        return account_of(view, grounds, near or self._search(grounds))

    def _find_grounds(self) -> Grounds | Reason:
        if not self._question.options.evidence:
            return "not-asked"
        if self._view.defaults.distance.weights @ ~self._question.present:
            return "partial-query"
        return grounds_for(self._view, self._searched)

    def _shared_depth(self) -> int:
        own, usual = self._question.distance, self._view.defaults.weighting
        if isinstance(self._grounds, str) or own.combine != "sum" or own.metrics.transport:
            return 0
        if (np.abs(own.weighting.factors - usual.factors) > 1e-12 * usual.factors).any():
            return 0
        has_unlabeled = self._grounds.census.classes.unlabeled and not self._searched.labeled
        return NEIGHBORS + _SPARE * bool(self._question.patient_id or has_unlabeled)

    def _among(self, grounds: Grounds, hits: Hits, depth: int) -> Neighborhood | None:
        """Return the neighborhood if `hits` provably hold all of it."""
        patient, diagnoses, kept = self._question.patient_id, [], []
        for rank, case in enumerate(hits.labels):
            if patient is not None and case.patient_id == patient:
                continue
            if case.diagnosis is not None:
                diagnoses.append(case.diagnosis)
                kept.append(rank)
            elif case.lesion_id is not None:
                return None  # It may hide a diagnosed picture of its lesion.
        if len(kept) < NEIGHBORS and len(hits.labels) == depth:
            return None
        classes = grounds.census.classes
        return neighborhood_of(self._view, classes, diagnoses, hits.distances[kept])

    def _search(self, grounds: Grounds) -> Neighborhood | None:
        question, view = self._question, self._view
        others, exact = (
            question.selection.without_patient(question.patient_id),
            question.options.exact,
        )
        classes, weighting = grounds.census.classes, view.defaults.weighting
        return search_neighborhood(view, classes, question.row, others, weighting, exact)
