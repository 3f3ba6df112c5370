"""From a query as it was sent to what the index is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cornerpoint.arrays import BoolArray, Diagram, Float32Array, FloatArray
from cornerpoint.descriptor.distance import Distance, normalized
from cornerpoint.descriptor.vectors import Description, describe
from cornerpoint.errors import InvalidError, NotFoundError
from cornerpoint.index.records import (
    Condition,
    LabelName,
    Labels,
    Selection,
    day_number,
    lesion_key,
)
from cornerpoint.schemas.search import (
    Conditions,
    Filter,
    MeasureOptions,
    Query,
    SearchOptions,
    Subject,
)
from cornerpoint.services import profiles
from cornerpoint.services.runtime.service import View
from cornerpoint.storage import cases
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
    patient_id: str | None = None
    """Whose lesion it is. `selection` leaves out that lesion, and not the patient's others."""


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
    question = _question(view, query, rows[0], everything, {})
    return about_case(question, labels[0], rows[0])


def about_description(view: View, subject: Subject, description: Description) -> Question:
    row, present, diagrams = description
    return _question(view, subject, view.features.indexed_query(row), present, diagrams)


def _question(
    view: View,
    subject: Subject,
    row: Float32Array,
    present: BoolArray,
    diagrams: Mapping[str, Diagram],
) -> Question:
    distance, selection = distance_of(view, subject, present), selection_of(view, subject.filter)
    patient_id = _patient_of(view, subject)
    if subject.lesion_id:
        selection = replace(selection, exclude_lesions=[lesion_key(patient_id, subject.lesion_id)])
    return Question(view, subject, row, present, distance, selection, None, diagrams, patient_id)


def about_case(question: Question, labels: Labels, row: Float32Array) -> Question:
    """Ask the same about a stored case, leaving out every picture of its lesion."""
    selection = question.selection.without_lesion_of(labels)
    patient_id = labels.patient_id or question.patient_id
    return replace(question, row=row, case_id=labels.id, selection=selection, patient_id=patient_id)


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


def selection_of(view: View, wanted: Filter | None) -> Selection:
    if wanted is None:
        return Selection()
    return replace(_meeting(view, wanted), unless=[_meeting(view, one) for one in wanted.unless])


def _meeting(view: View, wanted: Conditions) -> Selection:
    labels: dict[LabelName, Condition] = {}
    if wanted.patient_id is not None:
        labels["patient_id"] = Condition(among=wanted.patient_id)
    if wanted.lesion_id is not None:
        labels["lesion_id"] = Condition(among=[id.strip() for id in wanted.lesion_id])
    if wanted.confirmed is not None:
        labels["confirmed"] = Condition(among=[wanted.confirmed])
    if wanted.taken is not None:
        days = {bound: day_number(day) for bound, day in wanted.taken if day}
        labels["taken"] = Condition(None, **days)
    return Selection(
        diagnoses=_diagnoses(view, wanted),
        labeled=wanted.labeled,
        metadata={key: Condition(**dict(condition)) for key, condition in wanted.metadata.items()},
        ids=wanted.ids,
        exclude_ids=wanted.exclude_ids,
        labels=labels,
    )


def _diagnoses(view: View, wanted: Conditions) -> list[str] | None:
    if wanted.diagnosis is None and wanted.family is None and wanted.nature is None:
        return None
    kept = view.diagnosis_families()
    if wanted.diagnosis is not None:
        labels = set(map(folded, wanted.diagnosis))
        kept = {label: family for label, family in kept.items() if folded(label) in labels}
    if wanted.family is not None:
        names = set(map(folded, wanted.family))
        kept = {label: family for label, family in kept.items() if folded(family.name) in names}
    return [label for label, family in kept.items() if wanted.nature in (None, family.nature)]


def _patient_of(view: View, subject: Subject) -> str | None:
    """A lesion id that only one patient has needs no patient id."""
    if subject.patient_id or not subject.lesion_id:
        return subject.patient_id
    with view.database.autocommit() as connection:
        patients = cases.patients_with_lesion(connection, view.id, subject.lesion_id)
    if None in patients or not patients:
        return None
    if len(patients) > 1:
        raise InvalidError(
            f"lesion_id: {len(patients):,} patients have a lesion {subject.lesion_id!r}; "
            "send patient_id too"
        )
    return patients[0]
