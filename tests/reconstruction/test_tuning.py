"""How the strength of the default prior is chosen."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._engine import FitOptions
from nx_multilayer_recon.reconstruction import adaptive


@pytest.mark.parametrize(("hole", "weakest"), [([], 0), ([11], 0.1)])
def test_the_strength_is_the_one_that_best_ranks_a_hidden_fifth_of_the_edges(
    hole, weakest, monkeypatch
):
    G = nx.gnm_random_graph(11, 20, seed=0)
    A = np.pad(nx.to_numpy_array(G), (0, 1))
    tensor = to_tensor([A, A], missing=nxm.unobserved(touching=hole, layers=0))
    tried = {}

    def posterior(seen, layer, omega, strength):
        """Only a strength of 6 ranks the edges first."""

        def rates(u, v):
            assert not seen.matrix(0).toarray()[u, v].any()
            return A[u, v] * (strength == 6)

        tried[strength] = seen.layer_sizes().tolist()
        return SimpleNamespace(average=lambda *_: SimpleNamespace(rates=rates))

    monkeypatch.setattr(adaptive, "adaptive_posterior", posterior)
    assert adaptive.tuned_strength(tensor, 0, np.array([0, 1]), 2, FitOptions(1, 9, 0), 0) == 6
    assert min(tried) == weakest  # without a prior, nothing would tell of an unobserved node
    assert list(tried.values()) == [[16, 20]] * len(tried)
