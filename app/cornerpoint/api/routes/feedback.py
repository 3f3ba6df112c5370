"""Voting on a query's neighbors, and the experiment that shows what votes are worth."""

from typing import Annotated

from fastapi import Response

from cornerpoint.api.bodies import json_body
from cornerpoint.api.parameters import CollectionName, TheCaller, TheService, example
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import needs, new_router
from cornerpoint.schemas.feedback import (
    Feedback,
    FeedbackEvaluation,
    FeedbackResult,
    FeedbackTrialOptions,
)
from cornerpoint.services.evaluation import feedback_trials
from cornerpoint.services.feedback import feedback

router = new_router("Feedback")

_VOTED = {
    "case_id": "synthetic-001",
    "limit": 5,
    "votes": [
        {"id": "synthetic-005", "vote": 3},
        {"id": "synthetic-002", "vote": 0},
        {"id": "synthetic-009", "shape": False, "color": True, "texture": True},
    ],
}
_FEEDBACK = {
    "teaching a profile": {"value": {**_VOTED, "profile": "example"}},
    "the published method alone": {"value": {**_VOTED, "examples": False}},
    "multilevel": {"value": {**_VOTED, "method": "mlrf"}},
}


@router.post("/feedback", response_model=FeedbackResult, openapi_extra=needs("search"))
def give_feedback(
    service: TheService,
    caller: TheCaller,
    name: CollectionName,
    votes: Annotated[Feedback, json_body(_FEEDBACK)],
) -> Response:
    """The query answered again, under weights refitted to the votes and led by the voted cases.

    A later round sends all the votes so far. They are stored only if the query names a `profile`.
    `diagnoses` stay those of the search before the votes.
    """
    return Answer(feedback.apply_feedback(service, caller.key, name, votes))


@router.post(
    "/evaluate/feedback",
    response_model=FeedbackEvaluation,
    openapi_extra=needs("search", "analysis"),
)
def evaluate_feedback(
    service: TheService,
    name: CollectionName,
    options: Annotated[FeedbackTrialOptions, json_body(example({}))],
) -> Response:
    """Each method after one round of simulated votes: 3 for the query's diagnosis, else 0.

    Results that had not been shown before are also scored apart. Nothing is stored.
    """
    return Answer(feedback_trials.evaluate_feedback(service, name, options))
