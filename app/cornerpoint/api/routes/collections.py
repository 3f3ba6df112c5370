"""Collections."""

from typing import Annotated

from fastapi import Response

from cornerpoint.api.bodies import json_body
from cornerpoint.api.parameters import (
    CollectionName,
    ExampleCollectionName,
    TheCaller,
    TheService,
    example,
)
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import needs, new_router
from cornerpoint.descriptor.spec import Descriptor
from cornerpoint.schemas.collections import Collection, CollectionList
from cornerpoint.services import collections

router = new_router("Collections", prefix="/v1/collections")


@router.get("", response_model=CollectionList, openapi_extra=needs("search"))
def list_collections(service: TheService, caller: TheCaller) -> Response:
    """The collections that the key may use."""
    names = filter(caller.may_use, service.names())
    return Answer({"collections": collections.read_each(service, names)})


@router.put(
    "/{name}",
    response_model=Collection,
    status_code=201,
    responses={200: {"model": Collection, "description": "It was there already."}},
    openapi_extra=needs("write", "writes"),
)
def create_collection(
    service: TheService,
    caller: TheCaller,
    name: ExampleCollectionName,
    descriptor: Annotated[
        Descriptor, json_body(example({"diagrams": ["a", "b"], "range": [0, 255]}))
    ],
) -> Response:
    """Make a collection: `{}` for photographs, or name your own diagrams.

    Safe to repeat. If it exists and a field that was sent differs, the answer is 409.
    """
    created = collections.create(service, caller.key, name, descriptor)
    return Answer(collections.read(service, name), 201 if created else 200)


@router.get("/{name}", response_model=Collection, openapi_extra=needs("search"))
def read_collection(service: TheService, name: CollectionName) -> Response:
    """Its descriptor, features, default weights, scales and diagnoses."""
    return Answer(collections.read(service, name))


@router.delete("/{name}", status_code=204, openapi_extra=needs("admin", "writes"))
def delete_collection(service: TheService, caller: TheCaller, name: ExampleCollectionName) -> None:
    """Erase a collection with its cases, pictures and profiles."""
    collections.delete(service, caller.key, name)
