import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm

LABELS = {
    "strings": [f"n{i}" for i in range(300)],
    "equal hashes": [-1, -2, 0, 2**61 - 1, "a"],
    "one bucket": [i << 40 for i in range(50)],
    "mixed": [1.5, (1, "b"), frozenset([2]), "c", -7, np.int64(9)],
}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("labels", LABELS.values(), ids=list(LABELS))
def test_any_labels_convert_as_in_networkx(labels, kind):
    rng, G = np.random.default_rng(0), kind()
    for u, v in rng.integers(len(labels), size=(4 * len(labels), 2)):
        G.add_edge(labels[u], labels[v], weight=rng.random())
    for weight in (None, "weight"):
        expected = nx.to_numpy_array(G, weight=weight)
        np.testing.assert_allclose(nxm.to_numpy_array([G], weight=weight)[0], expected)
