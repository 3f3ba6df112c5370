"""A lesion over time."""

from typing import Annotated

from fastapi import Query, Response

from cornerpoint.api.parameters import CaseId, CollectionName, TheService, example
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import needs, new_router
from cornerpoint.schemas.visits import Overlay
from cornerpoint.services.visits import overlaying
from cornerpoint.validation import Identifier

router = new_router("Visits")


@router.get(
    "/cases/{id}/overlay", response_model=Overlay, openapi_extra=needs("search", "pictures")
)
def read_overlay(
    service: TheService,
    name: CollectionName,
    id: CaseId,
    other: Annotated[
        Identifier,
        Query(description="The case to lay over it.", openapi_examples=example("synthetic-005")),
    ],
) -> Response:
    """How to turn, scale, move and tint another case's photograph so that it lies on this one's.

    It also gives their distance by aspect, says when they could not be aligned, and gives no
    verdict on change. Nothing is stored.
    """
    return Answer(overlaying.overlay(service, name, id, other))
