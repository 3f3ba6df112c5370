"""The search that a report is made of."""

from typing import Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from cornerpoint import limits
from cornerpoint.schemas.feedback import Feedback, Vote
from cornerpoint.schemas.fields import Diagrams


class ReportQuery(Feedback):
    """A query, with any votes on it."""

    votes: list[Vote] = Field(default_factory=list, max_length=limits.VOTES, fail_fast=True)

    @model_validator(mode="after")
    def _options_go_together(self) -> Self:
        if self.votes:
            super()._options_go_together()  # type: ignore[operator]
        return self


class ImageReportOptions(ReportQuery):
    """The options of a search by photograph, with any votes on it."""

    case_id: SkipJsonSchema[None] = None
    diagrams: SkipJsonSchema[Diagrams] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if self.diagrams:
            raise ValueError("the photograph is the query, so it takes no diagrams")
        return self
