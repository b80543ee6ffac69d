"""The one way in which kernels are compiled."""

import hashlib
import pickle
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they run without reference counting. Its atomic operations would
# make threads that share a network wait for each other.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache on disk where that is possible."""
    # numba watches only a kernel's own file, but it names the cache after the function.
    function.__qualname__ += "_" + hashlib.sha256(_SOURCES).hexdigest()[:12]
    try:
        compiled = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no folder that it can write to
        compiled = numba.njit(nogil=True, **_OPTIONS)(function)

    @wraps(compiled, updated=())
    def run(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except OSError:  # the disk is full: the code was compiled, but neither saved nor run
            return compiled(*arguments)
        except (EOFError, pickle.UnpicklingError):  # a damaged cache: empty it, and compile again
            compiled.recompile()
            return compiled(*arguments)

    return run  # type: ignore[return-value]


def helper(function: Function) -> Function:
    """Let kernels call a function. It gets no entry from Python, which is slow to compile."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Make a helper for an inner loop, where handing over its arrays would cost more than it."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
