"""The route class that guards every route: access first, then the body, then a turn to run."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Literal

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from cornerpoint.api.access import admit, refuse_foreign_pages
from cornerpoint.api.bodies import MULTIPART, Budget, Intake, checked, parse_json
from cornerpoint.api.responses import PROBLEM_MEDIA_TYPE, Answer
from cornerpoint.errors import InvalidError
from cornerpoint.services.keys import Caller, Keys, Role
from cornerpoint.validation import refuse_unknown

COLLECTION = "/v1/collections/{name}"
Lane = Literal["quick", "pictures", "writes", "comparisons", "analysis", "backups"]
_PARSED_IN_THE_LOOP = 512 * 1024
_PROBLEM = {"content": {PROBLEM_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}


def needs(role: Role, lane: Lane = "quick") -> dict[str, Any]:
    """Return a route's `openapi_extra`. Heavy routes queue in a lane, and leave the rest free."""
    return {"security": [{"key": []}], "x-role": role, "x-lane": lane}


PUBLIC = {"x-role": "public"}


class Traffic:
    """What the requests in flight share."""

    def __init__(self) -> None:
        self.budget = Budget()
        self.large_json = asyncio.Semaphore(1)
        self.lanes: dict[str, AbstractAsyncContextManager[Any]] = {
            "quick": nullcontext(),
            # One more than the cores, for the one that waits for the disk.
            "pictures": asyncio.Semaphore(min(os.cpu_count() or 1, 8) + 1),
            "writes": asyncio.Semaphore(4),
            "comparisons": asyncio.Semaphore(2),
            "analysis": asyncio.Semaphore(1),
            "backups": asyncio.Semaphore(2),
        }


class _CheckedRequest(Request):
    """Hands FastAPI a body that is already a model, which it then passes on untouched."""

    def __init__(self, request: Request, model: BaseModel) -> None:
        headers = [(b"content-type", b"application/json"), *request.scope["headers"]]
        super().__init__({**request.scope, "headers": headers})
        self._model = model

    async def body(self) -> bytes:
        return b"{}"

    async def json(self) -> BaseModel:
        return self._model


class GuardedRoute(APIRoute):
    """A route that declares nothing needs an admin key."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        declared = self.openapi_extra or {}
        role, lane = declared.get("x-role", "admin"), declared.get("x-lane", "quick")
        parameters = [parameter.alias for parameter in self.dependant.query_params]

        async def guarded(request: Request) -> Response:
            refuse_foreign_pages(request)
            if role == "public":
                return await handle(request)
            state = request.app.state
            request.state.caller = await _admitted(state.keys, request, role)
            if request.scope["query_string"]:
                refuse_unknown("query parameter", request.query_params, parameters)
            traffic: Traffic = state.traffic
            intake = request.state.intake = Intake(request, traffic.budget)
            try:
                return await self._run(handle, request, intake, traffic, lane)
            finally:
                intake.release()
                del request.state.intake  # The cycle would keep the request in memory.

        return guarded

    async def _run(
        self,
        handle: Callable[[Request], Coroutine[Any, Any, Response]],
        request: Request,
        intake: Intake,
        traffic: Traffic,
        lane: str,
    ) -> Response:
        if self.body_field is None:
            async with traffic.lanes[lane]:
                return await handle(request)
        model: Any = self.body_field.field_info.annotation
        if getattr(self.body_field.field_info, "media_type", None) == MULTIPART:
            form = checked(model, await intake.form(model))
            async with traffic.lanes[lane]:
                return await handle(_CheckedRequest(request, form))
        text = await intake.json_text()
        async with traffic.lanes[lane]:
            if len(text) <= _PARSED_IN_THE_LOOP:
                body = _from_json(model, text)
            else:
                async with traffic.large_json:
                    body = await to_thread.run_sync(_from_json, model, text)
            return await handle(_CheckedRequest(request, body))


async def _admitted(keys: Keys, request: Request, role: str) -> Caller:
    """A key is found in SQLite sooner than a thread wakes. Postgres may keep one waiting."""
    if keys.are_local:
        return admit(keys, request, role)
    return await to_thread.run_sync(admit, keys, request, role)


def _from_json(model: type[BaseModel], text: bytes) -> BaseModel:
    sent = parse_json(text or b"{}")
    if not isinstance(sent, dict):
        raise InvalidError("the body must be a JSON object")
    return checked(model, sent)


def new_router(tag: str, prefix: str = COLLECTION) -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=GuardedRoute,
        default_response_class=Answer,
        responses={
            "4XX": {"description": "Refused; nothing was changed.", **_PROBLEM},
            503: {"description": "Overloaded, or without a database. Retry.", **_PROBLEM},
        },
    )
