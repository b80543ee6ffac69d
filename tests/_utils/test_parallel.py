import os
import threading
import time
from concurrent.futures import CancelledError

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import nx_multilayer_recon as nxm
from nx_multilayer_recon._utils.parallel import Workers, single_threaded_blas, stop_if_cancelled


def results(M, n_jobs):
    options = {"seed": 3, "n_jobs": n_jobs}
    return [
        nxm.fit_nntuck(M, 3, **options).core.tolist(),
        nxm.cross_validate_nntuck(M, 3, n_init=2, **options).fold_aucs,
        nxm.layer_dependence(M, 3, n_init=2, **options).tests[0].null_distribution.tolist(),
        nxm.layer_dependence(M, 3, n_init=2, **options).tests[1].null_distribution.tolist(),
        nxm.compare_layers(M, **options).pvalues.tolist(),
        nxm.group_layers(M, **options).distances.tolist(),
        list(nxm.map_link_prediction(M, [(0, 1)], layer=0, n_init=3, **options)),
        nxm.fit_link_model(M, 0, missing=nxm.unobserved(sources=range(9)), **options).top(20),
        nxm.select_nntuck(M, 2, 1, **options).table.rows,
    ]


@pytest.fixture(scope="module")
def serial(planted):
    return results(planted, 1)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(host="127.0.0.1", **settings) as client:
        yield client


def test_threads_give_the_serial_results(planted, serial):
    assert results(planted, 2) == serial


def test_threads_give_the_serial_results_on_a_large_network():
    layers = nxm.planted_matrices(11_000, 2, 3, mean_degree=5, directed=True, seed=0)
    one, two = (
        (
            nxm.fit_nntuck(layers, n_init=2, **options).core.tolist(),
            nxm.top_links(layers, layer=0, **options),
        )
        for options in ({"seed": 0, "n_jobs": n} for n in (1, 2))
    )
    assert one == two


def test_dask_gives_the_serial_results(planted, serial, client):
    with joblib.parallel_config(backend="dask"):
        assert results(planted, -1) == serial


class Counted:
    """Notes in a file each time that a process receives it."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        self.__dict__.update(state)
        with self.log.open("a") as file:
            print(os.getpid(), file=file)


def process_of(shared, item):
    return os.getpid()


def test_shared_data_travels_to_each_dask_worker_and_not_with_each_task(client, tmp_path):
    with joblib.parallel_config(backend="dask"):
        workers = Workers(Counted(tmp_path / "log"), -1, False)
        used = set(workers.map(process_of, range(40), "")) | set(workers.map(process_of, [0], ""))
    assert os.getpid() not in used
    assert 2 <= len((tmp_path / "log").read_text().split()) <= 4  # Dask may retry a transfer


def test_a_killed_dask_worker_changes_nothing(planted, client, tmp_path):
    from distributed import WorkerPlugin

    class DiesMidway(WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 4 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch(exist_ok=False)
                os._exit(1)

    client.register_plugin(DiesMidway())
    with joblib.parallel_config(backend="dask"):
        fit = nxm.fit_nntuck(planted, 3, seed=3, n_jobs=-1)
    assert (tmp_path / "died").exists()
    np.testing.assert_array_equal(fit.core, nxm.fit_nntuck(planted, 3, seed=3, n_jobs=1).core)


def test_running_tasks_stop_when_their_caller_is_interrupted():
    started, stopped = threading.Event(), threading.Event()

    def task(shared, item):
        if item == 0:
            started.wait(60)
            raise KeyboardInterrupt
        started.set()
        try:
            for _ in range(6000):
                stopped.wait(0.01)
                stop_if_cancelled()
        except CancelledError:
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        list(Workers(None, 2, False).map(task, [0, 1], ""))
    assert stopped.wait(60)


def test_progress_is_shown_only_on_request(toy, capsys):
    nxm.fit_nntuck(toy, 2)
    assert capsys.readouterr().err == ""
    nxm.fit_nntuck(toy, 2, progress=True)
    assert "starts" in capsys.readouterr().err


def test_the_bar_ticks_during_one_long_task(capsys):
    def task(shared, item):
        for _ in range(5):
            time.sleep(0.11)
            stop_if_cancelled()

    list(Workers(None, 1, True).map(task, [0], "long"))
    assert capsys.readouterr().err.count("0/1") > 2


def dies_late(shared, item):
    """End the first process that is left with the only copy of the data after ten seconds."""
    from distributed import get_client, get_worker

    began, flag, data = shared
    time.sleep(0.5)
    if time.time() > began + 10 and not flag.exists():
        holders = [h for key, h in get_client().who_has().items() if "unchanged" in str(key)]
        if any(get_worker().address in addresses for addresses in holders):
            flag.touch()
            os._exit(1)
    return data[item]


def test_a_dask_worker_may_die_after_spare_copies_are_dropped(client, tmp_path):
    client.wait_for_workers(2)
    with joblib.parallel_config(backend="dask"):
        workers = Workers((time.time(), tmp_path / "died", np.arange(9)), -1, False)
        found = list(workers.map(dies_late, [0, 1], ""))
        time.sleep(10)
        for _ in range(2):  # one task at a time needs no second copy
            found += workers.map(dies_late, [len(found)], "")
        found += workers.map(dies_late, range(4, 9), "")
    assert (tmp_path / "died").exists()
    assert found == list(range(9))


def test_the_n_jobs_of_parallel_config_counts():
    both_run = threading.Barrier(2, timeout=30)
    with joblib.parallel_config(n_jobs=2):
        places = Workers(None, None, False).map(lambda *_: both_run.wait(), [0, 1], "")
        assert sorted(places) == [0, 1]


def test_overlapping_calls_give_blas_its_threads_back():
    def n_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = n_threads(), single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in n_threads()
        second.__exit__(None, None, None)
        assert n_threads() == before


def test_no_thread_can_hold_up_the_exit():
    assert all(
        Workers(None, 2, False).map(lambda *_: threading.current_thread().daemon, [0, 1], "")
    )


def test_the_multiprocessing_backend_runs_closures():
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        assert list(Workers(10, None, False).map(lambda a, b: a + b, [1, 2], "")) == [11, 12]
