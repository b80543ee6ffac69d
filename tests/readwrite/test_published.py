"""Files as people publish them give the right network, or one error with a call that works."""

# ruff: noqa: E501

import io
import json
import pickle
import shlex
import sys
import unicodedata
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main
from nx_multilayer_recon.cli.command import _reader_options
from nx_multilayer_recon.cli.options import parse_options
from nx_multilayer_recon.readwrite import containers, files, questions

from .networks import size
from .published import FILES
from .samples import save

TIES = pd.DataFrame({"from": [*"aba"], "to": [*"bcc"], "type": [*"xxy"]})
GRAPHML = (
    '<graphml><key id="n" attr.name="name"/><graph edgedefault="undirected">{}</graph></graphml>'
)
MORE = {
    "years/a.txt": "1 2 2001\n2 3 2003\n",
    "years/b.txt": "1 3 2002\n",
    "long_ids/a.txt": "1700000010 1700000020 2\n",
    "long_ids/b.txt": "1700000010 1700000030 3\n",
    "ids.csv": "edge_id,from,to,kind,when\n0,a,b,x,2001\n1,b,c,y,2002\n",
    "gaps.csv": "from,to,type,hours\na,b,x,n/a\nb,c,x,0\na,c,x,4\n",
    "everything.csv": "Who pays whom\ngiver;taker;kind;sum\na;b;x;1\nb;a;x;2\n;c;y;1\nb;c;y;0\na;c;y;3\n",
    "nominees.csv": "respondent,question,Name 1 (best),Name 2,Name 2 age,Name 3 if any\nA,w,B,C,7,D\n",
    "utf16.graphml": (
        '<?xml version="1.0" encoding="UTF-16"?>' + FILES["gephi_kind.graphml"]
    ).encode("utf-16"),
    "utf16.csv": "from,to,type\na,b,x\n".encode("utf-16"),
    "binary.csv": b"\x81\0\xff\xdc\xdc",
    "ties.rds": b"\x1f\x8b",
    "damaged.parquet": b"PAR1",
    "damaged.zip": b"PK\3\4",
    "lists.json": "[[1, 2]]",
    "nested.json": '[{"from": 1, "to": [2, 3], "type": "x"}]',
    "lines.jsonl": '{"from": 1, "to": 2, "type": "x", "tags": ["a"]}\n{"from": 2, "to": 3, "type": "y"}\n',
    "clock_first/a.txt": "20 15 31\n40 15 31\n60 15 16\n",
    "clock_first/b.txt": "0 15 16\n0.5 16 31\n2 15 16\n",
    "clock_last/a.txt": "1 2 20\n2 3 40\n1 2 60\n",
    "clock_last/b.txt": "1 3 20\n",
    "contacts.dat": "20 15 31\n40 15 31\n60 15 16\n",
    "contacts.edges": "1 2 1 1700000010\n2 3 1 1700000020\n",
}


def graphml(*names, prefix=""):
    nodes = (
        f'<node id="{prefix}{at}">' + (f'<data key="n">{name}</data>' if name else "") + "</node>"
        for at, name in enumerate(names)
    )
    return GRAPHML.format("".join(nodes) + f'<edge source="{prefix}0" target="{prefix}1"/>')


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("published")
    save(root, FILES | MORE)
    save(root, {
        "same_ids/a.graphml": graphml("Ann", "Bo"), "same_ids/b.graphml": graphml("Ann", "Bo", "Bo"),
        "positions/a.graphml": graphml("", "", prefix="n"),
        "positions/b.graphml": graphml("", "", "", prefix="n"),
    })  # fmt: skip
    TIES.to_parquet(root / "ties.parquet")
    TIES.set_index(["from", "to"]).to_parquet(root / "indexed.parquet")
    TIES.rename(columns={"from": "source", "to": "target"}).to_stata(root / "ties.dta")
    TIES.assign(to=[["b"], ["c"], ["b", "c"]]).to_parquet(root / "nested.parquet")
    TIES.map(str.encode).to_parquet(root / "bytes.parquet")
    coded = pd.DataFrame({"ego": [1, 1, 2, 3], "alter": [2, 3, 1, -9], "type": [*"xxyy"]})
    names = {1: "Ann", 2: "Bo", 3: "Cy"}
    for name, labels in {
        "one_end": {"alter": names},
        "both_ends": {"ego": names, "alter": names},
        "one_code": {"alter": {-9: "Refused"}},
    }.items():
        coded.to_stata(root / f"{name}.dta", write_index=False, value_labels=labels)
    with zipfile.ZipFile(root / "survey.zip", "w") as archive:
        archive.writestr("project/README.md", "")
        archive.writestr("project/data/people.csv", "id,sex,age\na,f,30\nb,m,20\nc,f,9\nd,m,7\n")
        archive.writestr("project/data/ties.csv", TIES.to_csv(index=False))
    sparse.save_npz(root / "sparse.npz", nx.to_scipy_sparse_array(nx.path_graph(3)))
    sparse.save_npz(root / "boast.npz", sparse.coo_array((10**7, 10**7)))
    np.save(root / "signed.npy", [[0, -0.5], [1, 0]])
    typed = nx.MultiDiGraph([("a", "b", {"type": "work"}), ("b", "c", {"type": "lunch"})])
    nx.write_gexf(typed, root / "typed.gexf")
    with zipfile.ZipFile(root / "layers.zip", "w") as archive:
        archive.writestr("data/work.csv", "a,b\nb,c\n")
        archive.writestr("data/lunch.csv", "a,c\n")
        archive.writestr("data/Icon\r", "")
        archive.writestr("__MACOSX/data/._work.csv", b"\0\5")
    with zipfile.ZipFile(root / "returns.zip", "w") as archive:
        archive.writestr("a.csv", "1,2\n2,1\n2,3\n")
        archive.writestr("b.csv", "1,3\n")
    with pd.ExcelWriter(root / "notes.xlsx") as book:
        pd.DataFrame({"cell": [*"abc"], "left": [1, 0, 1], "right": [0, 1, 1]}).to_excel(
            book, sheet_name="cells", index=False
        )
        for name in "pq":
            pd.DataFrame({"one": [*"ab"], "other": [*"bc"], "size": [2, 3]}).to_excel(
                book, sheet_name=name, index=False
            )
    return root


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def edges(M):
    return {name: {(u, v): w for u, v, w in G.edges(data="weight")} for name, G in M.layers.items()}


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [
        ("time_first", {"source": 1, "target": 2, "directed": True}, (4, 2, 6)),
        ("long_ids", {}, (3, 2, 2)),
        ("optional_nominee.csv", {}, (4, 1, 3)),
        ("nominees.csv", {}, (4, 1, 3)),
        ("named_relations.net", {}, (3, 2, 2)),
        ("cytoscape", {}, (2, 2, 2)),
        ("same_ids", {}, (3, 2, 2)),
        ("sifs", {}, (3, 2, 2)),
        ("header.sif", {}, (2, 1, 1)),
        ("square.dl", {"two_mode": True}, (6, 1, 4)),
        ("ties.parquet", {}, (3, 2, 3)),
        ("indexed.parquet", {}, (3, 2, 3)),
        ("ties.dta", {}, (3, 2, 3)),
        ("lines.jsonl", {}, (3, 2, 2)),
        ("both_ends.dta", {"unknown": [-9]}, (3, 2, 3)),
        ("one_code.dta", {"unknown": ["Refused"]}, (3, 2, 3)),
        ("one_end.dta", {"unknown": [-9], "two_mode": True}, (6, 2, 3)),
        ("clock_last", {"weight": 2}, (3, 2, 3)),
        ("layers.zip", {}, (3, 2, 3)),
        ("sparse.npz", {}, (3, 1, 2)),
        ("json_records", {"source": "pre", "target": "post", "layer": "typ"}, (3, 3, 3)),
        ("gephi_kind.graphml", {"layer": "label"}, (2, 2, 2)),
        ("utf16.graphml", {"layer": "label"}, (2, 2, 2)),
        ("latin1.gml", {"encoding": "latin-1"}, (2, 1, 1)),
        ("extra_key.json", {"layer": "rel"}, (2, 1, 1)),
        ("triples_quote.txt", {"format": "triples"}, (4, 1, 2)),
    ],
    ids=str,
)
def test_a_file_gives_its_counts(path, options, expected):
    assert size(nxm.read_network(path, **options)) == expected


def test_the_values_are_those_that_the_file_means():
    timed = nxm.read_network("time_last", source=0, target=1, directed=True)
    assert edges(timed)["day1"] == {(1, 2): 2, (2, 3): 1}
    assert edges(nxm.read_network("yed")) == {
        "a": {("Ann", "Bo"): None},
        "b": {("Cy", "Ann"): None},
    }
    assert nxm.read_network("bytes.parquet").nodes == ("a", "b", "c")
    assert nxm.read_network("amp.gml").nodes == ("R&reg", "a?x=1&section=2")
    trust = nxm.read_network("gexf_default_weight.gexf", weight="trust")
    assert edges(trust) == {"x": {("a", "b"): 0.2, ("b", "c"): None}}
    assert edges(nxm.read_network("triples_header.tsv", format="triples")) == {
        "r": {("a", "b"): None}
    }
    assert [G.is_directed() for G in nxm.read_network("gephi_mixed.gml").layers.values()] == [
        False,
        True,
    ]
    assert nxm.read_network("typed.gexf", layer=False).is_directed()
    assert nxm.read_network("ego_dot_id.csv", source="ego.id", target="alter.id").is_directed()
    assert nxm.read_network("layers.zip").source[0]["file"].startswith("layers.zip")


def test_matlab_counts_cells_by_column(tmp_path):
    cells = np.empty((2, 2), object)
    for n, at in enumerate([(0, 0), (1, 0), (0, 1), (1, 1)], 1):
        cells[at] = np.array([[0, n], [0, 0]])
    savemat(tmp_path / "a.mat", {"A": cells})
    assert [own[0, 1] for own in edges(nxm.read_network(tmp_path / "a.mat")).values()] == [
        1,
        2,
        3,
        4,
    ]


ASKED = [
    ("time_first", {"source": 1, "target": 2}, (4, 2, 6)),
    ("time_last", {"source": 0, "target": 1}, (4, 2, 4)),
    ("years", {"source": 0, "target": 1, "weight": False}, (3, 2, 3)),
    ("clock_first", {"source": 1, "target": 2, "weight": False}, (3, 2, 4)),
    ("clock_last", {"source": 0, "target": 1, "weight": False}, (3, 2, 3)),
    ("contacts.dat", {"source": 1, "target": 2, "time": 0, "weight": False}, (3, 3, 3)),
    ("contacts.edges", {"source": 0, "target": 1, "time": 3, "every": "month", "weight": 2}, (3, 1, 2)),
    ("survey.zip", {"nodes": str(Path("survey.zip/project/data/people.csv"))}, (4, 2, 3)),
    ("votes_type_and_year.csv", {"weight": "Points", "directed": True}, (3, 2, 3)),
    ("gaps.csv", {"weight": "hours", "unknown": ["n/a"]}, (3, 1, 1)),
    ("payments.csv", {"source": "from_address", "target": "to_address", "layer": "token", "weight": "value", "directed": True}, (4, 2, 4)),
    ("ratings.csv", {"time": "Time", "every": "month", "weight": "Rating"}, (3, 1, 3)),
    ("ids.csv", {"layer": "kind"}, (3, 2, 2)),
    ("blank_actor.tsv", {"source": "Actor", "target": "Recipient", "layer": "Category", "unknown": [""]}, (3, 3, 2)),
    ("everything.csv", {"source": "giver", "target": "taker", "layer": "kind", "weight": "sum", "unknown": [""], "directed": True}, (3, 2, 3)),
    ("gml_value", {"weight": "value"}, (2, 2, 1)),
    ("square.dl", {"two_mode": False}, (3, 1, 4)),
    ("latin1.gml", {"encoding": "cp1252"}, (2, 1, 1)),
    ("utf16.csv", {"encoding": "utf-16"}, (2, 1, 1)),
    ("extra_key.json", {"layer": "rel"}, (2, 1, 1)),
    ("returns.zip", {"directed": True}, (3, 2, 4)),
    ("notes.xlsx", {"sheets": ["p", "q"], "source": "one", "target": "other", "weight": "size"}, (3, 2, 4)),
]  # fmt: skip


def pasted_command(arguments, capsys):
    """Return the options of the call that the command's complaint ends in."""
    assert main(arguments) == 2
    complaint = capsys.readouterr().err
    assert "\\n" not in complaint
    return parse_options(shlex.split(complaint.rpartition("nx-multilayer ")[2]))


@pytest.mark.parametrize(("path", "answers", "expected"), ASKED, ids=[row[0] for row in ASKED])
def test_the_second_try_is_the_call_that_the_error_ends_in(path, answers, expected, capsys):
    with pytest.raises(nxm.FileFormatError) as raised:
        nxm.read_network(path)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.remedies[0] == answers
    assert size(eval(str(error).splitlines()[-1])) == expected
    options = pasted_command([path], capsys)
    assert size(nxm.read_network(options.files, **_reader_options(options))) == expected


def test_the_error_shows_the_table_and_offers_no_times_or_ids_as_layers_or_weights():
    with pytest.raises(nxm.FileFormatError) as raised:
        nxm.read_network("ids.csv")
    assert [line.split() for line in str(raised.value).splitlines()[1:4]] == [
        [*"01234"], ["edge_id", "from", "to", "kind", "when"], ["0", "a", "b", "x", "2001"],
    ]  # fmt: skip
    assert raised.value.remedies == [{"layer": "kind"}, {"time": "when"}, {"layer": False}]


@pytest.mark.parametrize("order", ["tij", "itj", "ijt"])
@pytest.mark.parametrize("step", [1, 20, 0.25, -5])
def test_relative_times_are_neither_nodes_nor_weights(tmp_path, order, step):
    rng = np.random.default_rng(0)
    pairs = np.array(nx.gnm_random_graph(30, 60, seed=0).edges)[rng.integers(60, size=200)]
    log = pd.DataFrame({"t": 1 + step * np.arange(200), "i": pairs[:, 0], "j": pairs[:, 1]})
    if order != "ijt" and step == 20:
        log = log.sort_values(["i", "j"])
    log[[*order]].to_csv(tmp_path / "day.txt", sep=" ", header=False, index=False)
    with pytest.raises(nxm.FileFormatError, match="which columns") as raised:
        nxm.read_layer_files(tmp_path)
    ends = {"source": order.index("i"), "target": order.index("j")}
    assert raised.value.remedies[0] == ends | {"weight": False}
    if order == "ijt":
        with pytest.raises(nxm.FileFormatError, match="times or weights"):
            nxm.read_layer_files(tmp_path, **ends)


@pytest.mark.parametrize("by", ["source", "target", "weight"])
@pytest.mark.parametrize(("offset", "heaviest"), [(0, 40), (1000, 5)])
def test_a_sorted_list_of_weighted_edges_is_no_log(tmp_path, by, offset, heaviest):
    rows = nx.to_pandas_edgelist(nx.barabasi_albert_graph(300, 3, seed=0))
    rows["source"] += offset  # which makes two kinds of node
    rows["weight"] = np.random.default_rng(0).integers(1, heaviest + 1, len(rows))
    rows.sort_values(by).to_csv(tmp_path / "a.txt", sep=" ", header=False, index=False)
    assert nxm.read_layer_files(tmp_path).layers["a"].size("weight") == rows.weight.sum()


def test_a_list_that_only_begins_like_a_log_is_judged_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(questions, "_ROWS_TO_JUDGE", 3)
    (tmp_path / "a.txt").write_text("1 4 7\n2 5 8\n3 6 9\n4 5 7\n5 6 8\n")
    assert size(nxm.read_layer_files(tmp_path)) == (6, 1, 5)


def test_weights_that_range_like_the_ids_show_by_equalling_a_node(tmp_path):
    rows = [f"{u} {v} {6 + (u + v) % 5}" for u in range(1, 6) for v in range(6, 11)]
    (tmp_path / "a.txt").write_text("\n".join(rows[1::2] + rows[::2]))
    assert size(nxm.read_layer_files(tmp_path, directed=True)) == (10, 1, 25)


def test_the_command_shows_the_table_in_lines_and_spells_out_control_characters(tmp_path, capsys):
    (tmp_path / "a\nb.csv").write_text("who,whom,kind\nA\x1b[2Jnn,Bo,work\nBo,Cy,work\n")
    assert main([str(tmp_path / "a\nb.csv")]) == 2
    first, *table = capsys.readouterr().err.splitlines()[:4]
    assert "a\\nb.csv, line 1: which columns" in first
    assert list(map(str.split, table)) == [
        [*"012"], ["who", "whom", "kind"], ["A\\x1b[2Jnn", "Bo", "work"],
    ]  # fmt: skip


def test_parquet_is_limited_by_its_cells_however_well_they_pack(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "MOST_UNPACKED", 10_000)
    pd.DataFrame({"from": [1] * 1000, "to": 2, "type": 3}).to_parquet(tmp_path / "runs.parquet")
    TIES.assign(note="x" * 20_000).to_parquet(tmp_path / "text.parquet")
    for name in ("runs.parquet", "text.parquet"):
        with pytest.raises(nxm.FileFormatError, match="unpacks to more"):
            nxm.read_network(tmp_path / name)


def test_the_call_keeps_what_was_given(capsys):
    with pytest.raises(nxm.FileFormatError) as raised:
        nxm.read_study(Path("schools.csv"), network="school", unknown=[np.nan], nodetype=str)
    assert list(eval(str(raised.value).splitlines()[-1])["north"].layers) == ["friend", "bully"]
    options = pasted_command(["schools.csv", "--study", "--network", "0", "--directed"], capsys)
    assert (options.study, options.directed) == (True, True)
    study = nxm.read_study(options.files, network=options.network, **_reader_options(options))
    assert list(study) == ["north", "south"]
    frame = TIES.set_axis(["p", "q", "r"], axis=1)
    with pytest.raises(nxm.InputError) as raised:
        nxm.from_pandas_edgelist(frame)
    assert size(eval(str(raised.value).splitlines()[-1])) == (3, 2, 3)


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("gml_dup", {}, "cannot be joined"),
        ("positions", {}, "cannot be joined"),
        ("signed.npy", {}, "give each sign a layer"),
        ("ties.rds", {}, "file of R.*from_pandas_edgelist"),
        ("binary.csv", {"encoding": "utf-16"}, "Save it as UTF-8[^=]*$"),
        ("damaged.parquet", {}, "no Parquet file"),
        ("damaged.zip", {}, "no zip archive"),
        ("lists.json", {}, "list of records"),
        ("boast.npz", {}, "claims"),
        ("nested.json", {}, "'to' holds lists or records"),
        ("nested.parquet", {}, "'to' holds lists or records"),
        ("one_end.dta", {}, "'alter' has value labels and 'ego' has none"),
    ],
)
def test_a_file_is_refused_with_the_cause_and_no_call(path, options, cause):
    with pytest.raises(nxm.FileFormatError, match=cause) as raised:
        nxm.read_network(path, **options)
    assert "nxm.read_network(" not in str(raised.value)


def test_an_archive_past_the_limit_and_a_missing_library_are_named(monkeypatch):
    monkeypatch.setattr(files, "MOST_UNPACKED", 10)
    for path in ("layers.zip", "sparse.npz"):
        with pytest.raises(nxm.FileFormatError, match="unpacks to more"):
            nxm.read_network(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match=r'pyarrow.*pip install "\.\[parquet\]"'):
        nxm.read_network("ties.parquet")


def test_positions_count_every_column_of_a_study():
    study = nxm.read_study("study_position.tsv", network=3, source=0, target=1, layer=2)
    assert {name: M.number_of_edges() for name, M in study.items()} == {"X": 3, "Y": 3}
    study = nxm.read_study("schools.csv", network="school", source=1, target=2, layer=3)
    assert size(study["north"]) == (3, 2, 2)
    with pytest.raises(nxm.FileFormatError, match="is this a header"):
        nxm.read_study("schools.csv", network=0, source=1, target=2, layer=3)


def test_a_heading_that_clashes_with_a_position_is_refused():
    frame = TIES.set_axis([1, 2, 0], axis=1)
    with pytest.raises(nxm.InputError, match="1 is a position, but also the heading"):
        nxm.from_pandas_edgelist(frame, source=1, target=2, layer=0)
    assert size(nxm.from_pandas_edgelist(frame, source="1", target="2", layer="0")) == (3, 2, 3)
    numbered = TIES.set_axis(range(3), axis=1)
    assert size(nxm.from_pandas_edgelist(numbered, source=0, target=1, layer=2)) == (3, 2, 3)


def test_macos_leftovers_are_skipped_and_accents_have_one_spelling(tmp_path):
    apart = unicodedata.normalize("NFD", "é")
    save(tmp_path, {
        f"one/caf{apart}.csv": f"Zo{apart},Bo\n", "one/work.csv": "Zoé,Cy\n", "one/Icon\r": "",
        "__MACOSX/._one": b"\0", ".people.csv": f"name,age\nZo{apart},3\n",
    })  # fmt: skip
    for M in (
        nxm.read_network(tmp_path / "one" / "*"),
        nxm.read_study(tmp_path)["one"],
        nxm.read_network(tmp_path / "one", nodes=tmp_path / ".people.csv"),
    ):
        assert (list(M.layers), M.nodes) == (["café", "work"], ("Zoé", "Bo", "Cy"))
    assert M.node_attributes()["Zoé"] == {"age": 3}


def test_node_tables(tmp_path):
    people = [
        {"name": name, "asked": int(name == "c")} for name in ["a", "b", "c", "Maria de la Cruz"]
    ]
    (tmp_path / "people.json").write_text(json.dumps(people))
    assert (
        "Maria de la Cruz" in nxm.read_network("ties.parquet", nodes=tmp_path / "people.json").nodes
    )
    with pytest.raises(
        nxm.FileFormatError, match=r"2 nodes whose ties were reported: 'a', 'b'. Mark"
    ) as raised:
        nxm.read_network(
            "ties.parquet", nodes=tmp_path / "people.json", reporter="from", respondents="asked"
        )
    assert "reporter=" not in str(raised.value)
    for footer in ("Total,3", "Source: the census,"):
        with pytest.raises(nxm.FileFormatError, match="a total or a note"):
            nxm.read_network("ties.parquet", nodes=io.StringIO(f"name,age\na,1\nb,2\n{footer}\n"))


def test_the_warning_about_spelling_points_to_the_caller():
    with pytest.warns(nxm.SpellingWarning) as caught:
        nxm.read_edgelist(io.StringIO("from,to,type\nAnn,Bo,x\nann,Cy,x\n"))
    assert caught[0].filename == __file__
