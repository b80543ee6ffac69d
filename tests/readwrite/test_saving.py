"""Every way out keeps a network's times, sides, holes and attributes by layer, or refuses."""

import io
from datetime import UTC, date, datetime

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor

from .networks import networks, read_text


def as_text(M, write=nxm.write_edgelist, **options):
    file = io.StringIO()
    write(M, file, **options)
    return file.getvalue()


def through_graphml(M):
    file = io.BytesIO()
    nx.write_graphml(nxm.to_networkx(M), file)
    return nxm.from_networkx(nx.parse_graphml(file.getvalue()))


WAYS = {
    "table": lambda M: read_text(as_text(M)),
    "pandas": lambda M: nxm.from_pandas_edgelist(nxm.to_pandas_edgelist(M)),
    "pandas and CSV": lambda M: read_text(nxm.to_pandas_edgelist(M).to_csv(index=False)),
    "networkx": lambda M: nxm.from_networkx(nxm.to_networkx(M)),
    "GraphML": through_graphml,
    "igraph": lambda M: nxm.from_igraph(nxm.to_igraph(M)),
    "mpx": lambda M: read_text(as_text(M, nxm.write_mpx), nxm.read_mpx),
}
WHOLE_WAYS = [way for way in WAYS if way != "mpx"]


def entries(M):
    """Return the value of each pair of two nodes, which is None if it is unobserved."""
    A = nxm.to_numpy_array(M).tolist()
    return {
        (layer, u, v): A[k][i][j]
        for k, layer in enumerate(M.layers)
        for i, u in enumerate(M.nodes)
        for j, v in enumerate(M.nodes)
        if u != v
    }


def survey():
    holes = nxm.unobserved(sources=["d"]) | nxm.unobserved([("a", "c")], layers="visits")
    holes |= nxm.unobserved(among=["a", "b"], layers="kin")
    holes |= nxm.unobserved(among=["c", "e"], layers="kin")
    layers = {"visits": nx.DiGraph(["ab", "ac", "bd"]), "kin": nx.Graph(["bc"]), "new": nx.Graph()}
    return nxm.MultilayerGraph(layers, nodes="e", unobserved=holes)


def waves(times=(1, 2.5)):
    first, second = nx.Graph(["ab", "bc"]), nx.Graph(["ac", "bc"])
    for G, smokers in ((first, "a"), (second, "ab")):
        for node in G:
            G.add_node(node, smokes=int(node in smokers), sex="f")
    return nxm.MultilayerGraph({"spring": first, "autumn": second}, times=times)


@pytest.mark.parametrize("way", WHOLE_WAYS)
def test_holes_stay_holes_and_hide_their_edges(way):
    back = WAYS[way](survey())
    assert entries(back) == entries(survey())
    assert entries(back)["visits", "a", "c"] is None
    assert not back.layers["visits"].has_edge("a", "c")


@pytest.mark.filterwarnings("ignore::nx_multilayer_recon.HiddenTiesWarning")
@settings(max_examples=25)
@given(networks(st.text("ab1='", min_size=1, max_size=3)).filter(lambda M: M.nodes), st.data())
def test_any_holes_read_back(M, data):
    nodes = st.lists(st.sampled_from(M.nodes), min_size=1, max_size=3)
    for kind in data.draw(st.lists(st.sampled_from(["sources", "targets", "among", "touching"]))):
        layers = data.draw(st.none() | st.lists(st.sampled_from(list(M.layers)), min_size=1))
        M.unobserved |= nxm.unobserved(**{kind: data.draw(nodes)}, layers=layers)
    M.unobserved |= nxm.unobserved([(M.nodes[0], M.nodes[-1])])
    for way in ("table", "pandas", "networkx", "igraph"):
        assert entries(WAYS[way](M)) == entries(M)


@pytest.mark.parametrize("way", WHOLE_WAYS)
@pytest.mark.parametrize(
    "times",
    [
        (1, 2.5),
        (date(2020, 3, 1), date(2020, 9, 1)),
        (datetime(2020, 3, 1, 9, tzinfo=UTC), datetime(2020, 3, 1, 10, tzinfo=UTC)),
        {"autumn": -3},
    ],
)
def test_times_and_each_waves_attributes_read_back(way, times):
    M = waves(times)
    back = WAYS[way](M)
    assert back.times == M.times
    for layer in (None, *M.layers):
        assert back.node_attributes(layer) == M.node_attributes(layer)
    assert [back.node_attributes(layer)["b"]["smokes"] for layer in M.layers] == [0, 1]


def density(M):
    return nxm.describe_layers(M).column("density")


@pytest.mark.parametrize("way", WAYS)
def test_sides_read_back_and_so_does_their_denial(way):
    small = nx.relabel_nodes(nx.complete_bipartite_graph(2, 3), "n{}".format)
    assert density(WAYS[way]({"a": small})) == {"a": 1}
    plain = nx.Graph([(f"u{i}", f"v{j}") for i in range(7) for j in range(7)], two_mode=False)
    if way == "mpx":
        with pytest.raises(nxm.InputError, match="not two-mode"):
            WAYS[way]({"a": plain})
    else:
        assert density(WAYS[way]({"a": plain})) == {"a": 49 / 91}


def test_kinds_that_share_a_mark_stay_apart():
    layers = {
        name: nx.relabel_nodes(nx.complete_bipartite_graph(2, 2), f"{name}{{}}".format)
        for name in "ab"
    }
    M = nxm.MultilayerGraph(layers)
    before, after = (to_tensor(x).sides["a"].tolist() for x in (M, WAYS["table"](M)))
    assert sorted(after) == sorted(before) == [0, 0, 1, 1, 2, 2, 2, 2]


def test_the_sides_are_written_even_without_attributes():
    M = {"a": nx.complete_bipartite_graph(2, 3)}
    assert density(read_text(as_text(M, attributes=False))) == {"a": 1}
    text = as_text(M, nxm.write_mpx, attributes=False)
    assert density(read_text(text, nxm.read_mpx)) == {"a": 1}


def test_a_non_respondent_takes_one_row():
    layers = [nx.path_graph(500, nx.DiGraph)] * 3
    M = nxm.MultilayerGraph(layers, unobserved=nxm.unobserved(sources=[499]))
    assert as_text(M).splitlines()[1 + 3 * 499 :] == ["499,,,,,sources"]


def test_a_plain_network_has_no_further_rows_or_columns():
    M = {"a": nx.Graph([(0, 1)])}
    assert as_text(M) == "source,target,layer,weight,directed\n0,1,a,,false\n"
    assert nxm.to_pandas_edgelist(M).to_numpy().tolist() == [[0, 1, "a", False]]
    assert list(nxm.to_networkx(M).graph) == ["layers_by_layer"]


def test_one_layer_of_a_frame_keeps_its_holes():
    frame = nxm.to_pandas_edgelist(survey())
    back = nxm.from_pandas_edgelist(frame[frame.layer == "visits"])
    assert entries(back)["visits", "d", "a"] is None
    assert len(frame.dropna(subset="target")) == 3


def test_files_keep_the_design(tmp_path):
    nxm.write_edgelist(waves(), tmp_path / "ties.csv", nodes=tmp_path / "people.csv")
    back = nxm.read_network(tmp_path / "ties.csv", nodes=tmp_path / "people.csv")
    assert back.node_attributes("autumn") == waves().node_attributes("autumn")
    assert back.node_attributes() == waves().node_attributes()
    nx.write_graphml(nxm.to_networkx(survey()), tmp_path / "survey.graphml")
    assert entries(nxm.read_network(tmp_path / "survey.graphml")) == entries(survey())
    (tmp_path / "layers").mkdir()
    for name in ("visits", "kin"):
        nxm.write_edgelist(survey().select([name]), tmp_path / "layers" / f"{name}.csv")
    found = entries(nxm.read_network(tmp_path / "layers"))
    assert (found["kin", "c", "e"], found["visits", "a", "b"]) == (None, 1)


def test_any_labels_keep_their_holes_in_a_graph():
    holes = nxm.unobserved(sources=[(1, 1)])
    M = nxm.MultilayerGraph({("x", 1): nx.DiGraph([((0, 0), (1, 1))])}, unobserved=holes)
    for way in ("networkx", "igraph"):
        assert entries(WAYS[way](M)) == entries(M)


@pytest.mark.parametrize("way", ["networkx", "igraph"])
def test_the_order_of_rows_does_not_become_an_order_in_time(way):
    assert not WAYS[way](read_text("from,to,type\na,b,late\nb,c,early\n"))._is_ordered


def test_what_cannot_hold_holes_refuses():
    with pytest.raises(nxm.InputError, match=r"in an \.mpx file.*write_edgelist keeps"):
        as_text(survey(), nxm.write_mpx)
    with pytest.raises(nxm.InputError, match=r"in sparse arrays.*to_numpy_array keeps"):
        nxm.to_scipy_sparse_arrays(survey())
    with pytest.raises(nxm.InputError, match="non-edges in other layers"):
        G = nxm.to_networkx(survey())
        nx.set_edge_attributes(G, 1999, "year")
        nxm.from_networkx(G, layer="year")
    with pytest.raises(nxm.FileFormatError, match="would be lost"):
        read_text(as_text(survey()), layer=False)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("a,b,x,sources,", "no target"), ("a,,x,absent,", "one of"), ("a,,x,pairs,", "other end")],
)
def test_a_damaged_row_of_design_is_named(row, cause):
    with pytest.raises(nxm.FileFormatError, match=f"line 3.*{cause}"):
        read_text(f"source,target,layer,unobserved.kind,unobserved.with\na,b,x,,\n{row}\n")


def test_mpx_keeps_each_waves_attributes_and_only_the_times_that_names_tell():
    with pytest.raises(nxm.InputError, match="cannot hold times"):
        WAYS["mpx"](waves())
    years = dict(zip((2019, 2021), waves().layers.values(), strict=True))
    M = nxm.MultilayerGraph(years, times=list(years))
    for layer in (None, *years):
        assert WAYS["mpx"](M).node_attributes(layer) == M.node_attributes(layer)


def test_the_columns_of_design_may_be_in_capitals():
    header, rows = as_text(survey()).split("\n", 1)
    assert entries(read_text(f"{header.upper()}\n{rows}")) == entries(survey())
