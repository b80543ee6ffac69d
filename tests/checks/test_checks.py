"""Each check finds the fault that it is for."""

import random

import networkx as nx
import pytest

import nx_multilayer_recon as nxm

from .calls import FUNCTIONS
from .checks import CHECKS, answer


def first_layer(M):
    return next(iter(M.layers.values()))


def refuses_falsely(M):
    raise nxm.InputError("this takes one network, not a Study")


def changes_its_input(M):
    first_layer(M).clear_edges()
    return 0


def noisy_rank(M, seed=None):
    return M.nodes.index("n00") + random.Random(seed).random()


FAULTS = [
    ("answer", "directed", lambda M, unheard_of: 0),
    ("answer", "directed", refuses_falsely),
    ("answer", "directed", changes_its_input),
    ("design", "holes", lambda M: nxm.MultilayerGraph(dict(M.layers))),
    ("design", "timed", lambda M: nxm.MultilayerGraph(dict(M.layers))),
    ("design", "two-mode", lambda M: nx.Graph(first_layer(M).edges)),
    ("sides", "two-mode", lambda M: nx.jaccard_coefficient(first_layer(M))),
    ("labels", "directed", lambda M: min(M.nodes, key=str)),
    ("order of nodes", "directed", noisy_rank),
    ("order of rows", "directed", lambda M: next(iter(first_layer(M)["n00"]))),
    ("order of layers", "directed", lambda M: first_layer(M).size()),
    ("unit of weight", "weighted", lambda M: 1 + first_layer(M).size("weight")),
    ("seconds", "timed", lambda M: max(M.times.values())),
    ("inside holes", "holes", lambda M: first_layer(M).size()),
    ("second call", "directed", lambda M: random.Random().random()),
    ("n_jobs", "directed", lambda M, n_jobs=None: n_jobs),
]


@pytest.mark.parametrize(("check", "kind", "function"), FAULTS)
def test_a_planted_fault_is_found(check, kind, function, monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "faulty", function)
    answer.cache_clear()
    assert CHECKS[check]("faulty", kind)
    if check != "answer":  # so the fault is no mere crash
        assert not CHECKS["answer"]("faulty", kind)


def test_noise_that_another_seed_would_give_is_no_fault(monkeypatch):
    def noisy(M, seed=None):
        return random.Random(f"{M.nodes} {seed}").random()

    monkeypatch.setitem(FUNCTIONS, "noisy", noisy)
    assert not CHECKS["order of nodes"]("noisy", "directed")
