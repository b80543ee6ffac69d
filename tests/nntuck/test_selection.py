import networkx as nx
import pytest

import nx_multilayer_recon as nxm


def test_selection_finds_the_planted_model(planted):
    selection = nxm.select_nntuck(planted, [1, 3], [1, 2], n_init=4, seed=0)
    assert len(selection.table) == 8
    assert selection.best.n_communities == 3
    assert selection.best.n_layer_groups == 2 or selection.best.model == "independent"


def test_copies_help_entries_but_not_tubes():
    M = [nx.gnp_random_graph(20, 0.2, seed=0)] * 6
    entry, tube = (nxm.cross_validate_nntuck(M, 10, scheme=s, seed=0) for s in ("entry", "tube"))
    assert entry.auc > 0.85
    assert tube.auc < 0.6
    assert entry.log_likelihood > tube.log_likelihood


def test_defaults_work_on_a_toy(toy):
    assert 0 <= nxm.select_nntuck(toy, seed=0).best.auc <= 1


def test_a_network_without_edges_is_refused():
    with pytest.raises(nxm.InputError, match="some of each"):
        nxm.cross_validate_nntuck([nx.empty_graph(4)], 2)


@pytest.mark.parametrize(
    ("model", "C", "authors"),
    [
        ("redundant", None, 0.775), ("dependent", 1, 0.833),
        ("dependent", 3, 0.839), ("independent", None, 0.825),
    ],
)  # fmt: skip
def test_krackhardt_reaches_the_authors_auc(krackhardt, model, C, authors):
    found = nxm.cross_validate_nntuck(krackhardt, 3, model=model, n_layer_groups=C, seed=0)
    assert found.auc >= authors - 0.005


@pytest.mark.parametrize(("scheme", "authors"), [("entry", 0.874), ("tube", 0.871)])
def test_malaria_reaches_the_authors_auc(malaria, scheme, authors):
    found = nxm.cross_validate_nntuck(malaria, 5, scheme=scheme, seed=0, n_jobs=2)
    assert found.auc >= authors - 0.005
