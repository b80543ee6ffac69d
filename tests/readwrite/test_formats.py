import io

import networkx as nx
import pytest

import nx_multilayer_recon as nxm
from benchmarks.networks import READERS

from .networks import contents, read_text, size


def save(folder, **files):
    for name, text in files.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(text)


def one_layer(text, **options):
    return nxm.read_layer_files({"x": io.StringIO(text)}, **options).layers["x"]


@pytest.mark.parametrize(
    ("name", "counts", "directed"),
    [
        ("malaria", (307, 9, 35_306), False),
        ("FAO", (214, 364, 318_346), True),
        ("Krackhardt", (21, 21, 2735), True),
        ("gossip", (188, 7, 2931), True),
        ("Star Wars", (92, 6, 495), False),
        ("MULTITENSOR", (300, 4, 6814), True),
        ("airlines", (417, 37, 3588), False),
        ("London", (369, 3, 441), False),
        ("arXiv", (14_065, 13, 59_026), False),
        ("Drosophila", (8215, 7, 43_367), True),
        ("village 1", (417, 8, 2695), True),
        ("village 10", (198, 8, 1456), True),
    ],
)
def test_real_samples_have_their_published_counts(data, name, counts, directed):
    M = READERS[name]()
    assert (size(M), M.is_directed()) == (counts, directed)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("aucs", (61, 5, 620)), ("bankwiring", (14, 6, 110)), ("monastery", (18, 10, 510)),
        ("florentine", (15, 2, 35)), ("tailorshop", (39, 4, 552)), ("book", (8, 4, 30)),
    ],
)  # fmt: skip
def test_real_mpx_samples_have_their_published_counts(data, name, counts):
    assert size(nxm.read_mpx(data / "mpx" / f"{name}.mpx")) == counts


def test_both_spellings_of_the_multitensor_sample_agree(data):
    first, second = (nxm.read_multitensor(f, directed=True) for f in data.glob("multitensor/*.dat"))
    assert contents(first) == contents(second)


def test_a_general_multilayer_network_is_refused(data):
    with pytest.raises(nxm.FileFormatError, match="no multiplex"):
        nxm.read_muxviz(next(data.glob("muxviz/general_multilayer/*config*")))


def test_layer_files_are_named_and_put_in_natural_order(tmp_path):
    save(tmp_path, k10_txt="1 2\n", k2_txt="# ties\nFrom;To;Weight\n2;3;0,5\n", k3_txt="")
    M = nxm.read_layer_files(tmp_path / "k*.txt")
    assert list(M.layers) == ["k2", "k3", "k10"]
    assert list(M.layers["k2"].edges(data="weight")) == [(2, 3, 0.5)]


@pytest.mark.parametrize("write", [nx.write_edgelist, nx.write_weighted_edgelist])
def test_layer_files_that_networkx_wrote(write):
    G, file = nx.karate_club_graph(), io.BytesIO()
    write(G, file)
    assert nx.utils.edges_equal(one_layer(file.getvalue().decode()).edges.data(), G.edges.data())


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("0 2 0\n2 0 0\n0 0 0", [(0, 1, 2)]),
        ("0,1\n0,0", [(0, 1, 1)]),
        (",a,b,c\na,,1,\nb,1,-,\nc,,,", [("a", "b", 1)]),
        ("-;1;0\n1;-;0\n0;0;-", [(0, 1, 1)]),
        ("Advice\n;a;b\nb;0;0\na;0;1,5", [("a", "b", 1.5)]),
    ],
)
def test_matrices(text, edges):
    G = one_layer(text, matrix=True)
    assert list(G.edges(data="weight")) == edges
    assert G.is_directed() == (len(G) == 2)


@pytest.mark.parametrize("text", ["0 1 0\n1 0 1\n0 1 0", "0,1,0,0\n1,0,0,0\n0,0,0,1\n0,0,1,0"])
def test_a_matrix_read_as_edges_names_the_option(text):
    with pytest.raises(nxm.FileFormatError, match="format='matrices'"):
        one_layer(text)


def test_comune_keeps_labels_attributes_and_what_has_no_edges(tmp_path):
    save(
        tmp_path,
        x_multiplex_edges="1 1 5 2.5 \r\n",
        x_layers_txt="layerID layerLabel\n1 Tube lines\n2 Bus",
        x_nodes_txt="nodeID\tnodeLabel\tlat\n1\tBank\t51.5\n5\tOval\t51.4\n7\tKew\t51.3",
    )
    M = nxm.read_comune(tmp_path / "x_multiplex.edges")
    assert list(M.layers) == ["Tube lines", "Bus"]
    assert list(M.layers["Tube lines"].edges(data="weight")) == [("Bank", "Oval", 2.5)]
    assert M.node_attributes()["Kew"] == {"lat": 51.3}
    save(tmp_path, x_multiplex_edges="1 1 5 1\n1 1 6 1")
    with pytest.raises(nxm.FileFormatError, match="line 2: the node 6 is not in the list"):
        nxm.read_comune(tmp_path / "x_multiplex.edges")


def test_muxviz_skips_couplings_and_finds_files_by_base_name(tmp_path):
    save(
        tmp_path,
        config_txt="far/away/all.edges;C:\\data\\layers.txt;layout.txt",
        all_edges="1 1 2 1 3\n1 1 1 2 1\n",
        layers_txt="layerID layerLabel\n1 a\n2 b",
        layout_txt="nodeID nodeLabel\n1 Ann\n2 Bo\n3 Cy",
    )
    M = nxm.read_muxviz(tmp_path / "config.txt")
    assert size(M) == (3, 2, 1)
    assert M.layers["a"]["Ann"]["Bo"] == {"weight": 3}


def test_mpx_sections_and_the_order_of_values():
    text = """
        -- a comment
        #Layers
        advice,directed
        #ACTOR ATTRIBUTES
        age,NUMERIC
        #EDGE ATTRIBUTES
        weight,NUMERIC
        advice,topic,STRING
        #ACTORS
        Cy,40
        #EDGES
        Ann,Bo,advice,tax,2
        Bo,Ann,Advice,3
    """
    M = read_text(text, nxm.read_mpx)
    assert M.layers["advice"]["Ann"]["Bo"] == {"topic": "tax", "weight": 2}
    assert [G.is_directed() for G in M.layers.values()] == [True, False]
    assert M.node_attributes()["Cy"] == {"age": 40}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Person A,Person B\nAnn,Bo\nBo,Cy", "is this a header"),
        ("who whom\n1 2\n2 3", "is this a header"),
        ("the cat\ncat sat\nfrom to\nsat on", "above the header"),
        ("a;b;1.234", "thousands"),
    ],
)
def test_unclear_layer_files_are_never_guessed(text, cause):
    with pytest.raises(nxm.FileFormatError, match=cause):
        one_layer(text)


def test_numbered_nodes_are_no_header():
    assert one_layer("node1 node2\nnode3 node4").number_of_edges() == 2


def test_comune_does_not_take_weighted_edges_for_layers():
    with pytest.raises(nxm.FileFormatError, match="layer from to weight"):
        read_text("1 2 5\n2 3 7", nxm.read_comune)


def test_node_tables_with_tabs_and_lettered_ids():
    nodes = io.StringIO("nodeID\tnodeLabel\tcity\nn1\tAnn Lee\tNew York\nn2\tBo\tOslo")
    M = read_text("1 n1 n2 1", nxm.read_comune, nodes=nodes)
    assert M.node_attributes() == {"Ann Lee": {"city": "New York"}, "Bo": {"city": "Oslo"}}
