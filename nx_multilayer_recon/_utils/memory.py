"""Refusing work that would not fit into the memory that this process may use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psutil

from ..exceptions import Remedy, TooLargeError

_OWN_GROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(n_bytes: float, request: str, *way_out: str | Remedy) -> None:
    allowed = memory_limit()
    if n_bytes > allowed:
        raise TooLargeError(
            f"{request} needs about {_gibibytes(n_bytes)} of memory, and this process may use "
            f"{_gibibytes(allowed)}. ",
            *way_out,
        )


@cache
def memory_limit() -> int:
    """Return the least of the machine's memory and the limits of a container or a batch job."""
    limits = [psutil.virtual_memory().total, *_control_group_limits()]
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)  # no limit is -1


def _control_group_limits() -> Iterator[int]:
    """Yield the limits of Linux's control groups, of version 1 or 2. A parent's also binds."""
    for line in _text(_OWN_GROUPS).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers in ("", "memory"):
            own = Path(path.lstrip("/"))
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            texts = (_text(_CGROUPS / controllers / group / name) for group in (own, *own.parents))
            yield from (int(text) for text in texts if text.isdecimal())


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _gibibytes(n_bytes: float) -> str:
    return f"{n_bytes / 2**30:,.{0 if n_bytes >= 10 * 2**30 else 1}f} GiB"


@contextmanager
def without_collecting() -> Iterator[None]:
    """Pause the cycle collector, which would scan millions of new rows again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
