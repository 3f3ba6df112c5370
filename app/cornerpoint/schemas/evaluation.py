"""Scoring a collection, fitting its weights, and its matrices of distances."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, with_config
from typing_extensions import TypedDict

from cornerpoint import limits
from cornerpoint.descriptor.definitions import ColorMetric
from cornerpoint.index.layout import Combine
from cornerpoint.learning.metrics import Scores
from cornerpoint.schemas.collections import Collection
from cornerpoint.schemas.fields import DOCUMENTED
from cornerpoint.schemas.search import Filter, MeasureOptions, SearchOptions, Texts
from cornerpoint.validation import Input, Name


class EvaluationOptions(SearchOptions):
    """A query's options, under which each labeled case searches among the other labeled lesions."""

    queries: Filter | None = None
    """The cases that ask. By default those of `filter`, which chooses the cases that answer."""
    sample: int | None = Field(None, ge=2, le=limits.EVALUATED_QUERIES)
    """How many cases ask at most. By default 3,000, or fewer where each takes many searches."""
    per_feature: bool = False
    """Also score each feature alone."""


@with_config(DOCUMENTED)
@dataclass(frozen=True)
class Evaluation(Scores):
    collection: str
    limit: int
    """How many neighbors each query had."""
    calling_share: float
    """The share of them at which a diagnosis is called, for accuracy and the like."""
    cases: int
    """How many labeled cases could ask."""
    queries: int
    """How many did."""
    sampled: bool
    cross_validated: bool
    """Whether fitted weights were fitted anew for each query, without its lesion."""
    weights: dict[str, float]
    combine: Combine
    color_metric: ColorMetric
    reranked: bool
    features: dict[str, Scores]
    """Each feature alone, when `per_feature` was set."""
    notes: list[str]
    """What a reader of these scores should know."""


class FitOptions(Input):
    """There are none: send `{}`."""


@with_config(DOCUMENTED)
class FitReport(TypedDict):
    accepted: bool
    """Whether `gain` is above `standard_error`. If not, the weights stay as they were."""
    gain: float
    """In balanced precision@10."""
    standard_error: float
    before: Scores
    """Under the descriptor's own weights."""
    after: Scores
    """Cross-validated: each query under weights that were fitted without its lesion."""
    cases: int
    queries: int
    sampled: bool
    notes: list[str]


class FittedCollection(Collection):
    fit: FitReport


class DistanceOptions(MeasureOptions):
    rows: Texts | None = None
    """Case ids. By default those of `columns`."""
    columns: Texts | None = None
    """Case ids. By default all, sorted."""
    features: Annotated[list[Name], Field(max_length=limits.FEATURES)] | None = None
    """Those whose own matrices are wanted. By default all."""


Matrix = list[list[float]]


@with_config(DOCUMENTED)
class Distances(TypedDict):
    rows: list[str]
    columns: list[str]
    combined: Matrix
    """The sum, or the maximum, of weights · distances ÷ scales over all features."""
    features: dict[str, Matrix]
    """Unscaled."""
    weights: dict[str, float]
    scales: dict[str, float]
    combine: Combine
