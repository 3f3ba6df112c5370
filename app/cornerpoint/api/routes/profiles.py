"""Clinicians' profiles. Feedback that names one creates and teaches it."""

from typing import Annotated

from fastapi import Path, Response

from cornerpoint.api.bodies import json_body
from cornerpoint.api.parameters import UNESCAPED, CollectionName, TheCaller, TheService, example
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import needs, new_router
from cornerpoint.schemas.feedback import Profile, ProfileList, Withdrawal
from cornerpoint.services import profiles
from cornerpoint.services.feedback import teaching
from cornerpoint.validation import Name

router = new_router("Profiles")

ProfileName = Annotated[Name, UNESCAPED, Path(openapi_examples=example("example"))]


@router.get("/profiles", response_model=ProfileList, openapi_extra=needs("write"))
def list_profiles(service: TheService, name: CollectionName) -> Response:
    """The collection's profiles, by name."""
    return Answer({"profiles": profiles.every(service, name)})


@router.post(
    "/profiles/{profile}/undo", response_model=Profile, openapi_extra=needs("search", "writes")
)
def undo_votes(
    service: TheService, caller: TheCaller, name: CollectionName, profile: ProfileName
) -> Response:
    """Take back the latest request that changed its votes. Votes that it replaced stand again."""
    return Answer(profiles.undo(service, caller.key, name, profile))


@router.post(
    "/profiles/{profile}/withdraw", response_model=Profile, openapi_extra=needs("search", "writes")
)
def withdraw_votes(
    service: TheService,
    caller: TheCaller,
    name: CollectionName,
    profile: ProfileName,
    withdrawal: Annotated[
        Withdrawal, json_body(example({"case_id": "synthetic-001", "ids": ["synthetic-002"]}))
    ],
) -> Response:
    """Forget some or all votes on one query, as if they had never been given. Safe to repeat."""
    return Answer(teaching.take_back(service, caller.key, name, profile, withdrawal))


@router.get("/profiles/{profile}", response_model=Profile, openapi_extra=needs("search"))
def read_profile(service: TheService, name: CollectionName, profile: ProfileName) -> Response:
    """A clinician's learned weights, and how many votes they rest on."""
    return Answer(profiles.read(service, name, profile))


@router.delete("/profiles/{profile}", status_code=204, openapi_extra=needs("write", "writes"))
def delete_profile(
    service: TheService, caller: TheCaller, name: CollectionName, profile: ProfileName
) -> Response:
    """Erase a profile and its votes. Searches that name it have the collection's weights again."""
    profiles.remove(service, caller.key, name, profile)
    return Response(status_code=204)
