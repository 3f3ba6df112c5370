"""The parts of the OpenAPI document that FastAPI does not write: bodies, problems and keys."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import models_json_schema

from cornerpoint.api.responses import Problem
from cornerpoint.api.routing import GuardedRoute
from cornerpoint.schemas.cases import PhotographedCase


def complete(document: dict[str, Any], routes: Iterable[object]) -> dict[str, Any]:
    bodies = {r.name: r.body for r in routes if isinstance(r, GuardedRoute) and r.body}
    # The last travels inside a form's text field, so no body's schema refers to it.
    models: list[Any] = [*(body.model for body in bodies.values()), PhotographedCase]
    references, definitions = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )
    for operations in document["paths"].values():
        for operation in operations.values():
            if body := bodies.get(operation["operationId"]):
                content = {"schema": references[body.model, "validation"]}
                content |= {"examples": body.examples} if body.examples else {}
                operation["requestBody"] = {"required": True, "content": {body.media_type: content}}
    for schema in definitions["$defs"].values():
        for field in schema["properties"].values():
            _put_default_into_words(field)
    components = document["components"]
    components["schemas"] |= definitions["$defs"] | {"Problem": TypeAdapter(Problem).json_schema()}
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return document


def _put_default_into_words(field: dict[str, Any]) -> None:
    """Generated clients would require a field that has a `default`, or always send it.

    Sending it can differ from leaving it out: feedback by `mlrf` refuses `combine: "sum"`.
    """
    if (default := field.pop("default", None)) not in (None, "", {}):
        words = f"By default `{json.dumps(default)}`."
        field["description"] = f"{field.get('description', '')} {words}".lstrip()
