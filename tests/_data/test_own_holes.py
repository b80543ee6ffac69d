"""A network knows its own unobserved pairs."""

import io
import pickle

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm


def hidden(M):
    return np.ma.getmaskarray(nxm.to_numpy_array(M))


@pytest.fixture
def survey():
    layers = {
        name: nx.gnp_random_graph(12, 0.3, seed, directed=True) for seed, name in enumerate("ab")
    }
    holes = nxm.unobserved(targets=[0]) | nxm.unobserved([(3, 4)], layers="b")
    return nxm.MultilayerGraph(layers, unobserved=holes)


def test_targets_hide_the_pairs_that_end_there(survey):
    expected = np.zeros((2, 12, 12), bool)
    expected[:, 1:, 0] = expected[1, 3, 4] = True
    assert (hidden(survey) == expected).all()


def test_the_holes_are_added_to_missing(survey):
    more = nxm.unobserved(touching=[5])
    own = nxm.fit_nntuck(survey, 2, missing=more, seed=0)
    told = nxm.fit_nntuck(dict(survey.layers), 2, missing=more | survey.unobserved, seed=0)
    assert own.log_likelihood == told.log_likelihood


def test_the_holes_follow_the_network(survey):
    whole = hidden(survey)
    assert (hidden(survey.select(["b"])) == whole[1:]).all()
    assert (hidden(survey.subgraph(range(1, 12))) == whole[:, 1:, 1:]).all()
    assert (hidden(pickle.loads(pickle.dumps(survey.copy()))) == whole).all()
    turned = nxm.to_numpy_array(survey.reverse("b"))
    original = nxm.to_numpy_array(survey)
    assert turned[0].tolist() == original[0].tolist()
    assert turned[1].tolist() == original[1].T.tolist()
    survey.remove_layer("b")
    assert (hidden(survey) == whole[:1]).all()


def test_a_masked_array_keeps_its_mask_and_its_counts():
    A = np.ma.masked_invalid([[[0, 2, np.nan], [1, 0, 3], [0, 0, 0]]])
    for M in (nxm.MultilayerGraph(A), nxm.from_arrays(A)):
        assert nxm.to_numpy_array(M).tolist() == A.tolist()
        assert str(nxm.layer_degrees(M)) == str(nxm.layer_degrees(A))


@pytest.mark.parametrize(
    "write",
    [
        lambda M: nxm.write_mpx(M, io.StringIO()),
        nxm.to_scipy_sparse_arrays,
    ],
)
def test_what_cannot_keep_the_holes_refuses(survey, write):
    with pytest.raises(nxm.InputError, match=r"set M\.unobserved = None"):
        write(survey)
    survey.unobserved = None
    write(survey)


def test_an_unknown_node_is_refused_at_once():
    with pytest.raises(nx.NodeNotFound):
        nxm.MultilayerGraph([nx.path_graph(3)], unobserved=nxm.unobserved(sources=[7]))


def test_a_mask_of_non_respondents_that_hides_their_ties_is_remarked(recwarn):
    layers = [nx.DiGraph([(0, 1), (1, 2), (1, 0)])]
    nxm.layer_degrees(layers, missing=nxm.unobserved(sources=[2]))
    assert not recwarn
    with pytest.warns(nxm.HiddenTiesWarning, match="have 2 ties"):
        nxm.layer_degrees(layers, missing=nxm.unobserved(sources=[1]))
