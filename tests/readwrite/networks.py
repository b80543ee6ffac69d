"""Small networks for the tests of reading and writing, and how to compare them."""

import io

import networkx as nx
from hypothesis import strategies as st

import nx_multilayer_recon as nxm


def contents(M):
    """Return all that a file must keep, in a form that does not depend on order."""

    def edges(G):
        key = tuple if G.is_directed() else frozenset
        return {key((u, v)): weight for u, v, weight in G.edges(data="weight", default=1)}

    layers = [(name, G.is_directed(), set(G), edges(G)) for name, G in M.layers.items()]
    return set(M.nodes), layers


def size(M):
    return M.number_of_nodes(), M.number_of_layers(), M.number_of_edges()


def read_text(text, reader=nxm.read_edgelist, **options):
    return reader(io.BytesIO(text.encode()), **options)


@st.composite
def networks(draw, texts):
    def labels():
        kind = draw(st.sampled_from([texts, st.integers(-5, 10**12)]))
        return draw(st.lists(kind, min_size=1, max_size=5, unique=True))

    nodes, layers = st.sampled_from(labels()), {}
    weights = st.none() | st.integers(1, 5000) | st.floats(1e-30, 1e30)
    for name in labels():
        G = layers[name] = draw(st.sampled_from([nx.Graph, nx.DiGraph]))()
        G.add_nodes_from(draw(st.lists(nodes, max_size=2)))
        for u, v, weight in draw(st.lists(st.tuples(nodes, nodes, weights), max_size=6)):
            G.add_edge(u, v, **({} if weight is None else {"weight": weight}))
    return nxm.MultilayerGraph(layers)
