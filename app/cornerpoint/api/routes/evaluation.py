"""Scoring a collection, fitting its weights, and its matrices of distances."""

from typing import Annotated

from fastapi import Response

from cornerpoint.api.access import require_collection
from cornerpoint.api.bodies import json_body
from cornerpoint.api.parameters import CollectionName, TheCaller, TheService, example
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import needs, new_router
from cornerpoint.schemas.collections import Collection
from cornerpoint.schemas.evaluation import (
    DistanceOptions,
    Distances,
    Evaluation,
    EvaluationOptions,
    FitOptions,
    FittedCollection,
)
from cornerpoint.services.evaluation import evaluation, fitting, matrices

router = new_router("Evaluation")

_BLOCK = {"columns": ["synthetic-001", "synthetic-002", "synthetic-003"], "features": ["red"]}


@router.post("/evaluate", response_model=Evaluation, openapi_extra=needs("search", "analysis"))
def evaluate_collection(
    service: TheService,
    caller: TheCaller,
    name: CollectionName,
    options: Annotated[EvaluationOptions, json_body(example({}))],
) -> Response:
    """Leave-one-patient-out precision, and how well neighbors and evidence tell each diagnosis.

    Weights that were fitted on the collection are scored by cross-validation. Nothing is stored.
    """
    if options.against:
        require_collection(caller, options.against)
    return Answer(vars(evaluation.evaluate(service, name, options)))


@router.post("/fit", response_model=FittedCollection, openapi_extra=needs("write", "analysis"))
def fit_weights(
    service: TheService,
    caller: TheCaller,
    name: CollectionName,
    options: Annotated[FitOptions, json_body(example({}))],
) -> Response:
    """Learn the default weights from the diagnoses, each of which counts alike.

    The old weights stay unless cross-validation finds the new ones better, and that they find no
    fewer malignant lesions and melanomas.
    """
    return Answer(fitting.fit(service, caller.key, name, options))


@router.delete("/fit", response_model=Collection, openapi_extra=needs("write", "writes"))
def undo_fit(service: TheService, caller: TheCaller, name: CollectionName) -> Response:
    """Go back to the weights before the latest fit. With no fit in force, nothing changes."""
    return Answer(fitting.undo(service, caller.key, name))


@router.post("/distances", response_model=Distances, openapi_extra=needs("write", "analysis"))
def distance_matrices(
    service: TheService,
    name: CollectionName,
    options: Annotated[DistanceOptions, json_body(example(_BLOCK))],
) -> Response:
    """The distances between stored cases, for each feature and combined.

    Ask for large matrices a few `rows` at a time, as `cornerpoint distances` does.
    """
    return Answer(matrices.distances(service, name, options))
