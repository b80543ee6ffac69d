import os
import threading
from concurrent.futures import CancelledError

import joblib
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._parallel import Workers, stop_if_cancelled


def results(M, n_jobs):
    options = {"seed": 3, "n_jobs": n_jobs}
    return [
        nxm.fit_nntuck(M, 3, **options).core.tolist(),
        nxm.cross_validate_nntuck(M, 3, n_init=2, **options).fold_aucs,
        nxm.layer_dependence(M, 3, n_init=2, **options).tests[0].null_distribution.tolist(),
        list(nxm.map_link_prediction(M, [(0, 1)], layer=0, n_init=3, **options)),
        list(nxm.predict_links(M, [(0, 1)], layer=0, **options)),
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
