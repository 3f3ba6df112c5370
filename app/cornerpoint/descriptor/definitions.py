"""What a preset declares: its diagrams, its other features, and how a lesion yields them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cornerpoint.arrays import BoolArray, ByteArray, Diagram, FloatArray

Aspect = Literal["shape", "color", "texture"]
ColorMetric = Literal["l1", "quadratic", "reduced", "emd"]


@dataclass(frozen=True)
class DiagramDefinition:
    """A diagram, which gives the feature `name`, the feature `<name>_summary`, or both."""

    name: str
    aspect: Aspect | None
    label: str
    """What it looks at, in a clinician's words."""
    polynomial: bool = True
    summary: bool = False


@dataclass(frozen=True)
class ValueDefinition:
    """A feature of plain numbers, compared by L1."""

    name: str
    aspect: Aspect
    label: str
    size: int = 1
    standardized: bool = False
    """Whether each number is divided by its deviation over the collection."""


class Measurements(NamedTuple):
    diagrams: dict[str, Diagram]
    """Values in [0, 1]."""
    values: dict[str, FloatArray]


@dataclass(frozen=True)
class Preset:
    """A way to describe photographs. Once released it never changes: a better one gets a name."""

    diagrams: tuple[DiagramDefinition, ...]
    values: tuple[ValueDefinition, ...]
    weights: Mapping[str, float] | None
    """Default weights by feature name; None means equal ones."""
    color_metric: ColorMetric
    measure: Callable[[ByteArray, BoolArray], Measurements]
    """From sRGB pixels, shape (h, w, 3), and the lesion's mask, shape (h, w)."""
    region: Callable[[ByteArray, BoolArray, str, int], BoolArray]
    """The part of the frame, on a grid of its own, that one row of one diagram stands for."""
