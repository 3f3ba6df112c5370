"""Field types that several requests and answers share."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from enum import Enum
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
import orjson
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    WithJsonSchema,
)
from pydantic_core import core_schema

from cornerpoint import limits
from cornerpoint.arrays import Diagram, Float32Array, FloatArray
from cornerpoint.errors import TooLargeError
from cornerpoint.validation import Name, Text, tidy

DOCUMENTED = ConfigDict(use_attribute_docstrings=True)


class Bare(Enum):
    """The word that Python's `json.dumps` writes for infinity. Only a death may be it."""

    INFINITY = np.inf

    def __float__(self) -> float:
        return np.inf


def _diagram(points: list[tuple[float, float | str | Bare | None]]) -> Diagram:
    numbers = np.fromiter(chain.from_iterable(points), np.float64, 2 * len(points))
    numbers[np.isnan(numbers)] = np.inf  # NumPy reads null as NaN, and no other NaN gets this far.
    return numbers.reshape(-1, 2)


def _array(convert: Any, item: core_schema.CoreSchema, most: int) -> GetPydanticSchema:
    items = core_schema.list_schema(item, max_length=most, fail_fast=True, strict=True)
    schema = core_schema.no_info_after_validator_function(convert, items)
    return GetPydanticSchema(lambda _type, _handler: schema)


_NUMBER = core_schema.float_schema(strict=True, allow_inf_nan=False)
_DEATH = core_schema.union_schema(
    [_NUMBER, core_schema.literal_schema([None, "inf", "Infinity", Bare.INFINITY])],
    mode="left_to_right",
    custom_error_type="death",
    custom_error_message="a death is a finite number, or null for a cornerline",
)
_POINT = core_schema.tuple_schema([_NUMBER, _DEATH], strict=False)
_POINT_SCHEMA = {
    "type": "array",
    # Not prefixItems, which many tools that read OpenAPI cannot take.
    "items": {"anyOf": [{"type": "number"}, {"enum": [None, "inf", "Infinity"]}]},
    "minItems": 2,
    "maxItems": 2,
    "description": "[birth, death]. A cornerline's death is null.",
}
_NUMBERS_SCHEMA = WithJsonSchema({"type": "array", "items": {"type": "number"}})

Points = Annotated[
    Diagram,
    _array(_diagram, _POINT, limits.DIAGRAM_POINTS),
    WithJsonSchema({"type": "array", "items": _POINT_SCHEMA}),
]
Vector = Annotated[FloatArray, _array(np.array, _NUMBER, limits.VECTOR_WIDTH), _NUMBERS_SCHEMA]
StoredVector = Annotated[
    Float32Array, _array(np.array, _NUMBER, limits.VECTOR_WIDTH), _NUMBERS_SCHEMA
]
Diagrams = Annotated[dict[Name, Points], Field(max_length=limits.FEATURES)]
Vectors = Annotated[dict[str, Vector], Field(max_length=limits.FEATURES)]


def _check_metadata_value(value: object, place: str, depth: int) -> None:
    if depth > limits.METADATA_DEPTH and isinstance(value, dict | list):
        raise TooLargeError(f"{place} is nested deeper than the limit of {limits.METADATA_DEPTH}")
    if isinstance(value, dict):
        for key, item in value.items():
            _check_metadata_value(key, place, depth)
            _check_metadata_value(item, f"{place}.{key}", depth + 1)
    elif isinstance(value, list):
        for item in value:
            _check_metadata_value(item, place, depth + 1)
    elif isinstance(value, str) and "\0" in value:
        raise ValueError(f"{place} holds a NUL character")
    elif isinstance(value, Bare | float) and not np.isfinite(float(value)):
        raise ValueError(f"{place} is not a finite number")


def _check_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    try:
        size = len(orjson.dumps(metadata))
    except orjson.JSONEncodeError as error:
        raise ValueError(f"it cannot be stored as JSON: {error}") from None
    if size > limits.METADATA_BYTES:
        raise TooLargeError(f"metadata has {size:,} bytes; the limit is {limits.METADATA_BYTES:,}")
    _check_metadata_value(metadata, "metadata", 1)
    return metadata


def _check_date(text: str) -> str:
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text).isoformat()
    raise ValueError("a date is a day of the calendar, written YYYY-MM-DD")


Date = Annotated[
    str, AfterValidator(_check_date), WithJsonSchema({"type": "string", "format": "date"})
]
Taken = Annotated[Date | None, BeforeValidator(lambda sent: None if sent == "" else sent)]


def _patient(text: str) -> str:
    """One person must not become two by how an accent is encoded: an erasure would miss one."""
    text = unicodedata.normalize("NFC", text.strip())
    if text in {".", ".."}:
        raise ValueError(f"{text!r} cannot be a patient's id, since a URL cannot hold it")
    return text


Patient = Annotated[Text, AfterValidator(_patient)]
PatientId = Annotated[Patient | None, AfterValidator(lambda text: text or None)]
Metadata = Annotated[dict[str, Any], AfterValidator(_check_metadata)]
Diagnosis = Annotated[Text | None, AfterValidator(lambda text: tidy(text or "") or None)]
LesionId = Annotated[Text | None, AfterValidator(lambda text: (text or "").strip() or None)]
MaskSource = Literal["given", "found"]
