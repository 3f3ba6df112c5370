"""Leave-one-lesion-out trials: labeled cases put to the collection's own search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cornerpoint import limits
from cornerpoint.arrays import BoolArray, IntArray
from cornerpoint.descriptor.distance import Distance
from cornerpoint.errors import InvalidError, TooLargeError
from cornerpoint.index.records import Labels, Selection
from cornerpoint.learning.cohort import Cohort, Draw
from cornerpoint.learning.metrics import Scores, score
from cornerpoint.schemas.evaluation import EvaluationOptions
from cornerpoint.schemas.search import Filter
from cornerpoint.services.runtime.service import View
from cornerpoint.services.search.queries import Question, about_case, distance_of, selection_of
from cornerpoint.services.search.search import answer, nearest

_USUAL_QUERIES = 3_000
_USUAL_NEIGHBORS = 600_000
# A search for fewer neighbors than this takes no less time.
_CHEAPEST_SEARCH = 10
_FETCHED_AT_ONCE = 1_000


@dataclass(frozen=True)
class Trial:
    question: Question
    """About no case yet."""
    ids: list[str]
    """Every labeled case, in the order of `cohort`."""
    cohort: Cohort
    asking: BoolArray
    answering: BoolArray
    queries: Draw
    """Those of `asking` that are searched for."""

    @property
    def cases(self) -> int:
        return int(self.asking.sum())

    @property
    def sampled(self) -> bool:
        return len(self.queries.cases) < self.cases

    @cached_property
    def positions(self) -> dict[str, int]:
        return {case_id: position for position, case_id in enumerate(self.ids)}

    def neighbors(self, distance: Distance) -> IntArray:
        """Return shape (queries, limit): positions in the cohort, and -1 for none."""
        return self.neighbors_by_fold([distance], np.zeros(len(self.ids), np.int64))

    def neighbors_by_fold(self, distances_by_fold: Sequence[Distance], folds: IntArray) -> IntArray:
        """Return the same, with each query under the measure of its fold."""
        questions = [replace(self.question, distance=distance) for distance in distances_by_fold]
        found = np.full((len(self.queries.cases), self.question.options.limit), -1, np.int64)
        for place, case in enumerate(self.queries.cases):
            # Writes go on meanwhile: a deleted case finds nothing, and a new one is passed over.
            for labels, row in zip(*self.question.view.index.fetch([self.ids[case]]), strict=True):
                hits = _ranked(about_case(questions[folds[case]], labels, row))
                found[place, : len(hits)] = [self.positions.get(hit, -1) for hit in hits]
        return found

    def score(self, neighbors: IntArray) -> Scores:
        return score(self.cohort, neighbors, self.queries, self.answering)

    def notes(self) -> list[str]:
        notes = []
        if self.sampled:
            notes.append(
                f"A sample of {len(self.queries.cases):,} of the {self.cases:,} cases asked, "
                "each against all. It thins the commonest diagnoses, and the scores allow for that."
            )
        lesions = self.cohort.take(self.asking).lesion_counts()
        limit = self.question.options.limit
        if rare := [
            self.cohort.names[d] for d in np.flatnonzero((lesions > 0) & (lesions <= limit))
        ]:
            notes.append(
                f"With {limit} lesions or fewer, these have unsure scores: {', '.join(rare)}."
            )
        return notes


def plan(view: View, options: EvaluationOptions) -> Trial:
    """Choose the cases that ask and those that answer, or say why there are too few."""
    everything = np.ones(len(view.features), dtype=np.bool_)
    distance = distance_of(view, options, everything)
    labels = _labeled(view)
    if not labels:
        raise InvalidError(f"no case of {view.name!r} has a diagnosis, so nothing can be scored")
    ids = [case.id for case in labels]
    cohort = Cohort.of([str(case.diagnosis) for case in labels], [c.lesion_id for c in labels])
    answering = _chosen(view, ids, options.filter)
    asking = _chosen(view, ids, options.queries) if options.queries else answering
    _require_enough(cohort.take(asking), cohort.take(answering), options)

    drawn = cohort.take(asking).draw(_sample_size(view, options, int(asking.sum())))
    queries = Draw(np.flatnonzero(asking)[drawn.cases], drawn.stands_for)
    selection = replace(selection_of(view, options.filter), labeled=True)
    nothing = np.zeros(view.features.index_layout.width, np.float32)
    question = Question(view, options, nothing, everything, distance, selection, None, {})
    return Trial(question, ids, cohort, asking, answering, queries)


def _ranked(question: Question) -> list[str]:
    if question.options.rerank:
        return [neighbor["id"] for neighbor in answer(question)["neighbors"]]
    return [case.id for case in nearest(question, question.distance, question.options.limit).labels]


def _labeled(view: View) -> list[Labels]:
    ids, labels = view.index.members(Selection(labeled=True)), []
    for start in range(0, len(ids), _FETCHED_AT_ONCE):
        fetched, _ = view.index.fetch(ids[start : start + _FETCHED_AT_ONCE])
        labels += [case._replace(metadata="{}") for case in fetched if case.diagnosis is not None]
    return labels


def _chosen(view: View, ids: Sequence[str], wanted: Filter | None) -> BoolArray:
    if wanted is None:
        return np.ones(len(ids), dtype=np.bool_)
    members = set(view.index.members(selection_of(view, wanted)))
    return np.array([case_id in members for case_id in ids])


def _require_enough(asking: Cohort, answering: Cohort, options: EvaluationOptions) -> None:
    if len(asking.names) > limits.EVALUATED_DIAGNOSES:
        raise TooLargeError(
            f"the collection has {len(asking.names):,} different diagnoses, "
            f"and at most {limits.EVALUATED_DIAGNOSES} can be scored"
        )
    place = "that the filter leaves" if options.filter or options.queries else "of the collection"
    counts, lesions = asking.lesion_counts(), len(np.unique(answering.lesions))
    if np.count_nonzero(counts) == 1:
        raise InvalidError(
            f"all labeled cases {place} have the diagnosis {asking.names[counts.argmax()]!r}; "
            "a score needs two diagnoses"
        )
    # If every other lesion were a neighbor, the descriptor would have no say in the score.
    if lesions < options.limit + 2:
        raise InvalidError(
            f"too few labeled lesions: the cases {place} show {lesions}, "
            f"and a score of the {options.limit} nearest needs {options.limit + 2}"
        )
    if np.count_nonzero(counts > 1) < 2:
        raise InvalidError(f"the cases {place} need two diagnoses of at least two lesions each")


def _sample_size(view: View, options: EvaluationOptions, cases: int) -> int:
    searches = 1 + len(view.features) * options.per_feature
    candidates = options.rerank.candidates if options.rerank else 0
    each = searches * max(options.limit, candidates, _CHEAPEST_SEARCH)
    size = options.sample or max(min(_USUAL_QUERIES, _USUAL_NEIGHBORS // each), min(cases, 200))
    if (asked := each * min(size, cases)) > limits.EVALUATED_NEIGHBORS:
        raise TooLargeError(
            f"the searches would rank {asked:,} cases in all, and the limit is "
            f"{limits.EVALUATED_NEIGHBORS:,}; lower `sample`, `limit` or `rerank.candidates`"
        )
    return size
