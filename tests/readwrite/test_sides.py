"""Tables whose columns are two kinds of node."""

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main

HEADER = "from,to,type"


def rows(first, second, layer, n_rows=80, seed=0):
    ends = np.random.default_rng(seed).integers(15, size=(n_rows, 2))
    return sorted({(f"{first}{u}", f"{second}{v}", layer) for u, v in ends})


def kinds(M):
    """Return the values of "bipartite" for each first letter of a label."""
    return {
        (str(node)[0], side) for G in M.layers.values() for node, side in G.nodes(data="bipartite")
    }


SITES = rows("p", "b", "meadow") + rows("p", "b", "wood", seed=1)
TWO = {("p", 0), ("b", 1)}


def test_columns_without_a_shared_label_are_two_modes(saved, tmp_path, capsys):
    path = saved(HEADER, [*SITES, ("p99", "b99", "verge")])
    for site in ("meadow", "wood"):
        saved("from,to", [row[:2] for row in SITES if row[2] == site], f"sites/{site}.csv")
    frame = pytest.importorskip("pandas").read_csv(path)
    for M in (*map(nxm.read_network, (path, tmp_path / "sites")), nxm.from_pandas_edgelist(frame)):
        assert kinds(M) == TWO
        assert "two-mode" in M.source[0]["notes"]
    for flags, is_two_mode in (([], True), (["--no-two-mode"], False)):
        assert main([str(path), "--only", "similar", *flags]) == 0
        assert ("two-mode, as the" in capsys.readouterr().out) == is_two_mode


@pytest.mark.parametrize("n_edges", [3, 10, 40, 150])
def test_sparse_and_sorted_tables_of_one_mode_are_left_alone(saved, n_edges):
    for seed in range(20):
        edges = nx.gnm_random_graph(200, n_edges, seed).edges
        M = nxm.read_network(saved(HEADER, [(*sorted(edge), "x") for edge in edges]))
        assert {side for _, side in kinds(M)} == {None}


def test_recurring_labels_are_evidence_without_any_cycle(saved):
    chain = [(f"p{i}", f"b{i + step}", "x") for i in range(12) for step in (0, 1)]
    assert kinds(nxm.read_network(saved(HEADER, chain))) == TWO


def test_respondents_who_name_outsiders_are_of_one_mode(saved):
    M = nxm.read_network(saved(HEADER, [(f"p{i // 5}", f"p{100 + i}", "x") for i in range(100)]))
    assert kinds(M) == {("p", None)}
    overlapping = [(f"p{i}", f"p{100 + 7 * i + j}", "x") for i in range(10) for j in range(10)]
    assert kinds(nxm.read_network(saved(HEADER, overlapping))) == {("p", None)}


@pytest.mark.parametrize("two_mode", [None, True])
def test_each_kind_of_node_has_its_number(saved, two_mode):
    table = rows("d", "t", "binds") + rows("i", "d", "treated by") + rows("d", "d", "interacts")
    M = nxm.read_network(saved(HEADER, table), directed=True, two_mode=two_mode)
    assert kinds(M) == {("d", 0), ("t", 1), ("i", 2)}


def test_two_modes_as_asked(saved):
    tiny = saved(HEADER, [("p1", "b1", "x"), ("p2", "b2", "y")])
    assert kinds(nxm.read_network(tiny, two_mode=True)) == TWO
    assert kinds(nxm.read_network(tiny)) == {("p", None), ("b", None)}
    with pytest.raises(nxm.FileFormatError, match="'1' is both a source and a target"):
        nxm.read_network(saved(HEADER, [(1, 1, "x"), (2, 3, "x"), (7, 8, "y")]), two_mode=True)


def test_one_mode_as_asked(saved):
    pajek = saved("*Vertices 2\n*Edges\n1 2", name="a.net")
    for path in (saved(HEADER, SITES), pajek):
        M = nxm.read_network(path, two_mode=False)
        assert {side for _, side in kinds(M)} == {None}
        assert all(G.graph["two_mode"] is False for G in M.layers.values())


def test_thin_slices_share_the_evidence(saved):
    table = [(u, v, time) for time, (u, v, _) in enumerate(SITES)]
    assert kinds(nxm.read_network(saved("from,to,t", table), time="t")) == TWO


def test_a_small_network_of_a_study_follows_the_others(saved):
    table = [(*row, "north") for row in SITES] + [("p1", "b1", "wood", "south")]
    study = nxm.read_study(saved(HEADER + ",region", table), network="region")
    assert [kinds(M) for M in study.values()] == [TWO, TWO]
