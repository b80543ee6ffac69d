"""The private names of other libraries that we rely on. A failure says which module to mend."""

import networkx as nx
import numba


def test_networkx_lists_the_functions_that_it_dispatches():
    listed = getattr(nx.utils.backends, "_registered_algorithms", {})
    assert "pagerank" in listed, "backend.py needs nx.utils.backends._registered_algorithms"
    assert hasattr(listed["pagerank"].__wrapped__, "_will_call_mutate_input"), (
        "backend.py asks NetworkX's _will_call_mutate_input whether a function changes its graph"
    )


def test_networkx_keeps_edges_in_two_dicts_of_dicts():
    G = nx.empty_graph(2, nx.DiGraph)
    G._adj[0][1] = G._pred[1][0] = {"weight": 2}
    assert list(G.in_edges(data=True)) == list(G.out_edges(data=True)) == [(0, 1, {"weight": 2})], (
        "readwrite/edge_rows.py writes edges straight into G._adj and G._pred"
    )


def test_numba_takes_the_options_and_has_the_helpers_of_the_kernels():
    options = numba.core.cpu.CPUTargetOptions
    for name in ("_nrt", "no_cfunc_wrapper", "forceinline"):
        assert hasattr(options, name), f"_kernels/jit.py passes numba the option {name}"
    for name in ("for_range", "alloca_once", "voidptr_t", "get_or_insert_function"):
        assert hasattr(numba.core.cgutils, name), (
            f"the vector intrinsics use numba's cgutils.{name}"
        )
