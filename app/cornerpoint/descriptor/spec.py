"""The descriptor: how a collection's cases become vectors. It is fixed when one is made."""

import hashlib
import math
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat

from cornerpoint import limits
from cornerpoint.descriptor.definitions import Aspect, ColorMetric
from cornerpoint.descriptor.presets import DEFAULT_PRESET, preset_named
from cornerpoint.errors import InvalidError
from cornerpoint.validation import Input, Name

_SimilarityRow = Annotated[list[FiniteFloat], Field(max_length=limits.COLOR_BINS, fail_fast=True)]


class Extra(Input):
    """A feature whose vectors the caller supplies."""

    size: int = Field(ge=1, le=limits.VECTOR_WIDTH)
    metric: Literal["l1", "l2", "cosine"] = "l2"
    aspect: Aspect | None = None
    """The part of a vote that speaks of this feature."""


class Descriptor(Input):
    """`{}` is the best dermoscopy descriptor."""

    version: Literal[1] = 1
    preset: Name | None = None
    """How photographs are described: `hybrid`, `dermoscopy`, `published`, or one of your own.

    The service writes a trained preset out with the hash of its models, after an @.
    """
    diagrams: list[Name] | None = Field(None, max_length=limits.FEATURES)
    """In place of a preset, the names of your own diagrams: one feature each."""
    range: list[float] = Field([0.0, 1.0], min_length=2, max_length=2)
    """The least and greatest value that your own diagrams may hold."""
    summaries: bool = False
    """Add a feature `<name>_summary` for each diagram that lacks one."""
    transform: Literal["R", "T"] = "R"
    k: int = Field(20, ge=1, le=limits.COEFFICIENTS)
    """How many complex numbers a diagram becomes."""
    per_point: bool = True
    """Divide them by the number of points."""
    extra: dict[Name, Extra] = Field({}, max_length=limits.FEATURES)
    color_metric: ColorMetric | None = None
    """How the feature `histogram` is compared, unless a query says otherwise."""
    color_similarity: list[_SimilarityRow] | None = Field(None, max_length=limits.COLOR_BINS)
    """Your own symmetric matrix of similarities between the bins of `histogram`."""

    def completed(self) -> Self:
        """Return it with today's defaults written out, so that no later release can move them."""
        low, high = self.range
        if not 0 < high - low < math.inf:
            raise InvalidError(f"range: {self.range} must go from a lower to a higher number")
        if self.diagrams is not None:
            if self.preset is not None:
                raise InvalidError("give either preset or diagrams, not both")
            return self.model_copy(update={"color_metric": self.color_metric or "l1"})
        if self.range != [0, 1]:
            raise InvalidError("range goes with your own diagrams; a preset's lie in [0, 1]")
        preset = preset_named(self.preset or DEFAULT_PRESET)
        color_metric = self.color_metric or preset.color_metric
        return self.model_copy(update={"preset": preset.name, "color_metric": color_metric})

    def fingerprint(self) -> str:
        """Return a name that two completed descriptors share only if they make the same vectors."""
        making = (self.version, self.preset, self.diagrams, self.range, self.summaries)
        extras = sorted((name, extra.size, extra.metric) for name, extra in self.extra.items())
        facts = (*making, self.transform, self.k, self.per_point, extras)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
