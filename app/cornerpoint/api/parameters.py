"""What routes are given: the service, the caller, and the names in the path."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request
from pydantic import BeforeValidator

from cornerpoint.services import demo
from cornerpoint.services.keys import Caller
from cornerpoint.services.runtime.service import Service
from cornerpoint.validation import Identifier, Name, Text

ESCAPED_SLASH = "\ud800"
"""Stands for %2F while a route is chosen. No path that was sent can decode to it."""


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


def example(value: Any) -> dict[str, Any]:
    """Return `openapi_examples`. Each must run as it stands against the demo collection."""
    return {"demo": {"value": value}}


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
UNESCAPED = BeforeValidator(lambda text: text.replace(ESCAPED_SLASH, "/"))
CollectionName = Annotated[Name, UNESCAPED, Path(openapi_examples=example(demo.NAME))]
ExampleCollectionName = Annotated[Name, UNESCAPED, Path(openapi_examples=example("example"))]
CaseId = Annotated[Identifier, UNESCAPED, Path(openapi_examples=example("synthetic-001"))]
IfVersion = Annotated[
    Text | None,
    Query(description="The case's `version` as it was read. If it has another now: 409 `stale`."),
]
