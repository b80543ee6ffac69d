"""The everyday measures by uunet and pymnet, which serve only tests and benchmarks."""

import networkx as nx
import numpy as np

MODES = {"both": "all", "out": "out", "in": "in"}


def as_uunet(M):
    from uunet import multinet

    network = multinet.empty()
    for name, G in M.layers.items():
        multinet.add_layers(network, [str(name)], [G.is_directed()])
        multinet.add_vertices(network, {"actor": list(map(str, G)), "layer": [str(name)] * len(G)})
        ends = [[str(end) for end in column] for column in zip(*G.edges, strict=True)]
        own = [str(name)] * G.size()
        multinet.add_edges(
            network,
            {"from_actor": ends[0], "from_layer": own, "to_actor": ends[1], "to_layer": own},
        )
    return network


def by_layer(measure: str, network, M, direction: str = "both") -> np.ndarray:
    """Return uunet's "degree", "relevance" or "xrelevance" as nodes x layers."""
    from uunet import multinet

    actors, function = list(map(str, M.nodes)), getattr(multinet, measure)
    columns = [function(network, actors, [str(name)], MODES[direction]) for name in M.layers]
    return np.nan_to_num(np.array(columns, float).T)


def as_pymnet(M, coupling: float = 1.0):
    import pymnet

    network = pymnet.MultiplexNetwork([("categorical", coupling)], directed=M.is_directed())
    position = {node: i for i, node in enumerate(M.nodes)}
    for i in position.values():
        network.add_node(i)
    for layer, G in enumerate(M.layers.values()):
        for u, v in G.edges:
            network[position[u], position[v], layer] = 1
    return network


def supra_graph(network) -> nx.Graph:
    """List pymnet's edges and couplings. Its own supra-adjacency matrix is dense."""
    G = nx.DiGraph() if network.directed else nx.Graph()
    G.add_weighted_edges_from(((u, a), (v, b), w) for u, v, a, b, w in network.edges)
    return G


def simple(M):
    """Return the network without loops and isolated nodes, on which the packages' rules differ."""
    layers = {name: type(G)(e for e in G.edges if e[0] != e[1]) for name, G in M.layers.items()}
    return type(M)(layers)
