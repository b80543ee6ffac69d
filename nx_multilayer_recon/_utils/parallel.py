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

from ..exceptions import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_BEFORE_BAR = 2
_this_thread = threading.local()
_blas_lock = threading.Lock()
_n_blas_holders = 0
_blas_threads: dict[str, tuple[Any, int]] = {}  # each limited library, and the count that it had


@dataclass
class _Caller:
    """What a task can see of its caller, if both are in one process."""

    shared: Any = None
    bar: Any = None
    has_gone: bool = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()


class Workers(Generic[Shared]):
    """Runs tasks that share something large, which travels to a Dask worker only once.

    Inside another task they run in turn, since the outer tasks already fill the cores, unless that
    is the only one. Tasks that are too small to send to a cluster stay `here`, on threads.
    """

    def __init__(
        self, shared: Shared, n_jobs: int | None, progress: bool | None, *, here: bool = False
    ) -> None:
        check_n_jobs(n_jobs)
        self._outer: _Caller | None
        self._outer, n_spare_jobs = getattr(_this_thread, "task", None) or (None, 1)
        if self._outer:
            n_jobs = 1 if n_jobs == 1 else n_spare_jobs
            here = True
        self._n_jobs = _configured(n_jobs)
        self._progress = progress
        self._is_here = here or self._n_jobs == 1 or _backend_uses_threads()
        self._shared, self._sent = shared, shared if self._is_here else _send_to_cluster(shared)

    def map(
        self, function: Callable[[Shared, Item], Result], items: Sequence[Item], label: str
    ) -> Iterator[Result]:
        """Yield ``function(shared, item)`` for each item, in order."""
        if self._outer:
            yield from self._results(function, items, self._outer)
            return
        with single_threaded_blas(), _progress_bar(len(items), label, self._progress) as bar:
            caller = _Caller(self._shared, bar)
            try:
                for result in self._results(function, items, caller):
                    bar.update()
                    yield result
            finally:
                caller.has_gone = True  # threads cannot be killed, so after Ctrl-C they must notice

    def _results(
        self, function: Callable[[Shared, Item], Result], items: Sequence[Item], caller: _Caller
    ) -> Iterator[Result]:
        if self._is_here:
            n_spare_jobs = self._n_jobs if len(items) == 1 else 1
            tasks = [
                partial(_run, function, item, caller, n_spare_jobs, self._shared) for item in items
            ]
            return _on_threads(tasks, self._n_jobs)
        from joblib import Parallel, delayed

        # An item hides in a partial, or joblib would scatter it to one worker, which may die.
        sent = (delayed(partial(_run_sent, function, item, caller))(self._sent) for item in items)
        return Parallel(self._n_jobs, return_as="generator", batch_size=1)(sent)


def run_here(
    tasks: Sequence[Callable[[], Result]],
    label: str,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> list[Result]:
    """Run some functions side by side in this process, as one phase of the progress bar."""
    return list(
        Workers(None, n_jobs, progress, here=True).map(lambda _, task: task(), tasks, label)
    )


def _on_threads(tasks: Sequence[Callable[[], Result]], n_jobs: int) -> Iterator[Result]:
    """joblib would add 10 ms to each round, and an executor's threads hold up Python's exit."""
    if len(tasks) < 2 or _n_threads(n_jobs) < 2:
        yield from (task() for task in tasks)
        return
    from multiprocessing.pool import ThreadPool

    with ThreadPool(min(_n_threads(n_jobs), len(tasks))) as pool:
        for result, error in pool.imap(_outcome, tasks):
            if error:
                raise error
            yield result


def _outcome(task: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    try:
        return task(), None
    except BaseException as error:  # the pool would wait for ever after a KeyboardInterrupt
        return None, error


def stop_if_cancelled() -> None:
    """End this task if its caller has gone, or else let the progress bar's clock tick.

    Long loops call this a few times a second.
    """
    caller, _ = getattr(_this_thread, "task", None) or (None, 1)
    if caller and caller.has_gone:
        raise CancelledError
    if caller and caller.bar is not None:
        caller.bar.update(0)


def check_n_jobs(n_jobs: object) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS and OpenMP off the cores that tasks use, and their sums in one order.

    BLAS has one thread count for the whole process, so the last of overlapping calls restores it.
    """
    global _n_blas_holders
    pools = _thread_pools("scipy.linalg" in sys.modules, "sklearn" in sys.modules)
    with _blas_lock:
        _n_blas_holders += 1
        for library in pools.lib_controllers:
            if library.user_api == "blas" and library.filepath not in _blas_threads:
                _blas_threads[library.filepath] = library, library.num_threads
                library.set_num_threads(1)
    try:
        with pools.select(user_api="openmp").limit(limits=1):  # each thread has its own count
            yield
    finally:
        with _blas_lock:
            _n_blas_holders -= 1
            while _blas_threads and not _n_blas_holders:
                library, n_threads = _blas_threads.popitem()[1]
                library.set_num_threads(n_threads)


@cache
def _thread_pools(*loaded: bool) -> Any:
    """Find the loaded libraries. That is slow, so only the arrival of one repeats it."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _run(
    function: Callable[[Shared, Item], Result],
    item: Item,
    caller: _Caller,
    n_spare_jobs: int,
    shared: Shared,
) -> Result:
    earlier = getattr(_this_thread, "task", None)
    _this_thread.task = (caller, n_spare_jobs)
    try:
        stop_if_cancelled()
        return function(shared, item)
    finally:
        _this_thread.task = earlier


def _run_sent(
    function: Callable[[Shared, Item], Result], item: Item, caller: _Caller, sent: Shared
) -> Result:
    # If a cluster is down to one worker, joblib runs the task here, and `sent` is a handle.
    return _run(function, item, caller, 1, sent if caller.shared is None else caller.shared)


def _configured(n_jobs: int | None) -> int:
    """Follow `joblib.parallel_config`. Whoever uses that has imported joblib, which is slow."""
    if n_jobs is None and "joblib" in sys.modules:
        from joblib.parallel import get_active_backend

        backend, n_jobs = get_active_backend()
        n_jobs = backend.default_n_jobs if n_jobs is None else n_jobs
    return n_jobs or 1


def _backend_uses_threads() -> bool:
    if "joblib" not in sys.modules:
        return True
    from joblib.parallel import MultiprocessingBackend, get_active_backend

    backend, _ = get_active_backend(prefer="threads")
    # That backend can neither send closures nor yield results, and its forks may hang in BLAS.
    return getattr(backend, "uses_threads", False) or isinstance(backend, MultiprocessingBackend)


@cache
def _n_threads(n_jobs: int) -> int:
    if n_jobs > 0:
        return n_jobs
    from joblib import cpu_count

    return cpu_count() + 1 + n_jobs


def _send_to_cluster(shared: Any) -> Any:
    """Under Dask, make the data a task's result, which the scheduler can always make again.

    Scattered data would be lost with one worker, since Dask drops spare copies within seconds.
    """
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend(prefer="threads")
    if not hasattr(backend, "client"):
        return shared
    import dask

    backend.effective_n_jobs(-1)  # waits for the first worker of an adaptive cluster
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
        return backend.client.submit(partial(_unchanged, shared), pure=False)


def _unchanged(shared: Any) -> Any:
    return shared


def _progress_bar(total: int, label: str, progress: bool | None) -> Any:
    from tqdm import tqdm

    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        total=total,
        desc=label,
        leave=False,
        miniters=0,
        smoothing=0,  # the ticks between tasks would pass for speed
        disable=not (watched if progress is None else progress),
        delay=0 if progress else _SECONDS_BEFORE_BAR,
    )
