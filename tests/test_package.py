"""The package as a whole, mostly in a fresh interpreter."""

import inspect
import os
import random
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm

REPEATABLE = """
import networkx as nx, nx_multilayer_recon as nxm
M = nxm.planted_multilayer_graph(30, 3, 2, seed=0)
M = {f"layer {k}": nx.relabel_nodes(G, "n{}".format) for k, G in M.layers.items()}
print(nxm.simhash(M["layer 0"]).digest, nxm.layer_dependence(M, seed=1).tests[0].statistic)
for f in nxm.predict_links, nxm.map_link_prediction, nxm.nntuck_link_prediction:
    print(list(f(M, layer="layer 1", seed=1)))
print(nxm.evaluate_link_prediction(M, nxm.layer_overlap_index, layer="layer 1", seed=1).auc)
"""


def run(code, *flags, **environment):
    command = [sys.executable, *flags, "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    "order", ["networkx, nx_multilayer_recon", "nx_multilayer_recon, networkx"]
)
def test_import_is_silent_and_light(order):
    loaded = run(f"import sys, {order}; print(*sys.modules)", "-Werror").split()
    heavy = {"numba", "igraph", "sklearn", "matplotlib", "scipy.linalg", "pandas", "joblib"}
    by_scipy = run(
        "import sys, scipy.sparse; print(*sys.modules)"
    ).split()  # old versions load more
    assert not heavy.difference(by_scipy).intersection(loaded)


def test_results_do_not_depend_on_string_hashing():
    assert run(REPEATABLE, PYTHONHASHSEED="1") == run(REPEATABLE, PYTHONHASHSEED="2")


def test_fits_run_where_no_cache_can_be_written():
    code = """
import numba.core.caching, networkx as nx, nx_multilayer_recon as nxm
def refuse(self):
    raise PermissionError
numba.core.caching._CacheLocator.ensure_cache_path = refuse
print(nxm.fit_nntuck([nx.path_graph(4)], 1).converged)
from nx_multilayer_recon._kernels.em import iterate
print(iterate.__wrapped__.stats.cache_path)
"""
    assert run(code).split() == ["True", "None"]


FUNCTIONS = [
    f for f in (*vars(nxm).values(), *vars(nxm.datasets).values()) if inspect.isfunction(f)
]


METHODS = {
    method.__qualname__: method
    for kind in filter(inspect.isclass, vars(nxm).values())
    if not issubclass(kind, Exception)
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    + inspect.getmembers(kind, inspect.ismethod)
    if not name.startswith("_") and method.__module__.startswith(nxm.__name__)
}


def sections_of(function):
    text = inspect.getdoc(function)
    return dict(re.findall(r"(?ms)^(\w[\w ]*)\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", text))


def assert_parameters_are_described(function):
    text = sections_of(function).get("Parameters", "")
    described = re.findall(r"(?m)^\**(\w[\w, ]*?)(?: : .*)?\n    \S", text)
    assert [name for names in described for name in names.split(", ")] == [
        name for name in inspect.signature(function).parameters if name != "self"
    ]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_docstring_stands_alone(function):
    assert {"Returns", "See Also", "Examples"} <= sections_of(function).keys()
    assert_parameters_are_described(function)
    assert "As in `" not in inspect.getdoc(function)


@pytest.mark.parametrize("name", METHODS)
def test_each_method_describes_its_parameters(name):
    assert_parameters_are_described(METHODS[name])


def test_see_also_names_only_what_exists():
    scope = {"nx_multilayer_recon": nxm, "networkx": nx, "nx": nx} | vars(nxm.datasets) | vars(nxm)
    for function in [*FUNCTIONS, *METHODS.values()]:
        own_class = scope.get(function.__qualname__.rpartition(".")[0])
        for line in re.findall(r"(?m)^\w[\w., ]*", sections_of(function).get("See Also", "")):
            for name in line.strip().split(", "):
                first, *further = name.split(".")
                found = scope.get(first) or getattr(own_class, first, None)
                assert found is not None, f"{function.__qualname__} names {name}"
                reduce(getattr, further, found)


def test_the_reference_lists_every_public_name():
    listed = (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8").split()
    assert set(nxm.__all__) - set(listed) == {"datasets"}


def test_like_options_have_like_defaults():
    """The reference states these. PageRank's alpha is NetworkX's damping."""
    usual = {"seed": None, "n_jobs": None, "missing": None, "alpha": 0.05, "n_permutations": 999}
    for function in {*FUNCTIONS, *METHODS.values()} - {nxm.multiplex_pagerank}:
        is_prediction = function.__qualname__.startswith(
            ("LinkModel", "WeightModel", "draw_screen")
        )
        defaults = usual | {"level": 0.9 if is_prediction else 0.95}
        for name, parameter in inspect.signature(function).parameters.items():
            if name in defaults:
                assert parameter.default == defaults[name], (function, name)


@pytest.mark.parametrize(
    "make", [lambda: 2**40, lambda: random.Random(1), lambda: np.random.default_rng(1)]
)
def test_the_seeds_of_networkx_give_one_result_by_either_way(planted, make):
    model = nxm.fit_link_model(planted, 0, seed=make())
    assert nxm.top_links(planted, 5, layer=0, seed=make()) == model.top(5)
