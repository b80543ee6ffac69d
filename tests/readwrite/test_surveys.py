"""Tables as survey software and researchers lay them out."""

import numpy as np
import pytest
from scipy.io import savemat

import nx_multilayer_recon as nxm

TIES = [(101, 102), (101, 103), (102, 101), (103, 104), (104, 105)]
ROWS = "".join(f"{u},{v}\n" for u, v in TIES)


@pytest.fixture
def read(tmp_path):
    def from_texts(*texts, **options):
        for number, text in enumerate(texts):
            (tmp_path / f"q{number}.csv").write_text(text, encoding="utf-8")
        return nxm.read_network(sorted(tmp_path.glob("*.csv")), **options)

    return from_texts


@pytest.mark.parametrize(
    "text",
    [
        "Respondent,Name 1,Name 2\n101,102,103\n102,,101\n103,104,\n104,105,\n105,,\n",
        "ego,alter1,alter2\n101,102,103\n102,101,\n103,104,\n104,105,\n",
        "Whom do you visit?\nRespondent,Named person\n" + ROWS,
        "Question,visits\nRespondent,Named person\n" + ROWS,
        "Question,visits\nWho,Whom\n" + ROWS,
    ],
)
def test_a_file_per_question(read, text):
    M = read(text, text.replace("visits", "loans"), directed=True)
    assert len(M.nodes) == 5
    for G in M.layers.values():
        assert sorted(G.edges(data=True)) == [(u, v, {}) for u, v in TIES]


def test_rows_of_words_that_may_be_edges_are_asked_about(read):
    texts = ("Question,visits\nWho,Whom\n" + ROWS, ROWS)
    with pytest.raises(nxm.FileFormatError, match="source='Who', target='Whom'"):
        read(*texts, directed=True)


def test_a_long_table_in_a_surveys_words_is_directed(read):
    M = read("Respondent,Question,Nominee\nAnn,work,Bo\nAnn,lunch,Cy\n")
    assert (list(M.layers), M.is_directed(), [*M.layers["work"].edges]) == (
        ["work", "lunch"],
        True,
        [("Ann", "Bo")],
    )


def test_a_respondent_beside_the_ends_is_an_attribute(read):
    M = read("respondent,i,j,type\n1,2,1,work\n")
    assert [*M.layers["work"].edges(data=True)] == [(2, 1, {"respondent": 1})]


@pytest.mark.parametrize("ends", [{"source": 0, "target": 1}, {"source": "Who", "target": "Whom"}])
def test_columns_of_ticks(read, ends):
    text = "Who,Whom,work,lunch\nAnn,Bo,✓,\nBo,Cy,Y,✔\nAnn,Cy,n,x\n"
    M = read(text, layers=["work", "lunch"], **ends)
    assert [G.size() for G in M.layers.values()] == [2, 2]
    with pytest.raises(nxm.FileFormatError, match="Pass source='Who', target='Whom'"):
        read(text, layers=["work", "lunch"])


def test_a_roster_in_the_same_workbook(tmp_path):
    book, path = pytest.importorskip("openpyxl").Workbook(), tmp_path / "survey.xlsx"
    roster = book.create_sheet("Roster")
    for row in [("from", "to", "type"), ("Ann", "Bo", "work")]:
        book.active.append(row)
    for row in [("id", "age"), ("Ann", 30), ("Bo", 40), ("Cy", 50)]:
        roster.append(row)
    book.save(path)
    for options in ({}, {"sheets": "Sheet", "nodes": path}):
        assert nxm.read_network(path, **options).node_attributes()["Cy"] == {"age": 50}


MATRIX = [[0, 1, 0], [1, 0, float("nan")], [0, 1, 0]]


@pytest.fixture(params=["csv", "npy", "mat"])
def with_people(request, tmp_path):
    path = tmp_path / f"ties.{request.param}"
    if request.param == "csv":
        np.savetxt(path, MATRIX, "%g", ",")
    elif request.param == "npy":
        np.save(path, MATRIX)
    else:
        savemat(path, {"ties": MATRIX})

    def read(ids):
        rows = "".join(f"{k},{name}\n" for k, name in zip(ids, ["Ann", "Bo", "Cy"], strict=False))
        (tmp_path / "people.csv").write_text("id,name\n" + rows)
        options = {"format": "matrices"} if request.param == "csv" else {}
        return nxm.read_network(path, nodes=tmp_path / "people.csv", **options)

    return read


@pytest.mark.parametrize("ids", [(0, 1, 2), (1, 2, 3)])
def test_a_matrix_is_numbered_like_its_node_table(with_people, ids):
    M = with_people(ids)
    assert M.nodes == ids
    assert [own["name"] for own in M.node_attributes().values()] == ["Ann", "Bo", "Cy"]
    assert nxm.to_numpy_array(M).tolist() == [[[0, 1, 0], [1, 0, None], [0, 1, 0]]]


def test_ids_that_could_be_off_by_one_are_refused(with_people, tmp_path):
    with pytest.raises(nxm.FileFormatError, match="off by one"):
        with_people([1, 2])
    with_people([0, 1, 2])
    (tmp_path / "ties.net").write_text("*Vertices 3\n*Edges\n1 2\n2 3\n")
    with pytest.raises(nxm.FileFormatError, match="ids start at 0"):
        nxm.read_network(tmp_path / "ties.net", nodes=tmp_path / "people.csv")
