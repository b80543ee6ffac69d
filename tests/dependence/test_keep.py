import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm

from .. import dense


@given(st.booleans(), st.integers(1, 5), st.integers(0, 10**6))
def test_the_table_follows_plain_sets(directed, n, seed):
    M = nxm.from_arrays(np.sign(dense.random_counts(5, 9, directed, seed, mean=0.2)))
    edges, covered = {name: set(G.edges) for name, G in M.layers.items()}, set()
    found, everything = nxm.layers_to_keep(M, n), set().union(*edges.values())
    kept = set().union(*(edges[name] for name in found.layers))
    for turn, row in enumerate(found.table):
        own, others = edges[row["layer"]], [e for name, e in edges.items() if name != row["layer"]]
        assert len(own - covered) == max(len(e - covered) for e in edges.values())
        covered |= own
        assert row["coverage"] == pytest.approx(len(covered) / len(everything))
        assert (row["keep"], row["only here"]) == (turn < n, len(own.difference(*others)))
        assert row["lost"] == (None if turn < n else len(own - kept))


def test_a_copy_is_predicted_and_a_stranger_is_not():
    G, H = nx.gnm_random_graph(200, 900, seed=0), nx.gnm_random_graph(200, 600, seed=1)
    table = nxm.layers_to_keep({"a": G, "copy": G, "other": H}, 1).to_pandas()
    assert list(table.auc[["copy", "other"]]) == pytest.approx([1, 0.5], abs=0.04)


def test_layers_that_must_stay_come_first(toy):
    assert nxm.layers_to_keep(toy, 2, keep="path").layers == ["path", "star"]
    assert nxm.layers_to_keep(toy, coverage=0.5).layers == ["cycle"]
    with pytest.raises(nxm.InputError, match="more than n=1"):
        nxm.layers_to_keep(toy, 1, keep=["path", "star"])


def test_faint_ties_are_worth_little():
    large = nx.Graph([(0, 1, {"w": 9}), (1, 2, {"w": 9}), (2, 3, {"w": 9}), (3, 4, {"w": 1e-9})])
    M = [large, nx.Graph([(0, 1), (3, 4), (5, 6)])]
    assert nxm.layers_to_keep(M, 1).coverage == 4 / 5
    # The three strong ties share the first layer's mean of 1, and the others are worth 1 each.
    assert nxm.layers_to_keep(M, 1, weight="w").coverage == pytest.approx((4 + 1) / (4 + 2))


def test_an_undirected_tie_counts_once_beside_a_directed_layer():
    M = {"talks": nx.path_graph(11), "asks": nx.path_graph(range(20, 36), nx.DiGraph)}
    found = nxm.layers_to_keep(M, 1)
    assert (found.layers, found.coverage) == (["asks"], 15 / 25)
    M["asks"].add_edge(1, 0)
    assert nxm.layers_to_keep(M, 1).table.column("lost") == {"asks": None, "talks": 9}


@pytest.mark.parametrize("n_forgotten", [0, 20])
def test_a_layer_is_not_kept_together_with_its_reverse(n_forgotten):
    lends = nx.gnm_random_graph(100, 300, seed=0, directed=True)
    borrows = nx.DiGraph(list(lends.reverse().edges)[n_forgotten:])
    other = nx.gnm_random_graph(100, 100, seed=1, directed=True)
    found = nxm.layers_to_keep({"lends": lends, "borrows": borrows, "other": other})
    assert (found.layers, found.reversed) == (["lends", "other"], ["borrows"])
    assert found.table.row("borrows")["lost"] == 0
    assert found.table.row("borrows")["auc"] > 0.98
    assert "Read backwards, as mirrors of other layers: borrows" in str(found)
