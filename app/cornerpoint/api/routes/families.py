"""The families of a collection's diagnoses."""

from typing import Annotated

from fastapi import Response

from cornerpoint.api.bodies import json_body
from cornerpoint.api.parameters import CollectionName, TheCaller, TheService, example
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import needs, new_router
from cornerpoint.schemas.families import FamilyEdits, FamilyMapping
from cornerpoint.services.cases import families

router = new_router("Families")

_EDITS = {"diagnoses": {"Muttermal": "nevus", "ink": "tattoo"}, "natures": {"tattoo": "benign"}}


@router.get("/families", response_model=FamilyMapping, openapi_extra=needs("search"))
def read_families(service: TheService, name: CollectionName) -> Response:
    """Each diagnosis's family, and whether that is benign, malignant or indeterminate."""
    return Answer(families.read(service, name))


@router.patch("/families", response_model=FamilyMapping, openapi_extra=needs("write", "writes"))
def edit_families(
    service: TheService,
    caller: TheCaller,
    name: CollectionName,
    edits: Annotated[FamilyEdits, json_body(example(_EDITS))],
) -> Response:
    """Put diagnoses into families, or give a family its nature. Cases keep their own words."""
    return Answer(families.edit(service, caller.key, name, edits))
