import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm

from .networks import contents, size

HEADER = ["From", "To", "Type", "Weight"]
TABLE = [HEADER, ["Ann", 'B "o"', "work", 1.234], ['B "o"', "007", "home", 2.0]]
EXPECTED = (
    {"Ann", 'B "o"', "007"},
    [
        ("work", False, {"Ann", 'B "o"'}, {frozenset(["Ann", 'B "o"']): 1.234}),
        ("home", False, {'B "o"', "007"}, {frozenset(['B "o"', "007"]): 2}),
    ],
)


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, hidden=(), **options):
        book = openpyxl.Workbook()  # its first sheet stays empty
        for title, rows in content.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title in hidden else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return nxm.read_network(tmp_path / "book.xlsx", **options)

    return save_and_read


@pytest.mark.parametrize(
    "sheets",
    [
        {"ties": TABLE},
        {"ties": [["Survey of ties, 2024"], [], *([None, *row] for row in TABLE), []]},
        {"ties": [[f" {x} " if isinstance(x, str) else str(x) for x in row] for row in TABLE]},
        {row[2]: [["source", "target", "weight"], [*row[:2], row[3]]] for row in TABLE[1:]},
        {row[2]: [[*row[:2], row[3]]] for row in TABLE[1:]},
        {row[2]: [HEADER, row] for row in TABLE[1:]},
    ],
)
def test_a_workbook_as_people_keep_it(read, sheets):
    assert contents(read(sheets | {"old": TABLE}, hidden=["old"])) == EXPECTED


def test_matrices_relations_and_a_sheet_of_nodes(read):
    matrix = [[None, "a", "b"], ["a", 0, 1], ["b", None, 0]]
    M = read({"x": matrix, "y": matrix, "Nodes": [["name", "age"], ["a", 3], ["c", 4]]})
    assert (size(M), M.is_directed(), M.node_attributes()["c"]) == ((3, 2, 2), True, {"age": 4})
    wide = {"s": [["ego", "alter", "x", "y"], [1.0, 2, True, None], [2, 3, 1, 1]]}
    assert size(read(wide, layers=["x", "y"])) == (3, 2, 3)


@pytest.mark.parametrize("other", [[["Notes"], ["asked", "in May"]], TABLE])
def test_the_advice_to_choose_a_sheet_works(read, other):
    with pytest.raises(nxm.FileFormatError, match=r"sheets=\['ties'\]|by the column 'Type'"):
        read({"ties": TABLE, "other": other})
    assert contents(read({"ties": TABLE, "other": other}, sheets=["ties"])) == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (["a", "b", "work", "=1+1"], "cell D4, has no stored result"),
        (["a", "#N/A", "work", 1], "sheet 'ties', line 4.*spreadsheet's error"),
        (["a", datetime.date(2024, 9, 2), "work", 1], "made a date"),
        (["a", "b", None, 1], "line 4: the edge has no layer"),
        (["Total", None, None, 3.2], "line 4.*a total"),
    ],
)
def test_what_a_spreadsheet_spoils_is_refused(read, row, cause):
    with pytest.raises(nxm.FileFormatError, match=cause):
        read({"ties": [*TABLE, row]})


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_harmless(read, tmp_path, where, change):
    read({"ties": TABLE})
    content = bytearray((tmp_path / "book.xlsx").read_bytes())
    content[int(where * len(content))] ^= change
    (tmp_path / "book.xlsx").write_bytes(content)
    try:
        M = nxm.read_network(tmp_path / "book.xlsx")
    except nxm.FileFormatError:
        return
    assert contents(M) == EXPECTED
