import csv
import io
import pathlib

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm

from .networks import contents, networks, size

AWKWARD = st.sampled_from(
    [
        "=1+1",
        "007",
        "1",
        "'a'",
        "'=x",
        "# a",
        "source",
        'a" ,b',
        "1,5",
        "NA",
        "SEPT2",
        "'TRUE",
        "1-2",
        "'1-2'",
        "Total",
        "2.0",
    ]
)
ANY_TEXT = st.text(st.characters(exclude_categories=["C"]), min_size=1, max_size=5).filter(
    lambda text: text == text.strip()
)
PLAIN_TEXT = st.from_regex(r"[A-Za-z_][A-Za-z0-9_.]{0,4}", fullmatch=True)
WRITERS = [nxm.write_edgelist, nxm.write_mpx]


def written(M, write):
    file = io.BytesIO()
    write(M, file)
    return io.BytesIO(file.getvalue())


@given(networks(AWKWARD | ANY_TEXT | st.text("'\" ,;=#1a", min_size=1).map("x{}x".format)))
def test_edge_tables_read_back(M):
    assert contents(nxm.read_edgelist(written(M, nxm.write_edgelist))) == contents(M)


@given(networks(PLAIN_TEXT))
def test_mpx_files_read_back(M):
    assert contents(nxm.read_mpx(written(M, nxm.write_mpx))) == contents(M)


@given(networks(AWKWARD | ANY_TEXT))
def test_mpx_refuses_what_would_not_read_back(M):
    try:
        file = written(M, nxm.write_mpx)
    except nxm.InputError as error:
        assert ".mpx file" in str(error)
    else:
        assert contents(nxm.read_mpx(file)) == contents(M)


def test_attributes_and_nodes_in_no_layer_read_back():
    G = nx.Graph([("a", "b", {"year": 1999, "note": "=x"})])
    G.nodes["a"]["role"] = "chair"
    M = nxm.read_edgelist(written(nxm.MultilayerGraph([G], nodes=["z"]), nxm.write_edgelist))
    assert (M.nodes, M.layers[0]["a"]["b"]) == (("a", "b", "z"), G["a"]["b"])
    M = nxm.read_mpx(written([G], nxm.write_mpx))
    assert (M.layers[0].nodes["a"], M.layers[0]["a"]["b"]) == (G.nodes["a"], G["a"]["b"])


def test_no_cell_is_a_formula():
    M = {"=A1": nx.Graph([("=1+1", "@x", {"+k": "-2+3"}), ("a;=1", "+1")])}
    cells = [c for row in csv.reader(io.TextIOWrapper(written(M, nxm.write_edgelist))) for c in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def uunet_size(M, path):
    multinet = pytest.importorskip("uunet.multinet")
    nxm.write_mpx(M, path)
    network = multinet.read(str(path))
    return multinet.num_actors(network), multinet.num_layers(network), multinet.num_edges(network)


@given(M=networks(PLAIN_TEXT))
def test_uunet_reads_what_is_written(tmp_path, M):
    assert uunet_size(M, tmp_path / "random.mpx") == size(M)


@pytest.mark.parametrize("name", ["aucs", "bankwiring", "monastery", "florentine", "book"])
def test_uunet_reads_real_networks_that_were_written_again(data, tmp_path, name):
    M = nxm.read_mpx(data / "mpx" / f"{name}.mpx")
    assert uunet_size(M, tmp_path / "again.mpx") == size(M)


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(
    ("G", "cause"),
    [
        (nx.Graph([((0, 1), "a")]), "no int or string"),
        (nx.Graph([(1, "1")]), "all ints or all strings"),
        (nx.MultiGraph([(0, 1), (0, 1)]), "parallel edges"),
        (nx.Graph([(0, 1, {"weight": 0})]), "weight 0"),
        (nx.Graph([("a\nb", "c")]), "cannot hold"),
        (nx.Graph([(0, 1, {"path": [1]})]), "attributes=False"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, write, G, cause):
    (tmp_path / "old").write_text("precious")
    with pytest.raises(nxm.InputError, match=cause):
        write([G], tmp_path / "old")
    assert (tmp_path / "old").read_text() == "precious"


@pytest.mark.parametrize("write", WRITERS)
def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch, toy, write):
    def run_out_of_room(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "old").write_text("precious")
    monkeypatch.setattr(pathlib.Path, "write_bytes", run_out_of_room)
    with pytest.raises(OSError, match=r"No space.*old"):
        write(toy, tmp_path / "old")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_text_that_a_spreadsheet_would_convert_is_guarded():
    texts = ["SEPT2", "1-2", "TRUE", "12:30", "5%", "1/2/03"]
    M = [nx.Graph([(text, "x", {"note": text}) for text in texts])]
    cells = {c for row in csv.reader(io.TextIOWrapper(written(M, nxm.write_edgelist))) for c in row}
    assert cells.isdisjoint(texts)
    G = nxm.read_edgelist(written(M, nxm.write_edgelist)).layers[0]
    assert nx.utils.edges_equal(G.edges(data=True), M[0].edges(data=True))


@pytest.mark.parametrize("table", [None, "nodes.csv"])
def test_node_attributes_read_back(tmp_path, table):
    nodes = {"a": {"age": 3, "team": "=x"}, "007": {}, "z": {"team": "MAR1"}}
    M, options = (
        nxm.MultilayerGraph([nx.Graph([("a", "007")])], nodes=nodes),
        {"nodes": table and tmp_path / table},
    )
    nxm.write_edgelist(M, tmp_path / "edges.csv", **options)
    assert nxm.read_network(tmp_path / "edges.csv", **options).node_attributes() == nodes


def test_a_node_attribute_that_no_column_can_hold_is_named():
    with pytest.warns(UserWarning, match="'pos' is not written"):
        written([nx.random_geometric_graph(3, 1)], nxm.write_edgelist)


def test_an_open_file_keeps_its_encoding_and_a_name_its_meaning(tmp_path):
    M = [nx.Graph([("Zoë", "Bo")])]
    with (tmp_path / "a.csv").open("w", encoding="cp1252") as file:
        with pytest.raises(nxm.InputError, match="cp1252 has no '李'"):
            nxm.write_edgelist([nx.Graph(["李a"])], file)
        nxm.write_edgelist(M, file)
    assert nxm.read_edgelist(tmp_path / "a.csv", encoding="cp1252").nodes == ("Zoë", "Bo")
    with pytest.raises(nxm.InputError, match=r"give it the suffix \.csv"):
        nxm.write_edgelist(M, tmp_path / "a.mpx")


def test_a_list_of_links_replaces_another_but_no_test_results(tmp_path):
    path = tmp_path / "links.csv"
    for earlier in ("", "source,target,score,result\nAnn,Cy,0.5,\n"):
        path.write_text(earlier)
        nxm.write_links([("Ann", "Bo", 0.75)], path)
        assert "Bo" in path.read_text()
    path.write_text("source;target;score;Result\nAnn;Cy;0.5;yes\n")
    with pytest.raises(nxm.InputError, match="holds test results"):
        nxm.write_links([("Ann", "Bo", 0.75)], path)
    assert path.read_text().endswith("yes\n")
