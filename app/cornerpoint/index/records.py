"""What goes into the index and what comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cornerpoint.arrays import Float32Array, FloatArray

Scalar = str | float | bool


class Labels(NamedTuple):
    id: str
    diagnosis: str | None
    lesion_id: str | None
    metadata: str
    """A JSON object, as text."""


LabelFields = tuple[str, str | None, str | None, str]
"""The same as any tuple, which is much quicker to make by the million."""


@dataclass(frozen=True)
class Condition:
    """What one top-level metadata value must meet. A case without that key meets none."""

    among: Sequence[Scalar] | None = None
    gte: float | None = None
    gt: float | None = None
    lte: float | None = None
    lt: float | None = None


@dataclass(frozen=True)
class Selection:
    """The cases that a search may return."""

    diagnoses: Sequence[str] | None = None
    labeled: bool | None = None
    metadata: Mapping[str, Condition] = field(default_factory=dict)
    ids: Sequence[str] | None = None
    exclude_ids: Sequence[str] = ()
    exclude_lesions: Sequence[str] = ()
    one_per_lesion: bool = True
    """Keep only each lesion's nearest picture. A case with no lesion id is a lesion of its own."""


@dataclass(frozen=True)
class Hits:
    """Cases in the order of (distance, id), all read from one state of the index."""

    labels: Sequence[Labels]
    rows: Float32Array
    """Shape (n, width): a copy of their vectors, exactly as they were given."""
    distances: FloatArray
    """Shape (n, features): each feature's unscaled distance, whatever its weight."""
    totals: FloatArray
    """Shape (n,): D."""
    exact: bool
