"""Finds the diagnosed skin lesions most like a dermoscopy image.

`Client` talks to a running service. The functions work on arrays, and need no service.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cornerpoint.client import Client
    from cornerpoint.color.basis import oblique_basis, pseudo_euclidean_basis
    from cornerpoint.color.similarity import rgb_similarity
    from cornerpoint.color.space import ColorSpace
    from cornerpoint.errors import CornerpointError, InvalidError
    from cornerpoint.topology.bottleneck import bottleneck_distance, bottleneck_matching
    from cornerpoint.topology.diagrams import finite_points
    from cornerpoint.topology.polynomial import polynomial_vector, vector_distance, warp
    from cornerpoint.topology.summary import SUMMARY_NAMES, summarize

__all__ = [
    "SUMMARY_NAMES",
    "Client",
    "ColorSpace",
    "CornerpointError",
    "InvalidError",
    "bottleneck_distance",
    "bottleneck_matching",
    "finite_points",
    "oblique_basis",
    "polynomial_vector",
    "pseudo_euclidean_basis",
    "rgb_similarity",
    "summarize",
    "vector_distance",
    "warp",
]

# Each is imported at first use, so that the command and the client never wait for Numba.
_NAMES_BY_MODULE = {
    "client": ("Client",),
    "color.basis": ("oblique_basis", "pseudo_euclidean_basis"),
    "color.similarity": ("rgb_similarity",),
    "color.space": ("ColorSpace",),
    "errors": ("CornerpointError", "InvalidError"),
    "topology.bottleneck": ("bottleneck_distance", "bottleneck_matching"),
    "topology.diagrams": ("finite_points",),
    "topology.polynomial": ("polynomial_vector", "vector_distance", "warp"),
    "topology.summary": ("SUMMARY_NAMES", "summarize"),
}

if not TYPE_CHECKING:  # A type checker would take it to mean that every name exists.

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
