"""`read_network` without options: the right network, or an error whose advice leads to it."""

import io
import re
import shlex

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io as matlab
from scipy import sparse

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main
from nx_multilayer_recon.cli.command import load_network
from nx_multilayer_recon.cli.options import as_options, parse_options
from nx_multilayer_recon.exceptions import Remedy

from .networks import contents, networks, size
from .samples import FILES, save

MORE = {
    "large.csv": "from,to,type\n100000,2,a\n1e+05,3,a",
    "r_table.txt": '"from" "to" "type"\n"1" "a" "b" "x"\n"2" "c" NA "x"',
    "na.csv": 'from,to,type\n"Smith, J",NA,x',
    "headers/a.txt": "gene1 gene2\nx y\ny z",
    "headers/b.txt": "gene1 gene2\nx z",
    "strengths/a.csv": "who,whom,how often\nx,y,2\ny,z,0",
    "strengths/b.csv": "who,whom,how often\nx,z,1",
    "mixed/a.csv": "1,2\n2,3",
    "mixed/b.gml": 'graph [ node [ id 0 label "1" ] node [ id 1 label "3" ] '
    "edge [ source 0 target 1 ] ]",
    "mixed/c.net": "*Vertices 4\n*Arcs\n1 4",
    "mixed/README.md": "Our data.",
    "ticks.csv": "ego;alter;friend;task\na;b;x;\nb;c;TRUE;yes",
    "codes.csv": "from,to,type\n1.1,1.10,a\n1.1,2,a",
    "one.csv": "from,to\na,b",
    "bare.csv": "a,b,x\nb,c,y",
    "unknown/a.csv": "who,whom\n1,2\n2,3\n3,4",
    "unknown/b.csv": "who,whom\n1,3",
    "one.graphml": FILES["graphml_per_layer/home.graphml"],
    "weights.edges": "1 2 5\n2 3 7",
    "case.csv": "from,to,type\na,b,work\nb,c,Work",
    "arcs.net": '*Vertices 3\n1 "Ann Lee"\n*Arcs :1 "x"\n1 2 2 c Red\n'
    "*Edges :1\n2 3\n*Edgeslist :2\n1 2 3",
    "multi.net": '# a\n*Vertices\n0 "a"\n1 "b"\n*Multilayer\n1 0 1 1\n1 0 2 0 0.5\n*Inter\n1 0 2',
    "wrapped.dl": 'dl n 3 format = fullmatrix\nlabels:\n"a b",c,d\ndata: 0 1\n0 0 0 1 0\n0 0',
    "note.csv": "from,to,type\na,b,x\nSource: survey,,",
    "rounded.csv": "from,to,type\n1.23457E+11,2,x",
    "date.csv": "from,to,type\n2-Sep,a,x\nb,c,x\nd,e,x",
    "margins.txt": "0 1 1 2\n1 0 0 1\n1 0 0 1\n2 1 1 4",
    "sizes/a.txt": "0 1 0 0\n1 0 0 0\n0 0 0 0\n0 0 0 0",
    "sizes/b.txt": FILES["matrix.dat"],
    "billion.dl": "DL N=1000000000\nDATA:\n0",
    "billion.net": "*Vertices 1000000000\n*Arcs\n1 2",
    "list.dl": "DL N=3 FORMAT=EDGELIST1\nDATA:\n1 2",
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, FILES | MORE)


@pytest.mark.parametrize(
    ("name", "counts", "directed"),
    [
        ("matrix.dat", (5, 1, 5), False), ("table.dat", (3, 2, 3), False),
        ("float_ids.csv", (4, 1, 3), False), ("r_export.csv", (4, 1, 1), False),
        ("one_way.csv", (3, 2, 3), True), ("repeated.mpx", (3, 1, 2), False),
        ("typed.graphml", (3, 2, 2), False), ("typed.gml", (3, 2, 2), False),
        ("graphml_per_layer", (3, 2, 2), False), ("gephi_per_layer", (3, 2, 3), False),
        ("list.dl", (3, 1, 1), True),
        ("unweighted.edges", (3, 2, 3), False), ("extended.edges", (3, 2, 2), False),
        ("infomap.net", (3, 2, 2), False), ("ucinet.dl", (3, 2, 2), False),
        ("pajek.paj", (3, 2, 2), False), ("multinet.txt", (3, 1, 2), True),
        ("large.csv", (3, 1, 2), False), ("r_table.txt", (3, 1, 1), False),
        ("na.csv", (2, 1, 1), False), ("headers", (3, 2, 3), False),
        ("mixed", (4, 3, 4), True), ("unknown", (4, 2, 4), False),
        ("arcs.net", (3, 2, 5), True), ("multi.net", (2, 2, 1), False),
        ("wrapped.dl", (3, 1, 2), True),
    ],
)  # fmt: skip
def test_a_file_gives_its_counts(name, counts, directed):
    M = nxm.read_network(name)
    assert (size(M), M.is_directed()) == (counts, directed)


def test_labels_weights_and_attributes():
    assert nxm.read_network("repeated.mpx").layers["w"]["a"]["b"] == {"weight": 2}
    assert nxm.read_network("float_ids.csv").nodes == (4, 1, 2, 3)
    assert nxm.read_network("arcs.net").layers["x"]["Ann Lee"]["2"] == {"weight": 2}
    assert list(nxm.read_network("ucinet.dl").layers["home"].edges) == [(2, 3)]
    assert list(nxm.read_network("pajek.paj").layers["home"].edges) == [("b", "c")]
    pathway = nxm.read_network("text_column", source=0, target=1).layers["pathway"]
    assert pathway["g1"]["g2"] == {"column 2": "repair"}
    assert size(nxm.read_network("strengths", source=0, target=1, weight=2)) == (3, 2, 2)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("footer.csv", "line 4: is 'Total' a total"), ("note.csv", "line 3.*a note"),
        ("matrix_with_totals.csv", "line 5.*are totals"), ("mixed_matrices", "does not line up"),
        ("sizes", "does not line up"), ("gephi_typos.csv", "line 3.*spreadsheet's error"),
        ("between_layers.csv", "line 4.*no multiplex"), ("rounded.csv", "has rounded"),
        ("date.csv", "made a date"), ("billion.dl", "claims"), ("billion.net", "claims"),
        ("strengths", "which columns are the source"), ("margins.txt", "are totals"),
    ],
)  # fmt: skip
def test_a_file_is_refused_with_the_cause(name, cause):
    with pytest.raises(nxm.FileFormatError, match=cause):
        nxm.read_network(name)


def test_unlabelled_totals_are_no_node():
    with pytest.raises(nxm.FileFormatError, match="are totals"):
        nxm.read_network("margins.txt", format="matrices")


ADVISED = {
    "between_layers.csv": (3, 2, 2), "column_per_layer.csv": (4, 2, 4), "ticks.csv": (3, 2, 3),
    "codes.csv": (3, 1, 2), "one.csv": (2, 1, 1), "one.graphml": (2, 1, 1),
    "weights.edges": (3, 1, 2), "case.csv": (3, 1, 2), "unknown/a.csv --format layers": (4, 1, 3),
    "text_column": (3, 2, 3),
}  # fmt: skip


@pytest.mark.parametrize("arguments", ADVISED)
def test_the_advice_of_an_error_works_in_python_and_in_the_command(arguments, capsys):
    name, *rest = arguments.split()
    given = {"format": rest[1]} if rest else {}
    with pytest.raises(nxm.FileFormatError) as caught:
        nxm.read_network(name, **given)
    remedy = next(each for each in caught.value.remedies if ... not in each.values())
    assert size(nxm.read_network(name, **given, **remedy)) == ADVISED[arguments]
    assert main(arguments.split()) == 2
    assert as_options(remedy) in capsys.readouterr().err
    followed = parse_options(shlex.split(f"{arguments} {as_options(Remedy(remedy))}"))
    assert size(load_network(followed)) == ADVISED[arguments]


def test_further_advice_works():
    assert size(nxm.read_network("bare.csv", source=0, target=1, layer=2)) == (3, 2, 2)
    assert size(
        nxm.read_network("weights.edges", format="edgelist", source=1, target=2, layer=0)
    ) == (4, 2, 2)
    assert not nxm.read_network("one_way.csv", directed=False).is_directed()


@pytest.mark.parametrize(
    "table",
    [
        "id,age\n1,30\n2,\n9,41",
        "Our people\n\nage;Name\n30;1,0\n;2,0\n41;9,0",
        "age\tnode\n30\t1\n41\t9",
    ],
)
@pytest.mark.parametrize("name", ["table.dat", "ucinet.dl"])
def test_a_node_table_adds_nodes_and_attributes(tmp_path, name, table):
    save(tmp_path, {"people.csv": table})
    M = nxm.read_network(name, nodes="people.csv")
    assert M.node_attributes() == {1: {"age": 30}, 2: {}, 3: {}, 9: {"age": 41}}


@pytest.mark.parametrize(
    ("table", "cause"),
    [("Ann,30\nBo,2", "needs a header"), ("id,age\nx,30", "names the network's nodes"),
     ("id,age\nAnn,1\nbo,2", "are 'Bo' and 'bo' one"), ("id,age\nAnn,1\nAnn,2", "twice"),
     ("id,age\nAnn,1\nTotal,1", "a total")],
)  # fmt: skip
def test_a_doubtful_node_table_is_refused(tmp_path, table, cause):
    save(tmp_path, {"people.csv": table})
    with pytest.raises(nxm.FileFormatError, match=cause):
        nxm.read_network("one_way.csv", nodes="people.csv")


def test_graph_formats_keep_defaults_names_and_parallel_layers(tmp_path):
    default = FILES["typed.graphml"].replace(
        '"string"/>', '"string"><default>friend</default></key>'
    )
    save(tmp_path, {"default.xml": default.replace('<data key="t">friend</data>', "")})
    assert contents(nxm.read_network("default.xml")) == contents(nxm.read_network("typed.graphml"))
    graph = igraph.Graph(
        [(0, 1), (0, 1)], vertex_attrs={"name": ["Ann", "Bo"]}, edge_attrs={"wave": ["x", "y"]}
    )
    graph.write_graphml("i.graphml")
    graph.write_gml("i.gml")
    nx.write_gexf(
        nx.MultiGraph([("Ann", "Bo", {"wave": "x"}), ("Ann", "Bo", {"wave": "y"})]), "n.gexf"
    )
    for name in ("i.graphml", "i.gml", "n.gexf"):
        with pytest.raises(nxm.FileFormatError, match=r"Pass layer='wave'"):
            nxm.read_network(name)
        M = nxm.read_network(name, layer="wave")
        assert (M.nodes, size(M)) == (("Ann", "Bo"), (2, 2, 2))


def test_matlab_files_in_their_three_shapes():
    A = np.random.default_rng(0).poisson(0.5, (2, 4, 4))
    cells = np.empty(2, object)
    cells[:] = [sparse.csc_matrix(1.0 * layer) for layer in A]
    for variables in ({"A": np.moveaxis(A, 0, 2)}, {"A": cells, "n": 4}, {"a": A[0], "b": A[1]}):
        matlab.savemat("m.mat", variables)
        np.testing.assert_array_equal(nxm.to_numpy_array(nxm.read_network("m.mat")), A)
    matlab.savemat("m.mat", {"A": cells, "other": np.eye(3)})
    with pytest.raises(nxm.FileFormatError, match=r"layers=\['A'\]"):
        nxm.read_network("m.mat")
    assert nxm.read_network("m.mat", layers=["A"]).number_of_layers() == 2


@pytest.mark.parametrize("value", [np.inf, -1])
def test_an_array_file_with_a_bad_entry_is_refused(value):
    np.save("a.npy", np.full((1, 2, 2), value))
    with pytest.raises(
        nxm.FileFormatError, match=r"a\.npy.*(must be finite|give each sign a layer)"
    ):
        nxm.read_network("a.npy")


def test_muxviz_prefers_the_longest_path_and_takes_any_layout(tmp_path):
    files = {"edges.txt": "1 3", "work/edges.txt": "1 2", "home/edges.txt": "2 3"}
    files["layout.txt"] = "nodeX nodeLabel nodeID\n0.5 Ann 1\n0.1 Bo 2\n0.2 Cy 3"
    save(tmp_path, files | {"config.txt": "data/work/edges.txt;;layout.txt\nhome/edges.txt"})
    M = nxm.read_network("config.txt")
    assert [list(G.edges) for G in M.layers.values()] == [[("Ann", "Bo")], [("Bo", "Cy")]]
    assert M.node_attributes()["Ann"] == {"nodeX": 0.5}
    save(tmp_path, {"config.txt": "a/edges.txt;a\nb/edges.txt;b"})
    with pytest.raises(nxm.FileFormatError, match="would both be"):
        nxm.read_network("config.txt")


def test_layers_that_cannot_line_up_are_refused():
    with pytest.raises(nxm.InputError, match=r"relabel_nodes\(G, str\)"):
        nxm.fit_nntuck([nx.path_graph(4), nx.path_graph("0123")])
    with pytest.raises(nxm.InputError, match="do not line up"):
        nxm.from_arrays([np.eye(3), np.eye(4)])
    frame = pd.DataFrame({"from": [0, "0"], "to": [1, "2"], "type": ["a", "b"]})
    with pytest.raises(nxm.InputError, match="are 0 and '0' one node"):
        nxm.from_pandas_edgelist(frame)


def as_matrices(M, heading):
    A = np.array(
        [
            nx.to_numpy_array(nx.compose(nx.empty_graph(M.nodes, type(G)), G))
            for G in M.layers.values()
        ]
    )
    return A, "".join(
        heading(k) + " ".join(map(repr, layer.ravel().tolist())) + "\n" for k, layer in enumerate(A)
    )


@given(networks(st.text("abc", min_size=1)).filter(lambda M: M.nodes))
def test_dl_and_pajek_give_their_matrices_back(tmp_path, M):
    N, L = M.number_of_nodes(), M.number_of_layers()
    for name, start, heading in [
        ("a.dl", f"DL N={N} NM={L}\nDATA:\n", lambda k: ""),
        ("a.paj", f"*Vertices {N}\n", lambda k: f'*Matrix :{k + 1} "r{k}"\n'),
    ]:
        A, text = as_matrices(M, heading)
        save(tmp_path, {name: start + text})
        np.testing.assert_array_equal(as_matrices(nxm.read_network(name), heading)[0], A)


def test_conversions_lose_nothing():
    M = {"x": nx.Graph([("a", "b", {"value": 0})]), "y": nx.Graph(["ab", "bc"])}
    assert nxm.from_pandas_edgelist(nxm.to_pandas_edgelist(M)).layers["x"]["a"]["b"] == {"value": 0}
    A = np.array([[[0, 3], [2, 0]]] * 2)
    np.testing.assert_array_equal(nxm.to_numpy_array(nxm.from_arrays(A).select([1, 0])), A)
    file = io.BytesIO()
    nx.write_graphml(nxm.to_networkx(M), file)
    assert len(set(re.findall(rb'<edge [^>]*id="(\w+)"', file.getvalue()))) == 3


@pytest.mark.parametrize(
    "arguments",
    ["x_multiplex.edges --links x_nodes.txt", "config.txt --links e.txt",
     "table.dat --nodes n.csv --links n.csv", "table.dat --links a.svg --figure ./a.svg"],
)  # fmt: skip
def test_the_command_overwrites_nothing_that_it_reads_or_writes(tmp_path, arguments, capsys):
    files = {"x_multiplex.edges": "1 1 2 1", "x_nodes.txt": "1 a\n2 b", "n.csv": "id\n1\n2"}
    save(tmp_path, files := files | {"config.txt": "e.txt;a\ne.txt;b", "e.txt": "1 2"})
    assert main(arguments.split()) == 2
    assert re.search("is an input|would both write", capsys.readouterr().err)
    assert all((tmp_path / name).read_text() == text for name, text in files.items())


def test_the_command_leaves_users_text_as_it_is(tmp_path, capsys):
    save(tmp_path, {"layer=work.csv": "from,to,type\nformat=x,b,w\nb,format=x,w\nb,c,w"})
    assert main(["layer=work.csv"]) == 2
    assert re.search("layer=work.csv.*pass --directed or --undirected", capsys.readouterr().err)
    assert main(["table.dat", "--layer", "weight=3"]) == 2
    assert "'weight=3'" in capsys.readouterr().err


def test_a_stray_full_stop_makes_no_layer(tmp_path):
    save(tmp_path, {"a.csv": "from,to,type\na,b,work\nb,c,work."})
    with pytest.raises(nxm.FileFormatError, match="one layer"):
        nxm.read_network("a.csv")
    assert nxm.read_network("a.csv", ignore_case=True).number_of_edges("work") == 2


def test_a_bad_cell_of_a_labelled_matrix_is_named(tmp_path):
    save(tmp_path, {"a.csv": ",a,b,c\na,0,1,n/a\nb,1,0,1\nc,0,1,0"})
    with pytest.raises(nxm.FileFormatError, match="line 2: the weight 'n/a'"):
        nxm.read_network("a.csv")
