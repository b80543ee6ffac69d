import pytest

import nx_multilayer_recon as nxm


def test_a_slice_of_a_table_is_a_table():
    table = nxm.Table(("a", "b"), [(1, 2), (3, 4), (5, 6)])
    assert list(table[:2]) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]
    assert table[-1] == {"a": 5, "b": 6}
    with pytest.raises(nxm.InputError, match=r"to_pandas\(\)\['a'\]"):
        table["a"]
