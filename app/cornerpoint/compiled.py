"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Without the GIL, requests run on every core. Python's error model would guard each division.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy"}


def kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile `function` with strict floating-point arithmetic."""
    return cast(Callable[_Arguments, _Result], numba.njit(**_OPTIONS)(function))


def summing_kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile `function`, letting sums be reordered into vector lanes. Infinities stay valid."""
    compiler = numba.njit(fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)
    return cast(Callable[_Arguments, _Result], compiler(function))


def inner_kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile a `function` that only kernels call, and that neither makes nor returns an array.

    It counts no references to its arguments, which can cost more than a short function's own work.
    """
    compiler = numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Callable[_Arguments, _Result], compiler(function))
