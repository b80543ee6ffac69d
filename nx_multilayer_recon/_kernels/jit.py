"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they run without reference counting. Its atomic operations would
# make threads that share a network wait for each other.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache on disk where that is possible."""
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder that it can write to
        return numba.njit(nogil=True, **_OPTIONS)(function)


def helper(function: Function) -> Function:
    """Let kernels call a function. It gets no entry from Python, which is slow to compile."""
    return register_jitable(**_OPTIONS)(function)
