import subprocess
import sys

import pytest

from benchmarks.degenerate import outcomes

ONCE_HUNG = """
import networkx as nx, nx_multilayer_recon as nxm
M = [nx.gnm_random_graph(30, n, seed=seed, directed=True) for n, seed in [(26, 80), (3, 81)]]
print(nxm.layer_dependence(M, seed=0).differences)
"""


@pytest.mark.parametrize("seed", range(16))
def test_a_tiny_network_is_answered_or_refused(seed):
    is_refused, _ = outcomes(seed)["layers_to_keep"]
    assert not is_refused


def test_near_ties_between_communities_do_not_hang_a_fit():
    # In a process of its own, since compiled code that loops cannot be interrupted.
    printed = subprocess.check_output([sys.executable, "-c", ONCE_HUNG], text=True, timeout=300)
    assert "density" in printed
