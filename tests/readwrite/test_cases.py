"""Whatever a file holds is read, or refused with the cause, or listed as left out."""

import builtins
import io
import json
import shlex
from collections import Counter

import networkx as nx
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main
from nx_multilayer_recon.cli.command import load_network
from nx_multilayer_recon.cli.options import as_options, parse_options
from nx_multilayer_recon.exceptions import Remedy
from nx_multilayer_recon.readwrite import files

from .cases import CASES


def save_workbook(path, merge=None, hide=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet.sheet_state = "hidden" if title in hide else "visible"
    if merge:
        book.worksheets[0].merge_cells(merge)
    book.save(path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("cases")
    for name, text in CASES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    rows = [["from", "to", "layer"], ["a", "c", "x"], ["b", None, "x"]]
    save_workbook(root / "merged.xlsx", "B2:B3", ties=rows)
    layers = {
        name: [["from", "to"], [*ends]] for name, ends in {"w": "ab", "h": "bc", "l": "ac"}.items()
    }
    save_workbook(root / "hidden_sheet.xlsx", hide=["h"], **layers)
    rows = [
        [None, None, "Sends"],
        [None, None, "ida", "jon"],
        ["Gets", "ida", 0, 2],
        [None, "jon", 1, 0],
    ]
    save_workbook(root / "banded_matrix.xlsx", ties=rows)
    ring = np.roll(np.eye(3), 1, axis=0)
    savemat(
        root / "struct.mat",
        {"net": {"work": ring + ring.T, "home": ring * [1, 0, 0]}, "omega": np.eye(2)},
    )
    return root


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def counts(M):
    return M.number_of_nodes(), M.number_of_layers(), M.number_of_edges()


def holes(M):
    """The unobserved (layer, u, v)."""
    names, nodes = list(M.layers), M.nodes
    hidden = np.argwhere(np.ma.getmaskarray(nxm.to_numpy_array(M)))
    return {(names[a], nodes[u], nodes[v]) for a, u, v in hidden}


def by_command(path, options):
    return load_network(parse_options([path, *shlex.split(as_options(Remedy(options)))]))


READ = [
    ("log_per_layer", {"source": "ringer", "target": "rung"}, (3, 2, 4)),
    ("log_per_layer", {"source": 1, "target": 2}, (3, 2, 4)),
    ("triples_split", {"source": 0, "layer": 1, "target": 2, "directed": True}, (4, 2, 4)),
    ("triples_split", {"format": "triples"}, (4, 2, 4)),
    ("id_as_weight", {}, (4, 2, 4)),
    ("flag_column", {"weight": False}, (4, 2, 5)),
    ("flag_column", {"weight": "same_dept"}, (4, 2, 2)),
    ("header_with_positions.tsv", {}, (3, 2, 2)),
    ("header_with_positions.tsv", {"source": 0, "layer": 1, "target": 2}, (3, 2, 2)),
    ("waves.dat", {"source": 0, "target": 1, "layer": 3, "weight": 2}, (3, 3, 5)),
    ("row_order", {}, (3, 2, 3)),  # the second matrix is symmetric, so it has one edge
    ("nominees.csv", {}, (4, 1, 3)),
    ("no_answer.csv", {"unknown": ["-99", "none", "N/A", "-"]}, (3, 1, 1)),
    ("no_answer.csv", {"unknown": False}, (7, 1, 6)),
    ("na_rows.csv", {}, (3, 1, 3)),
    ("coded_waves", {"unknown": [9, 10]}, (4, 2, 6)),
    ("blank_weight.csv", {}, (3, 1, 2)),
    ("long_names.net", {}, (3, 2, 2)),
    ("numbered_matrices.net", {}, (3, 2, 3)),
    ("matrix_and_edges.net", {}, (3, 1, 3)),
    ("two_mode.net", {}, (4, 1, 3)),
    ("two_mode.dl", {}, (6, 1, 5)),
    ("pajek_waves", {}, (5, 2, 4)),
    ("two_graphs.graphml", {}, (3, 2, 2)),
    ("same_id.graphml", {}, (3, 2, 2)),
    ("zero.gexf", {}, (3, 1, 1)),
    ("merged.xlsx", {}, (3, 1, 2)),
    ("hidden_sheet.xlsx", {"sheets": ["w", "h", "l"]}, (3, 3, 3)),
    ("struct.mat", {"layers": ["net"]}, (3, 2, 4)),
    ("catalogue", {}, (4, 2, 3)),
    ("flights.dat", {"source": 2, "target": 3, "layer": 0}, (3, 2, 3)),
    ("bars_in_tabs.txt", {"source": 0, "target": 1, "layer": 3}, (3, 2, 3)),
    ("unlike_headers", {"source": 0, "target": 1}, (3, 2, 3)),
    ("kind.gexf", {}, (3, 2, 3)),
    ("mixed.gexf", {}, (3, 2, 2)),
    ("mixed.graphml", {}, (3, 2, 2)),
    ("list_attribute.gexf", {}, (3, 2, 2)),
    ("node_link.json", {}, (3, 2, 2)),
    ("ragged.sif", {}, (4, 2, 3)),
    ("edgelist.dl", {}, (3, 1, 3)),
]


@pytest.mark.parametrize(("path", "options", "expected"), READ, ids=str)
def test_a_case_gives_its_counts_from_python_and_from_the_command(path, options, expected):
    assert counts(nxm.read_network(path, **options)) == expected
    assert counts(by_command(path, options)) == expected


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("log_per_layer", "rings.csv.*which columns are the source"),
        ("triples_split", "head relation tail"),
        ("interview_export", "lists no edges"),
        ("flag_column", "is the column 'same_dept' the weight"),
        ("no_answer.csv", "'none', 'N/A', '-', '-99' may mean .* or no answer"),
        ("two_tables.txt", "second table starts here, with 'MEMBER CLASS'"),
        ("banded_matrix.xlsx", "extra label 'Gets'"),
        ("signed.csv", "give each sign a layer"),
    ],
)
def test_a_case_is_refused_with_the_cause(path, cause):
    with pytest.raises(nxm.FileFormatError, match=cause):
        nxm.read_network(path)


@pytest.mark.parametrize("path", ["flag_column", "no_answer.csv", "struct.mat", "unlike_headers"])
def test_each_remedy_is_in_the_message_and_works(path, capsys):
    with pytest.raises(nxm.FileFormatError) as raised:
        nxm.read_network(path)
    assert main([path]) == 2
    complaint = capsys.readouterr().err
    assert raised.value.remedies
    for remedy in raised.value.remedies:
        assert str(remedy) in str(raised.value)
        assert as_options(remedy) in complaint
        assert counts(nxm.read_network(path, **remedy)) == counts(by_command(path, remedy))


def test_labels_directions_and_attributes():
    roster = nxm.read_network("roster/edges.csv", nodes="roster/people.csv")
    assert roster.node_attributes()[1] == {"team": 2, "name": "Ann"}
    assert nxm.read_network("catalogue").node_attributes()[3]["name"] == "Lu"
    assert list(nxm.read_network("long_names.net").layers) == ["gives advice", "gives money"]
    assert nxm.read_network("header_with_positions.tsv").is_directed()
    assert set(nxm.read_network("matrix_and_edges.net").layers[1].edges) == {
        *zip("abc", "bcb", strict=True)
    }
    for path in ("mixed.gexf", "mixed.graphml"):
        assert [G.is_directed() for G in nxm.read_network(path).layers.values()] == [False, True]
    for path, sides in (("two_mode.net", [2, 2]), ("two_mode.dl", [3, 3])):
        marks = [data["bipartite"] for data in nxm.read_network(path).node_attributes().values()]
        assert np.bincount(marks).tolist() == sides
    layers = nxm.read_network("exponent.gml").layers.values()
    assert [G.size("weight") for G in layers] == [1e-05, 2e20]


def test_a_node_table_whose_key_is_unclear_is_refused(tmp_path):
    (tmp_path / "n.csv").write_text("team,person\n2,1\n1,2\n4,3\n3,4\n")
    with pytest.raises(nxm.FileFormatError, match="'team', 'person' names the nodes"):
        nxm.read_network("roster/edges.csv", nodes=tmp_path / "n.csv")
    M = nxm.read_network("roster/edges.csv", nodes=tmp_path / "n.csv", node_key="person")
    assert M.node_attributes()[1] == {"team": 2}


def test_unknown_entries_are_unobserved():
    assert holes(nxm.read_network("na_rows.csv")) == {
        ("na_rows", "jon", "ida"),
        ("na_rows", "jon", "kai"),
    }
    assert len(holes(nxm.read_network("coded_waves", unknown=[9, 10]))) == 9
    survey = nxm.read_network("no_answer.csv", unknown=["NONE", "N/A", "-", -99])
    assert {u for _, u, _ in holes(survey)} == {"B"}  # C says "none", which is an answer
    table = nxm.read_edgelist(io.StringIO("ego,alter,type,weight\na,b,x,9.0\nb,c,x,1\n"), unknown=9)
    assert holes(table) == {("x", "a", "b")}


def test_nan_in_an_array_file_is_unobserved_and_hides_no_tie(tmp_path):
    np.save(tmp_path / "a.npy", [[[0, 1, 1], [1, 0, 0], [np.nan, np.nan, 0]]])
    M = nxm.read_network(tmp_path / "a.npy")
    assert holes(M) == {(0, 2, 0), (0, 2, 1)}
    assert nxm.to_numpy_array(M)[0, 0, 2] == 1


REPORTS = "respondent,i,j,type\n1,1,2,help\n1,3,1,owe\n2,2,3,help\n"


def test_reporters_and_respondents(tmp_path):
    (tmp_path / "ties.csv").write_text(REPORTS)
    (tmp_path / "census.csv").write_text("pid,asked\n1,1\n2,1\n3,NA\n4,0\n")
    path = str(tmp_path / "ties.csv")
    options = {"nodes": str(tmp_path / "census.csv"), "respondents": "asked"}
    assert "respondent is the target in 1 row" in nxm.read_network(path).source[0]["notes"]
    with pytest.raises(nxm.FileFormatError, match=r"1 node whose ties were reported: 3.*reporter="):
        nxm.read_network(path, directed=True, **options)
    options["reporter"] = "respondent"
    for M in (nxm.read_network(path, **options), by_command(path, options)):
        assert list(M.layers["owe"].edges) == [(1, 3)]
        assert holes(M) == {(a, u, v) for a in M.layers for u in (3, 4) for v in M.nodes if u != v}
    undirected = nxm.read_network(path, directed=False, **options)
    assert {(u, v) for _, u, v in holes(undirected)} == {(3, 4), (4, 3)}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("coded_waves", "1, 9 and 10"),
        ("waves.dat", "multitensor"),
        ("flows.csv --columns Reporter,Partner,Good,Value", "the merged rows differ in Flow"),
        ("hidden_sheet.xlsx", "the sheet is hidden"),
        ("catalogue", "undirected, as every edge is listed one way"),
        ("catalogue", "gprops.csv"),
    ],
)
def test_the_source_and_the_command_say_how_a_file_was_read(arguments, said, capsys):
    M = load_network(parse_options(arguments.split()))
    cells = " ".join(str(cell) for row in M.source for cell in row.values())
    assert said in cells or ("1 and 9" in cells and "1 and 10" in cells)
    assert main([*arguments.split(), "--only", "keep"]) == 0
    assert said in " ".join(capsys.readouterr().out.split())


def test_a_layer_that_is_weighted_in_part_is_refused_but_counted_rows_are_not():
    with pytest.raises(nxm.InputError, match=r"weighted only in part: edge \('B', 'C'\)"):
        nxm.layer_degrees(nxm.read_network("blank_weight.csv"), weight="weight")
    header = "from,to,type,weight\n"
    repeated = nxm.read_edgelist(io.StringIO(header + "a,b,x,\na,b,x,\nb,c,x,\n"))
    assert nxm.to_numpy_array(repeated, weight="weight")[0, 1].tolist() == [2, 0, 1]
    half_known = nxm.read_edgelist(io.StringIO(header + "a,b,x,2\na,b,x,\nb,c,x,1\n"))
    assert half_known.layers["x"]["a"]["b"] == {}


def test_several_files_with_a_column_of_layers_ask(tmp_path):
    (tmp_path / "a.csv").write_text("from,to,type\n1,2,x\n2,3,y\n")
    (tmp_path / "b.csv").write_text("from,to,type\n1,3,x\n")
    with pytest.raises(nxm.FileFormatError) as raised:
        nxm.read_network(tmp_path)
    found = [list(nxm.read_network(tmp_path, **remedy).layers) for remedy in raised.value.remedies]
    assert found == [["x", "y"], ["a", "b"]]


PATH = {("a", "b"), ("b", "c")}


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        ("format=lowerhalf labels:\na,b,c\ndata:\n0\n1 0\n0 1 0", False),
        ("format=upperhalf diagonal=absent labels:\na,b,c\ndata:\n1 0\n1", False),
        ("diagonal absent labels:\na,b,c\ndata:\n1 0\n0 1\n0 0", True),
        ("format=nodelist1\nlabels embedded:\ndata:\na b\nb c\nc", True),
        ("format=el1 labels:\na b c\ndata:\n1 2\n2 1\n2 3\n3 2\n1 3 0", False),
        ("labels embedded\ndata:\nc b a\na 0 1 0\nb 1 0 0\nc 0 0 0", True),
    ],
)
def test_the_layouts_of_dl(tmp_path, text, directed):
    (tmp_path / "a.dl").write_text("dl n=3 " + text)
    (G,) = nxm.read_network(tmp_path / "a.dl").layers.values()
    assert nx.utils.graphs_equal(
        type(G)(list(G.edges)), (nx.DiGraph if directed else nx.Graph)(PATH)
    )
    assert G.is_directed() == directed


@pytest.mark.parametrize("suffix", ["graphml", "gml", "gexf", "json"])
def test_what_networkx_writes_reads_back(tmp_path, suffix):
    layers = {"work": nx.DiGraph([("a&b", "é"), ("é", "c")]), "home": nx.DiGraph([("a&b", "é")])}
    for G in layers.values():
        nx.set_edge_attributes(G, 2.5e-7, "weight")
    G = nxm.to_networkx(layers)
    path = tmp_path / f"a.{suffix}"
    if suffix == "json":
        path.write_text(json.dumps(nx.node_link_data(G)))
    else:
        getattr(nx, f"write_{suffix}")(G, path)
    M = nxm.read_network(path)
    assert {name: dict(H.edges) for name, H in M.layers.items()} == {
        name: dict(H.edges) for name, H in layers.items()
    }


ODD_NAMES = ["note", "Flow", "when", "x", "n 2", "ID", "flag", "ü", "Type of tie"]
ROWS = st.tuples(
    *[st.sampled_from(["Ann", "Bo", "Cy", "Di"])] * 2, st.sampled_from("pq"), st.integers(0, 3)
)


@given(
    rows=st.lists(ROWS, min_size=1, max_size=12),
    extras=st.dictionaries(
        st.sampled_from(ODD_NAMES), st.sampled_from(["01", "ab", "379"]), max_size=3
    ),
    names=st.tuples(
        st.sampled_from(["from", "SOURCE", "giver"]), st.sampled_from(["To", "target"])
    ),
    weight_name=st.sampled_from(["weight", "Count", None]),
    separator=st.sampled_from(",;\t"),
    random=st.randoms(use_true_random=False),
)
def test_every_row_is_accounted_for(rows, extras, names, weight_name, separator, random):
    columns = dict(zip([*names, "layer", weight_name], zip(*rows, strict=True), strict=True))
    columns.pop(None, None)
    columns |= {name: [random.choice(values) for _ in rows] for name, values in extras.items()}
    order = random.sample(list(columns), len(columns))
    table = [order, *zip(*map(columns.get, order), strict=True)]
    text = "".join(separator.join(map(str, row)) + "\n" for row in table)
    try:
        M = nxm.read_edgelist(io.StringIO(text), directed=True)
    except nxm.FileFormatError as error:
        assert error.remedies
        assert names[0] == "giver" or (extras and not weight_name)
        M = nxm.read_edgelist(
            io.StringIO(text), directed=True, source=names[0], weight=weight_name or False
        )
    expected = Counter()
    for u, v, layer, weight in rows:
        expected[layer, u, v] += weight if weight_name else 1
    found = {
        (a, u, v): w for a, G in M.layers.items() for u, v, w in G.edges(data="weight", default=1)
    }
    assert found == +expected
    (account,) = M.source
    assert account["used"] == len(found)
    assert account["skipped"] == sum(bool(weight_name) and not row[3] for row in rows)
    assert account["used"] + account["merged"] + account["skipped"] == len(rows)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "bsr"])
@pytest.mark.parametrize("index", [-1, 3, 10**9])
def test_a_sparse_array_with_a_damaged_index_is_refused(kind, index):
    A = sparse.csr_array(np.ones((3, 3)) - np.eye(3)).asformat(kind)
    (A.coords[0] if kind == "coo" else A.indices)[-1] = index
    with pytest.raises(nxm.InputError, match="damaged sparse array"):
        nxm.layer_degrees([A])


def test_a_damaged_or_boastful_file_is_refused(tmp_path):
    A = sparse.csc_array(([1.0], ([777], [0])), shape=(1000, 1000))
    savemat(tmp_path / "index.mat", {"A": A})
    content = (tmp_path / "index.mat").read_bytes()
    (tmp_path / "index.mat").write_bytes(
        content.replace(np.int32(777).tobytes(), np.int32(10**9).tobytes())
    )
    savemat(tmp_path / "huge.mat", {"A": sparse.csc_array((2_000_000,) * 2)}, do_compression=True)
    np.save(tmp_path / "flat.npy", np.zeros((10**8, 0, 0)))
    (tmp_path / "huge.net").write_text("*Vertices 10000000\n*Arcs\n1 2\n")
    (tmp_path / "huge.dl").write_text("dl n=10000000 format=edgelist1\ndata:\n1 2\n")
    for path in tmp_path.iterdir():
        with pytest.raises(
            nxm.FileFormatError, match="damaged" if path.stem == "index" else "claims"
        ):
            nxm.read_network(path)


def test_a_stray_cell_far_to_the_right_does_not_widen_every_row(tmp_path):
    header = ["from", "to", "layer", *[None] * 16380, "stray"]
    save_workbook(tmp_path / "a.xlsx", ties=[header, [1, 2, "x"]])
    (sheet,) = nxm.readwrite.sheets.sheets_of(files.TextFile(tmp_path / "a.xlsx")).values()
    assert max(len(line) for _, line in sheet.lines()) < 100
    assert counts(nxm.read_network(tmp_path / "a.xlsx")) == (2, 1, 1)


@pytest.mark.parametrize("given", ["{}", "{}/*.csv"])
def test_the_command_refuses_an_output_that_it_would_read_next_time(tmp_path, given, capsys):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("1,2\n2,3\n")
    assert main([given.format(tmp_path), "--links", str(tmp_path / "links.csv")]) == 2
    assert "in the next run" in capsys.readouterr().err


@pytest.mark.parametrize("kept_bytes", [1 << 24, 1 << 15])
def test_no_file_is_opened_more_than_twice(tmp_path, monkeypatch, kept_bytes):
    (tmp_path / "big.csv").write_text(
        "from,to,type\n" + "".join(f"{i},{i + 1},x\n" for i in range(9000))
    )
    opened = Counter()

    def counting(path, *arguments, **keywords):
        opened[str(path)] += 1
        return builtins.open(path, *arguments, **keywords)  # noqa: PTH123

    monkeypatch.setattr(files, "_KEPT_BYTES", kept_bytes)
    monkeypatch.setattr(io, "open", counting)
    assert counts(nxm.read_network(tmp_path / "big.csv")) == (9001, 1, 9000)
    for path in ("coded_waves", "catalogue", "pajek_waves", "merged.xlsx", "waves.dat"):
        nxm.read_network(path)
    assert len(opened) == 9
    assert max(opened.values()) == (1 if kept_bytes > 1 << 20 else 2)


def test_triples_with_a_title_or_with_spaces_in_names(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_text("New York\tis in\tUSA\nLyon\tis in\tFrance\n")
    assert counts(nxm.read_network(path, format="triples")) == (4, 1, 2)
    path.write_text("Places\t\t\n" + path.read_text())
    with pytest.raises(nxm.FileFormatError, match="is 'Places' a title"):
        nxm.read_network(path, format="triples")
