"""The base of every model that checks a caller's input, and the kinds of text that they share."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from cornerpoint import limits
from cornerpoint.errors import InvalidError

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")


def refuse_unknown(kind: str, names: Iterable[str], valid: Collection[str]) -> None:
    """Raise for the first of `names` that is not `valid`, and say which are."""
    for name in names:
        if name not in valid:
            choices = f"the valid ones are {', '.join(valid)}" if valid else "there are none here"
            raise InvalidError(f"unknown {kind} {name[: limits.TEXT_LENGTH]!r}; {choices}")


class Input(BaseModel):
    """Takes nothing that it does not know, and converts nothing: "3" and true are not numbers."""

    model_config = ConfigDict(
        extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, sent: Any) -> Any:
        if isinstance(sent, dict):
            refuse_unknown("field", sent, _field_names(cls))
        return sent


@cache
def _field_names(model: type[BaseModel]) -> dict[str, None]:
    return {field.alias or name: None for name, field in model.model_fields.items()}


def _one_line(text: str) -> str:
    if found := _CONTROL_CHARACTER.search(text):
        raise ValueError(f"text may not hold the control character {found[0]!r}")
    return text


def _addressable(text: str) -> str:
    if text in {".", ".."}:
        raise ValueError(f"{text!r} cannot be part of a URL")
    return text


def _without_slash(text: str) -> str:
    if "/" in text:
        raise ValueError('a name may not hold "/"')
    return text


def tidy(text: str) -> str:
    """Return `text` with single spaces between its words, and accents in one encoding."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def folded(text: str) -> str:
    """Return what all spellings of one label have in common.

    The database stores this form of each diagnosis, so a change here needs a migration.
    """
    return tidy(text).casefold()


Text = Annotated[str, Field(max_length=limits.TEXT_LENGTH), AfterValidator(_one_line)]
Identifier = Annotated[
    str,
    Field(min_length=1, max_length=limits.TEXT_LENGTH),
    AfterValidator(_one_line),
    AfterValidator(_addressable),
]
Name = Annotated[
    str,
    Field(min_length=1, max_length=limits.NAME_LENGTH),
    AfterValidator(_one_line),
    AfterValidator(_without_slash),
    AfterValidator(_addressable),
]
