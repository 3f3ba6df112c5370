"""What a preset declares: its diagrams, its other features, and how a lesion yields them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cornerpoint.arrays import BoolArray, ByteArray, Diagram, FloatArray
from cornerpoint.imaging.backbone import FeatureMap
from cornerpoint.imaging.fingerprints import KnownPictures
from cornerpoint.imaging.lesion import Lesion, MaskFinder, read_lesion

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


@dataclass(frozen=True)
class NetworkDefinition:
    """A network's vector, compared by L1, which the scan bounds tightly. It has no one aspect."""

    name: str
    label: str
    size: int
    from_diagrams: Callable[[Sequence[FloatArray]], FloatArray] | None = None
    """From the finite points of all the preset's diagrams. Else `measure` gives the vector."""


class Measurements(NamedTuple):
    diagrams: dict[str, Diagram]
    """Values in [0, 1]."""
    values: dict[str, FloatArray]


@dataclass(frozen=True)
class Preset:
    """A way to describe photographs. Once released it never changes: a better one gets a name."""

    name: str
    """As a completed descriptor gives it. A trained preset's ends with @ and its models' hash."""
    diagrams: tuple[DiagramDefinition, ...]
    values: tuple[ValueDefinition, ...]
    weights: Mapping[str, float] | None
    """Default weights by feature name; None means equal ones."""
    color_metric: ColorMetric
    measure: Callable[[ByteArray, BoolArray], Measurements]
    """From sRGB pixels, shape (h, w, 3), and the lesion's mask, shape (h, w)."""
    region: Callable[[ByteArray, BoolArray, str, int], BoolArray]
    """The part of the frame, on a grid of its own, that one row of one diagram stands for."""
    find_mask: MaskFinder
    models: Mapping[str, str]
    """The SHA-256 of each model file."""
    networks: tuple[NetworkDefinition, ...] = ()
    feature_map: Callable[[ByteArray, BoolArray], FeatureMap] | None = None
    learned: KnownPictures | None = None
    """The pictures that its features were fitted to, on which any score would flatter it."""

    def read_lesion(self, image: bytes, mask: bytes | None) -> Lesion:
        """Decode a photograph and its mask. Without one, this preset finds the lesion."""
        return read_lesion(image, mask, self.find_mask)
