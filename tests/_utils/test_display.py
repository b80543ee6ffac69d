import json
import pickle

import networkx as nx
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


def test_a_list_of_links_is_a_list_that_a_notebook_shows_as_a_table():
    nodes = ["<b>", "x", "y", "a & b"]
    M = {"seen": nx.path_graph(nodes), "other": nx.cycle_graph(nodes)}
    links = nxm.top_links(M, 2, layer="seen", predictor=nxm.layer_overlap_index)
    plain = [*links]
    assert isinstance(links, list)
    assert (links, repr(links), json.dumps(links)) == (plain, repr(plain), json.dumps(plain))
    for shown in (links, links[:1], pickle.loads(pickle.dumps(links))):
        page = shown._repr_html_()
        assert "<th>score</th></tr><tr><td>&lt;b&gt;</td><td>a &amp; b</td><td>0.75</td>" in page
        assert page.count("<tr>") == 1 + len(shown)
    links.append("a note")
    assert links._repr_html_() is None


def test_every_ranked_list_shows_its_columns():
    M = {"a": nx.karate_club_graph(), "b": nx.path_graph(34)}
    models, similarity = nxm.fit_link_models(M, seed=0), nxm.layer_similarity(M, method="jaccard")
    for rows, last_column in [
        (models.top(1), "probability"),
        (models["a"].top(1), "probability"),
        (models["a"].suspect_links(1), "probability"),
        (nxm.fit_weight_model([M["a"]], 0, seed=0).surprises(1), "predicted"),
        (similarity.closest_pairs(1), "similarity"),
        (similarity.most_similar("a", 1), "similarity"),
    ]:
        assert f"<th>{last_column}</th></tr><tr><td>{rows[0][0]}</td>" in rows._repr_html_()
