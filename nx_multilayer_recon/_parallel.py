"""Independent tasks on threads or on a cluster: the only place that calls joblib."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from numbers import Integral
from typing import Any, Generic, TypeVar

from .exceptions import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_BEFORE_BAR = 3
_this_thread = threading.local()


@dataclass
class _Caller:
    """What a task can see of its caller, if both are in one process."""

    shared: Any = None
    has_gone: bool = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()


class Workers(Generic[Shared]):
    """Runs tasks that share something large, which travels to a Dask worker only once.

    Inside another task they run in turn, since the outer tasks already fill the cores.
    """

    def __init__(self, shared: Shared, n_jobs: int | None, progress: bool | None) -> None:
        check_n_jobs(n_jobs)
        self._n_jobs, self._progress = n_jobs, progress
        self._nested = getattr(_this_thread, "caller", None) is not None
        self._shared = shared
        self._sent = shared if self._nested or n_jobs == 1 else _send_to_cluster(shared)

    def map(
        self, function: Callable[[Shared, Item], Result], items: Sequence[Item], label: str
    ) -> Iterator[Result]:
        """Yield ``function(shared, item)`` for each item, in order."""
        if self._nested:
            for item in items:
                stop_if_cancelled()
                yield function(self._shared, item)
            return

        from joblib import Parallel, delayed

        caller = _Caller(self._shared)
        # An item hides in a partial, or joblib would scatter it to one worker, which may die.
        tasks = (delayed(partial(_run, function, item, caller))(self._sent) for item in items)
        parallel = Parallel(self._n_jobs, prefer="threads", return_as="generator", batch_size=1)
        try:
            with single_threaded_blas(), _progress_bar(len(items), label, self._progress) as bar:
                for result in parallel(tasks):
                    bar.update()
                    yield result
        finally:
            caller.has_gone = True  # threads cannot be killed, so after Ctrl-C they must notice


def stop_if_cancelled() -> None:
    """End this task if its caller has gone. Long loops call this a few times a second."""
    caller = getattr(_this_thread, "caller", None)
    if caller and caller.has_gone:
        raise CancelledError


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS and OpenMP off the cores that tasks use, and their sums in one order."""
    with _thread_pools("sklearn" in sys.modules).limit(limits=1):
        yield


@cache
def _thread_pools(openmp_is_loaded: bool) -> Any:
    """Find the loaded libraries. That is slow, so only scikit-learn's arrival repeats it."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _run(
    function: Callable[[Shared, Item], Result], item: Item, caller: _Caller, sent: Shared
) -> Result:
    _this_thread.caller = caller
    try:
        # If a cluster is down to one worker, joblib runs the task here, and `sent` is a handle.
        return function(sent if caller.shared is None else caller.shared, item)
    finally:
        _this_thread.caller = None


def _send_to_cluster(shared: Any) -> Any:
    """Under Dask, put a copy on every worker, so that it outlives the loss of any one."""
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend(prefer="threads")
    if not hasattr(backend, "client"):
        return shared
    backend.effective_n_jobs(-1)  # waits for the first worker of an adaptive cluster
    return backend.client.scatter([shared], broadcast=True, hash=False)[0]


def _progress_bar(total: int, label: str, progress: bool | None) -> Any:
    from tqdm import tqdm

    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        total=total,
        desc=label,
        leave=False,
        disable=not (watched if progress is None else progress),
        delay=0 if progress else _SECONDS_BEFORE_BAR,
    )
