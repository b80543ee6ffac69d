import pytest

import nx_multilayer_recon as nxm


def test_a_slice_of_a_table_is_a_table():
    table = nxm.Table(("a", "b"), [(1, 2), (3, 4), (5, 6)])
    assert list(table[:2]) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]
    assert table[-1] == {"a": 5, "b": 6}
    with pytest.raises(nxm.InputError, match=r"\.column\(name\)"):
        table["a"]


def test_rows_and_columns_by_name(toy):
    table = nxm.layer_degrees(toy)
    assert table.column("star") == {0: 3, 1: 1, 2: 1, 3: 1}
    assert table.row(3) == {"node": 3, "path": 1, "cycle": 2, "star": 1}
    with pytest.raises(nxm.InputError, match="did you mean 'star'"):
        table.column("stars")
