"""What goes into the index and what comes out of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from cornerpoint.arrays import Float32Array, FloatArray

Scalar = str | float | bool
LesionKey = tuple[bool, str]


class Labels(NamedTuple):
    id: str
    diagnosis: str | None
    lesion_id: str | None
    metadata: str
    """A JSON object, as text."""

    @property
    def lesion(self) -> LesionKey:
        """Equal for the pictures of one lesion. A case with no lesion id is a lesion of its own."""
        return (True, self.lesion_id) if self.lesion_id else (False, self.id)


def first_of_each_lesion(labels: Sequence[Labels], ranked: Iterable[int]) -> list[int]:
    """Return those of `ranked`, positions in `labels`, that come first among their lesion's."""
    first: dict[LesionKey, int] = {}
    for at in ranked:
        first.setdefault(labels[at].lesion, at)
    return list(first.values())


LabelFields = tuple[str, str | None, str | None, str]
"""`Labels` as a plain tuple, which is much quicker to make by the million."""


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
    """Keep only each lesion's nearest picture."""

    def without_lesion_of(self, case: Labels) -> Self:
        lesions = [*self.exclude_lesions, *filter(None, [case.lesion_id])]
        return replace(self, exclude_ids=[*self.exclude_ids, case.id], exclude_lesions=lesions)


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
