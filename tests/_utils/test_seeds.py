import random

import igraph
import numpy as np
import pytest
from networkx.utils import PythonRandomInterface

import nx_multilayer_recon as nxm
from nx_multilayer_recon._utils.seeds import root_seed


@pytest.mark.parametrize("make", [int, np.int64, np.random.default_rng, np.random.RandomState])
def test_every_kind_of_seed_repeats(toy, make):
    first, second = (nxm.fit_nntuck(toy, 2, n_init=1, seed=make(5)) for _ in range(2))
    np.testing.assert_array_equal(first.core, second.core)


def test_global_random_state_is_left_alone(planted):
    def states():
        return random.getstate(), str(np.random.get_state())  # noqa: NPY002

    nxm.top_links(planted, layer=0)  # other packages draw numbers while they are imported
    before = states()
    nxm.fit_nntuck(planted, n_init=1)
    nxm.top_links(planted, layer=0)
    assert states() == before


def test_the_generator_that_a_user_gave_igraph_stays(planted):
    def draws(work):
        igraph.set_random_number_generator(random.Random(1))
        work()
        return igraph.Graph.Erdos_Renyi(20, 0.3).get_edgelist()

    def use_the_package():
        nxm.fit_nntuck(planted, n_init=1)
        nxm.draw_layers(planted)
        nxm.layer_similarity(planted, feature="pagerank")

    try:
        assert draws(use_the_package) == draws(lambda: None)
    finally:
        igraph.set_random_number_generator(random)


def test_networkx_wrapper_of_a_numpy_generator_is_a_seed():
    def drawn(seed):
        return root_seed(PythonRandomInterface(np.random.RandomState(seed)))

    assert drawn(1) == drawn(1) != drawn(2)
