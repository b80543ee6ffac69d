"""Time and memory, each taken in a way that other work disturbs little."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest of several runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """Return what one run returns, and its seconds of CPU time."""
    began = time.process_time()
    return work(), time.process_time() - began


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return what a function returns, and the peak memory of its whole process in GiB (Linux)."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    return function(*arguments), peak_memory()


def peak_memory() -> float:
    """Return this process's, in GiB. getrusage would also count that of its parent."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 2**20
