"""The everyday measures on arXiv, beside uunet and pymnet. Each starts from its own network."""

import networkx as nx
from uunet import multinet

import nx_multilayer_recon as nxm

from . import peers
from .measuring import seconds
from .networks import network
from .report import duration, header, machine, row


def summary_without_paths(theirs) -> None:
    """uunet's own summary also finds all shortest paths, which would make the race unfair."""
    for G in multinet.to_nx_dict(theirs).values():
        list(nx.connected_components(G)), nx.density(G), nx.transitivity(G)


if __name__ == "__main__":
    M = peers.simple(network("arXiv"))
    in_uunet, in_pymnet = peers.as_uunet(M), peers.as_pymnet(M)
    races = {
        nxm.describe_layers: (
            "uunet's `summary`, less its paths",
            lambda: summary_without_paths(in_uunet),
        ),
        nxm.layer_degrees: ("uunet's `degree`", lambda: peers.by_layer("degree", in_uunet, M)),
        nxm.participation_coefficient: (
            "uunet's `degree` alone",
            lambda: peers.by_layer("degree", in_uunet, M),
        ),
        nxm.layer_relevance: (
            "uunet's `relevance`",
            lambda: peers.by_layer("relevance", in_uunet, M),
        ),
        nxm.supra_adjacency_matrix: ("listing pymnet's edges", lambda: list(in_pymnet.edges)),
        nxm.multiplex_pagerank: (
            "`nx.pagerank` on those",
            lambda: nx.pagerank(peers.supra_graph(in_pymnet)),
        ),
    }
    print(machine())
    header("On arXiv", "Measure", "Ours", "Peer", "Peer / ours")
    for ours, (peer, theirs) in races.items():
        own, other = seconds(lambda f=ours: f(M), 5), seconds(theirs, 2)
        row(f"`{ours.__name__}`", duration(own), peer, f"{other / own:.1f}")
