"""From a query as it was sent to what the index is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cornerpoint.arrays import BoolArray, Diagram, Float32Array, FloatArray
from cornerpoint.descriptor.distance import Distance, normalized
from cornerpoint.descriptor.vectors import Description, describe
from cornerpoint.errors import InvalidError, NotFoundError
from cornerpoint.index.records import Condition, Labels, Selection
from cornerpoint.schemas.search import Filter, MeasureOptions, Query, SearchOptions, Subject
from cornerpoint.services import profiles
from cornerpoint.services.runtime.service import View
from cornerpoint.validation import folded


@dataclass(frozen=True)
class Question:
    view: View
    options: SearchOptions
    row: Float32Array
    """As the index holds rows; zeros where a feature is absent."""
    present: BoolArray
    """Shape (features,)."""
    distance: Distance
    selection: Selection
    case_id: str | None
    diagrams: Mapping[str, Diagram]
    """As they were sent. Those of `case_id` are in the database."""


def resolve_query(view: View, query: Query) -> Question:
    view.features.require_id(query.descriptor_id)
    if query.case_id is None:
        return about_description(
            view, query, describe(view.features, query.diagrams, query.vectors)
        )
    labels, rows = view.index.fetch([query.case_id])
    if not labels:
        raise NotFoundError(f"case_id: there is no case {query.case_id!r} in {view.name!r}")
    everything = np.ones(len(view.features), dtype=np.bool_)
    selection = selection_of(view, query.filter, query.lesion_id)
    distance = distance_of(view, query, everything)
    question = Question(view, query, rows[0], everything, distance, selection, None, {})
    return about_case(question, labels[0], rows[0])


def about_description(view: View, subject: Subject, description: Description) -> Question:
    row, present, diagrams = description
    indexed = view.features.indexed_query(row)
    distance = distance_of(view, subject, present)
    selection = selection_of(view, subject.filter, subject.lesion_id)
    return Question(view, subject, indexed, present, distance, selection, None, diagrams)


def about_case(question: Question, labels: Labels, row: Float32Array) -> Question:
    """Ask the same about a stored case, leaving out every picture of its lesion."""
    selection = question.selection.without_lesion_of(labels)
    return replace(question, row=row, case_id=labels.id, selection=selection)


def distance_of(view: View, options: MeasureOptions, present: BoolArray) -> Distance:
    features, usual = view.features, view.defaults.distance
    if options.weights is not None:
        weights = features.ordered(options.weights, "weights") * present
        if not weights.any():
            raise InvalidError(
                "weights: at least one feature that the query has must weigh above 0"
            )
    else:
        named = options.profile
        learned = profiles.profile_weights(view, named) if named else usual.weights
        weights = on_present(learned, present)
    color_metric = options.color_metric or usual.color_metric
    scales = view.defaults.scales(color_metric)
    if options.scales:
        fixed = features.ordered(options.scales, "scales")
        scales = np.where(fixed > 0, fixed, scales)
    return Distance(
        features, normalized(weights), scales, usual.units, options.combine, color_metric
    )


def on_present(learned: FloatArray, present: BoolArray) -> FloatArray:
    """A fit, or a profile, may have given no weight to all that a query has: then all are equal."""
    weights = learned * present
    return weights if weights.any() else present.astype(np.float64)


def selection_of(view: View, wanted: Filter | None, lesion_id: str | None = None) -> Selection:
    lesions = [lesion_id] if lesion_id else []
    if wanted is None:
        return Selection(exclude_lesions=lesions)
    diagnoses = None
    if wanted.diagnosis is not None:
        keys = set(map(folded, wanted.diagnosis))
        diagnoses = [name for name in view.index.diagnosis_counts() if folded(name) in keys]
    return Selection(
        diagnoses=diagnoses,
        labeled=wanted.labeled,
        metadata={key: Condition(**dict(condition)) for key, condition in wanted.metadata.items()},
        ids=wanted.ids,
        exclude_ids=wanted.exclude_ids,
        exclude_lesions=lesions,
    )
