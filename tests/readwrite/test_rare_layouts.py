"""Parts of the formats that few files use, each in a small file whose meaning is plain."""

import json
import re

import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.readwrite import columns, labels, node_tables, sides

from .test_cases import save_workbook


@pytest.fixture
def read(tmp_path):
    def read(name, text, **options):
        (tmp_path / name).write_text(text)
        return nxm.read_network(tmp_path / name, **options)

    return read


def edges(M, layer):
    return sorted(M.layers[layer].edges(data="weight", default=1))


def holes(M):
    tensor = to_tensor(M)
    return [
        (*pair, layer)
        for layer, mask in zip(tensor.layers, tensor.masks, strict=True)
        for ends in mask.listed()
        for pair in tensor.nodes.labelled(*ends)
    ]


def account(M):
    (row,) = M.source
    return row["rows"], row["used"], row["merged"], row["skipped"]


PAJEK = """\
*Vertices 4
1 "a" 0.1 0.2
2 "b"
3 "c"
4 "d"
*Arcs :1 "asks"
1 2 3
2 3 0
3 4 NA
2: 4 1 c Red
*Edges :1
1 3 2
4 4
*Partition kinds
*Vertices 4
1
1
2
2
"""


def test_pajek_s_links_may_name_their_relation_lack_an_answer_or_run_both_ways(read):
    M = read("x.net", PAJEK)
    assert edges(M, "asks") == [("a", "b", 3), ("a", "c", 2), ("c", "a", 2), ("d", "d", 1)]
    assert edges(M, "2") == [("d", "a", 1)]
    assert holes(M) == [("c", "d", "asks")]
    assert account(M) == (6, 4, 0, 2)
    for note in "of weight 0", "without an answer", "such as coordinates", "*Partition kinds":
        assert note in M.source[0]["notes"]


def test_pajek_s_two_mode_matrix_has_a_row_for_one_side_and_a_column_for_the_other(read):
    M = read("x.net", "*Vertices 5 2\n*Matrix\n1 0 2\n0 4 0\n")
    assert not M.is_directed()
    assert edges(M, 1) == [(1, 3, 1), (1, 5, 2), (2, 4, 4)]
    assert [M.node_attributes()[v]["bipartite"] for v in range(1, 6)] == [0, 0, 1, 1, 1]


def test_a_dl_list_of_two_modes_may_embed_its_labels_and_hold_several_matrices(read):
    header = "dl nr=3 nc=2 nm=2 format=edgelist2\nlabels embedded\ndata:\n"
    M = read("x.dl", header + "ann gym 2\nbob pub NA\n!\nbob gym\nann pub 0\n")
    assert (edges(M, 1), edges(M, 2)) == ([("ann", "gym", 2)], [("bob", "gym", 1)])
    assert sorted(holes(M)) == [("bob", "pub", 1), ("pub", "bob", 1)]
    assert account(M) == (4, 2, 0, 2)
    assert "left out 1 of the 3 nodes" in M.source[0]["notes"]


def test_sif_counts_an_edge_that_is_listed_again_once(read):
    M = read("x.sif", "a binds b c\na binds b\nlone\n")
    assert edges(M, "binds") == [("a", "b", 1), ("a", "c", 1)]
    assert account(M) == (3, 2, 1, 0)


GEXF = """\
<gexf><graph defaultedgetype="directed">
<attributes class="node">
<attribute id="0" title="age" type="integer"><default>30</default></attribute>
</attributes>
<nodes>
<node id="1" label="a"><attvalues><attvalue for="0" value="41"/></attvalues><color/></node>
<node id="2" label="b"/>
<node id="3" label="c"/>
</nodes>
<edges>
<edge source="1" target="2" kind="x" weight="2.5"/>
<edge source="2" target="3" kind="x" type="undirected"/>
<edge source="3" target="3" kind="x" type="mutual"/>
</edges>
</graph></gexf>
"""


def test_gexf_has_defaults_and_an_undirected_edge_among_arcs_runs_both_ways(read):
    M = read("x.gexf", GEXF)
    assert edges(M, "x") == [("a", "b", 2.5), ("b", "c", 1), ("c", "b", 1), ("c", "c", 1)]
    assert M.node_attributes() == {"a": {"age": 41}, "b": {"age": 30}, "c": {"age": 30}}
    assert "left out the elements <color>" in M.source[0]["notes"]


def test_node_link_json_may_number_its_nodes_by_position(read):
    links = [{"source": 0, "target": 1, "layer": "x", "key": 0}]
    M = read("x.json", json.dumps({"nodes": [{"age": 3}, {"age": 4}], "links": links}))
    assert list(M.layers["x"].edges(data=True)) == [(0, 1, {})]
    assert M.node_attributes() == {0: {"age": 3}, 1: {"age": 4}}


def test_four_columns_that_keep_to_their_layers_are_an_extended_edge_list(read):
    rows = "1 7 2 7\n2 7 3 7\n3 8 1 8\n4 8 1 8\n2 8 4 8\n"
    M = read("x.edges", rows)
    assert {name: G.size() for name, G in M.layers.items()} == {7: 2, 8: 3}


def test_a_study_s_node_tables_are_matched_by_the_part_of_their_names_that_varies(tmp_path):
    for number in 1, 11:
        (tmp_path / f"ties of village {number} final.csv").write_text("from,to,type\na,b,kin")
        (tmp_path / f"people_{number}_v.csv").write_text(f"id,age\na,{number}\nb,5")
    study = nxm.read_study(tmp_path / "ties*.csv", nodes=tmp_path / "people*.csv")
    assert [M.node_attributes()["a"]["age"] for M in study.values()] == [1, 11]
    (tmp_path / "ties of village 2 final.csv").write_text("from,to,type\na,b,kin")
    with pytest.raises(nxm.InputError, match=r"no table for .*village 2"):
        nxm.read_study(tmp_path / "ties*.csv", nodes=tmp_path / "people*.csv")


def test_an_event_without_its_relation_and_a_time_that_is_no_number_are_named_by_line(read):
    with pytest.raises(nxm.FileFormatError, match="line 3: the time 'soon' is no plain number"):
        read("x.csv", "from,to,t\na,b,1\nb,c,soon\n", time="t")
    with pytest.raises(nxm.FileFormatError, match="line 3: the row has no layer"):
        nxm.read_study(
            read("y.csv", "from,to,t,kind\na,b,1,x\nb,c,2,\n", time="t", layer=False).source[0][
                "file"
            ],
            time="t",
            layer="kind",
        )


def test_negative_ids_are_no_codes():
    assert labels.no_answers(["1", "-99", "none"]) == ["-99", "none"]
    assert labels.no_answers(["-1", "-99", "none"]) == ["none"]


@pytest.mark.parametrize(("n_cycles", "is_two_mode"), [(9, False), (10, True)])
def test_ten_independent_cycles_show_two_kinds_of_node(n_cycles, is_two_mode):
    # Two sources with k common targets have k - 1 cycles. Further sources name a popular one.
    pairs = {(u, f"t{v}") for u in range(2) for v in range(n_cycles + 1)}
    pairs |= {(u, "t0") for u in range(2, 12)}
    assert sides._is_beyond_chance(pairs) == is_two_mode


@pytest.mark.parametrize(("n_sources", "is_two_mode"), [(3, False), (4, True)])
def test_a_respondent_must_have_been_due_to_be_named_seven_times(n_sources, is_two_mode):
    # If all n name the same people, (n - 1) ** 2 such namings are expected.
    pairs = {(u, f"t{v}") for u in range(n_sources) for v in range(12)}
    assert sides._is_beyond_chance(pairs) == is_two_mode


def test_a_two_mode_dl_list_names_its_columns_from_the_second_word_on(read):
    M = read("a.dl", "dl nr=2 nc=2 format=nodelist2\nlabels embedded\ndata:\nann x y\nbob y\n")
    (G,) = M.layers.values()
    assert sorted(map(sorted, G.edges)) == [["ann", "x"], ["ann", "y"], ["bob", "y"]]
    assert list(M.nodes) == ["ann", "bob", "x", "y"]
    assert "no label" not in str(list(M.source))


def test_a_bare_na_below_quoted_text_is_r_s_blank_and_beside_bare_text_a_name(read):
    from_r = read("r.csv", 'NA,"a","b"\n"a",0,1\n"b",NA,0\n', matrix=True)
    assert sorted(from_r.nodes) == ["a", "b"]
    typed = read("t.csv", '"from",to,layer\nNA,b,x\nb,c,x\n')
    assert sorted(typed.nodes) == ["NA", "b", "c"]


def test_a_cell_that_is_merged_across_a_row_fills_it(tmp_path):
    rows = [["from", "to", "layer", "weight"], ["a", "b", "x", 2], ["c", 3, 3, None]]
    save_workbook(tmp_path / "a.xlsx", "C3:D3", ties=rows)
    assert [w for *_, w in edges(nxm.read_network(tmp_path / "a.xlsx"), "3")] == [3]


def test_two_sheets_of_nodes_are_a_question(tmp_path):
    nodes = [["id"], ["a"], ["b"]]
    save_workbook(
        tmp_path / "a.xlsx", ties=[["from", "to"], ["a", "b"]], nodes=nodes, Vertices=nodes
    )
    with pytest.raises(nxm.FileFormatError, match="lists the nodes"):
        nxm.read_network(tmp_path / "a.xlsx")


def test_a_study_by_time_may_say_that_it_has_no_layer_column(tmp_path):
    (tmp_path / "a.csv").write_text("from,to,school,year\na,b,x,2001\nb,c,x,2002\nd,e,y,2001\n")
    options = {"network": "school", "time": "year", "every": 1, "layer": False}
    assert len(nxm.read_study(tmp_path / "a.csv", **options)) == 2


def test_a_first_row_of_strange_words_that_would_be_a_layer_of_its_own_is_a_question(read):
    rows = "".join(f"{u},{v},work\n" for u, v in ["ab", "bc", "ca", "cd", "da", "db"])
    with pytest.raises(nxm.FileFormatError, match="is this a header"):
        read("a.csv", f"foo,bar,baz\n{rows}", source=0, target=1, layer=2)


def test_a_comment_may_start_with_several_marks_or_with_spaces(read):
    M = read("a.txt", "## all ties\na b\n  # of work\nb c\n", source=0, target=1, layer=False)
    assert sorted(M.nodes) == ["a", "b", "c"]


def test_a_comment_between_rows_of_two_widths_starts_no_second_table(read):
    text = "a b\nb c\n# with weights\nc d 2\nd e 3\n"
    M = read("a.txt", text, source=0, target=1, layer=False, weight=2)
    (layer,) = M.layers
    assert [weight for *_, weight in edges(M, layer)] == [1, 1, 2, 3]


def test_a_header_makes_an_edges_file_a_table_unless_it_is_comune_s(read):
    text = "layer source target weight\n1 1 2 1\n2 2 3 1\n"
    assert [row["format"] for row in read("a.edges", text).source] == ["comune"]
    assert [row["format"] for row in read("a.dat", text).source] == ["edgelist"]


def test_an_attribute_that_some_edges_lack_is_not_offered_as_the_layer(read):
    links = [{"source": 0, "target": 1, "sort": "x", "note": "old"}]
    links.append({"source": 1, "target": 2, "sort": "y"})
    with pytest.raises(nxm.FileFormatError, match="is the layer") as caught:
        read("a.json", json.dumps({"nodes": [{"id": k} for k in range(3)], "links": links}))
    assert re.findall(r"layer=.(\w+).,? ", str(caught.value))[:1] == ["sort"]
    assert not re.search("layer=.note", str(caught.value))


def test_columns_of_ticks_with_gaps_are_offered_as_layers(read):
    with pytest.raises(nxm.FileFormatError, match=r"layers=\[.work., .kin.\]"):
        read("a.csv", "from,to,work,kin\na,b,x,\nb,c,,x\nc,d,x,x\n")


@pytest.mark.parametrize(
    ("source", "target", "is_one_way"),
    [("sender id", "receiver id", True), ("sender", "other", False), ("one", "receiver", False)],
)
def test_both_headings_must_tell_the_direction(source, target, is_one_way):
    assert columns.states_direction(source, target) == is_one_way


def test_sheets_without_headers_are_not_told_apart_by_their_first_rows(tmp_path):
    pair, triple = [[1, 2], [2, 3]], [[1, 2, 5], [2, 3, 4]]
    save_workbook(tmp_path / "a.xlsx", a=pair, b=pair, c=triple)
    assert list(nxm.read_network(tmp_path / "a.xlsx").layers) == ["a", "b", "c"]


def test_a_short_row_of_a_node_table_gets_blanks_at_its_end():
    names = ["id", "label", "age"]
    assert node_tables._with_label_joined(["1", "Ann"], names, True) == ["1", "Ann", ""]
    assert node_tables._with_label_joined(["1", "A", "B", "9"], names, True) == ["1", "A B", "9"]
    assert node_tables._with_label_joined(["1", "a", "b"], ["id", "x"], False) == ["1", "a", "b"]
