"""The route class that guards every route: access first, then the body, then a turn to run."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import cached_property
from typing import Any, Literal, get_type_hints

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from cornerpoint.api.access import admit, refuse_foreign_pages
from cornerpoint.api.auditing import note_access
from cornerpoint.api.bodies import Body, Budget, Intake, declared_body, dependency_of, from_json
from cornerpoint.api.responses import PROBLEM_MEDIA_TYPE, Answer
from cornerpoint.errors import ReplacedError
from cornerpoint.services.keys import Caller, Keys, Role
from cornerpoint.validation import refuse_unknown

COLLECTION = "/v1/collections/{name}"
Lane = Literal["quick", "pictures", "writes", "comparisons", "analysis", "backups"]
ANY_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
"""Client generators know bytes by this media type only, and leave out routes that lack it."""
_PARSED_IN_THE_LOOP = 512 * 1024
_PROBLEM = {"content": {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}


def needs(role: Role, lane: Lane = "quick") -> dict[str, Any]:
    """Return a route's `openapi_extra`. Heavy routes queue in a lane, and leave the rest free."""
    return {"security": [{"key": []}], "x-role": role, "x-lane": lane}


PUBLIC = {"x-role": "public"}


def file_answer(*media_types: str) -> dict[str, Any]:
    """Return the options of a route that answers with a file."""
    text = {"schema": {"type": "string"}}  # Without it, generated clients drop the answer.
    content = {kind: text if kind.startswith("text/") else {} for kind in media_types}
    return {"response_class": Response, "responses": {200: {"content": content | ANY_FILE}}}


class Traffic:
    """What the requests in flight share."""

    def __init__(self) -> None:
        self.budget = Budget()
        self.large_json = asyncio.Semaphore(1)
        self.lanes: dict[str, AbstractAsyncContextManager[Any]] = {
            "quick": nullcontext(),
            # One more than the cores, since one request is usually waiting for the disk.
            "pictures": asyncio.Semaphore(min(os.cpu_count() or 1, 8) + 1),
            "writes": asyncio.Semaphore(4),
            "comparisons": asyncio.Semaphore(2),
            "analysis": asyncio.Semaphore(1),
            "backups": asyncio.Semaphore(2),
        }


class GuardedRoute(APIRoute):
    """A route that declares nothing needs an admin key."""

    @cached_property
    def body(self) -> Body | None:
        return declared_body(self.endpoint)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        declared = self.openapi_extra or {}
        role, lane = declared.get("x-role", "admin"), declared.get("x-lane", "quick")
        query_names = _query_names(self)

        async def guarded(request: Request) -> Response:
            refuse_foreign_pages(request)
            if role == "public":
                return await handle(request)
            state = request.app.state
            request.state.caller = await _admitted(state.keys, request, role)
            if request.scope["query_string"]:
                refuse_unknown("query parameter", request.query_params, query_names)
            traffic: Traffic = state.traffic
            intake = request.state.intake = Intake(request, traffic.budget)
            try:
                # The body arrives before the turn begins, so a slow sender holds up nobody.
                sent = await intake.receive(self.body) if self.body else None
                async with traffic.lanes[lane]:
                    if self.body and isinstance(sent, bytes):
                        sent = await _parsed(self.body.model, sent, traffic)
                    request.state.body = sent
                    try:
                        response = await handle(request)
                    except ReplacedError:
                        response = await handle(request)
                note_access(request, self.name, response)
                return response
            finally:
                intake.release()
                # The intake refers to the request, and that cycle would keep both in memory.
                request.state.intake = request.state.body = None

        return guarded


def _query_names(route: APIRoute) -> list[str]:
    """Return the parameters that are not the request, a dependency or a part of the path."""
    return [
        name
        for name, hint in get_type_hints(route.endpoint, include_extras=True).items()
        if name != "return" and f"{{{name}}}" not in route.path
        if hint is not Request and dependency_of(hint) is None
    ]


async def _admitted(keys: Keys, request: Request, role: str) -> Caller:
    """A look-up in SQLite is quicker than a hand-over to a thread. One in Postgres may block."""
    if keys.are_local:
        return admit(keys, request, role)
    return await to_thread.run_sync(admit, keys, request, role)


async def _parsed(model: type[BaseModel], text: bytes, traffic: Traffic) -> BaseModel:
    if len(text) <= _PARSED_IN_THE_LOOP:
        return from_json(model, text)
    async with traffic.large_json:
        return await to_thread.run_sync(from_json, model, text)


def new_router(tag: str, prefix: str = COLLECTION) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=GuardedRoute,
        generate_unique_id_function=lambda route: route.name,
        default_response_class=Answer,
        responses={
            "4XX": {"description": "Refused; nothing was changed.", **_PROBLEM},
            503: {"description": "Overloaded, or without a database. Retry.", **_PROBLEM},
        },
    )
