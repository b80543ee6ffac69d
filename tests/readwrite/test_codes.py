"""Codes for no answer, and what one table says of the networks of a study."""

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main

WEIGHTED = "from,to,type,weight\n"
SCHOOLS = "school,ego,alter,type\nnorth,a,b,friend\nnorth,b,c,bully\nsouth,a,c,friend"


def holes(M):
    hidden = np.argwhere(np.ma.getmaskarray(nxm.to_numpy_array(M)))
    return {(M.nodes[u], M.nodes[v]) for _, u, v in hidden if u != v}


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("1,9,w,2\n9,2,w,3\n1,2,w,9\n2,3,w,1", {(1, 9), (9, 2), (2, 3)}),
        ("1,9,w,2\n1,2,w,9", {(1, 9)}),
        ("1,9,w,2\n1,12,w,1\n1,2,w,-9", {(1, 9), (1, 12)}),
        ("1,9,w,9\n1,3,w,1\n1,2,w,9", {(1, 3)}),
    ],
)
def test_a_code_for_weights_deletes_no_one(saved, text, edges):
    M = nxm.read_network(saved(WEIGHTED + text), unknown=[9, -9], directed=True)
    assert set(M.layers["w"].edges) == edges
    assert set(M.nodes) == {2}.union(*edges)
    assert holes(M) == {(1, 2)}


def test_the_command_keeps_a_person_whose_id_is_a_code(saved, capsys):
    path = saved(WEIGHTED + "1,9,w,2\n9,2,w,3\n1,2,w,9\n2,3,x,1")
    assert main([str(path), "--unknown", "9", "--only", "similar"]) == 0
    assert "4 nodes, 2 layers, 3 edges" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        (["from,to\n1,9\n9,2"], 9),
        (["from,to,weight\nNA,US,5\nUS,DE,NA"], "NA"),
        (
            [
                "from,to,weight\n9,1,5",
                "from,to\n2,3",
                ",1,2,7\n1,0,1,0\n2,1,0,0\n7,0,0,0",
                "from,to\n2,7",
            ],
            7,
        ),
    ],
)
def test_a_code_that_may_be_a_node_is_refused(saved, texts, code):
    paths = [saved(text, name=f"{number}.csv") for number, text in enumerate(texts)]
    with pytest.raises(nxm.FileFormatError, match="seems to be a node"):
        nxm.read_layer_files(paths, unknown=[code])


@pytest.mark.parametrize("word", ["nobody", "None", "no one", "no-one", "refused"])
def test_nobody_is_an_answer(saved, word):
    path = saved(f"respondent,nominee,question\nAnn,Bo,w\nBo,Ann,w\nAnn,Cy,w\nCy,{word},w")
    with pytest.raises(nxm.FileFormatError) as error:
        nxm.read_network(path)
    M = nxm.read_network(path, **error.value.remedies[0])
    assert nx.reciprocity(M.layers["w"]) == pytest.approx(2 / 3)
    assert holes(M) == ({("Cy", "Ann"), ("Cy", "Bo")} if word == "refused" else set())


def test_nan_is_a_code_for_empty_cells(saved):
    pd = pytest.importorskip("pandas")
    path = saved("ego,alter,type,weight\na,b,w,\nb,c,w,2\nc,,w,")
    expected = {("a", "b"), ("c", "a"), ("c", "b")}
    for code in (np.nan, None, pd.NA):
        for frame in (pd.read_csv(path), pd.read_csv(path).convert_dtypes()):
            assert holes(nxm.from_pandas_edgelist(frame, unknown=[code])) == expected
    assert holes(nxm.read_network(path, unknown=[np.nan])) == expected
    unweighted = nxm.from_pandas_edgelist(pd.read_csv(path).iloc[:2, :3], unknown=[np.nan])
    assert (unweighted.number_of_edges(), holes(unweighted)) == (2, set())
    of_r = saved('"ego","alter","type","weight"\n"a","b","w",NA\n"b","c","w",2\n"c",NA,"w",NA')
    assert holes(nxm.read_network(of_r, unknown=["NA"])) == expected


def test_a_layer_without_a_row_in_one_school_is_empty(saved, capsys):
    south = nxm.read_study(saved(SCHOOLS), network="school")["south"]
    assert (south.number_of_edges("bully"), holes(south)) == (0, set())
    assert main([str(saved(SCHOOLS)), "--study", "--network", "school", "--only", "similar"]) == 0
    assert "Unobserved" not in capsys.readouterr().out
    assert nxm.read_study(saved(SCHOOLS), network="school", layer=False).layers == ("table",)


def test_a_school_of_the_node_table_alone_stays(saved):
    pupils = [(school, id, int(id != "c")) for school in ("north", "south", "west") for id in "abc"]
    nodes = saved("school,id,asked", pupils, "pupils.csv")
    study = nxm.read_study(saved(SCHOOLS), network="school", nodes=nodes, respondents="asked")
    assert [(name, M.number_of_edges()) for name, M in study.items()] == [
        ("north", 2), ("south", 1), ("west", 0),
    ]  # fmt: skip
    assert not study._is_ordered
    for M in study.values():
        assert set(M.nodes) == set("abc")
        assert holes(M.select(["bully"])) == {("c", "a"), ("c", "b")}
