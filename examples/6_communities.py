"""Which nodes belong together, which layers tell, and who moves?

python examples/6_communities.py [--directed] [FILE ...]
"""

import networkx as nx

import nx_multilayer_recon as nxm

from _arguments import given_network


def classes(seed):
    """Draw ties among four classes of 30 pupils, mostly within a class."""
    return nx.Graph(nx.planted_partition_graph(4, 30, 0.25, 0.02, seed=seed).edges)


M = given_network()
if M is None:
    # Two relations follow the classes, and the largest one does not.
    lottery = nx.gnm_random_graph(120, 1500, seed=0)
    M = nxm.MultilayerGraph({"talks": classes(1), "plays": classes(2), "lottery": lottery})

# The number of communities and the weight of each layer come from the data.
found = nxm.find_communities(M, seed=0)
print(f"{found.summary}\n\n{found.layer_table}")
if found.n_communities:
    placed = [row for row in found.table if row["community"] is not None]
    for row in sorted(placed, key=lambda row: row["confidence"])[:3]:
        print(f"Among the least sure is node {row['node']}, at {row['confidence']:.2f}.")
nxm.draw_communities(found).savefig("communities.png")

# Modularity alone finds communities in any sparse network. The test does not.
noise = nx.gnm_random_graph(120, 300, seed=0)
parts = nx.community.louvain_communities(noise, seed=0)
modularity = nxm.multilayer_modularity([noise], parts)
print(f"\nIn noise, Louvain finds {len(parts)} communities, with modularity {modularity:.2f}.")
print(nxm.find_communities([noise], seed=0).summary)

# Through time a community keeps its number. Here three pairs of pupils swap class in term 4.
swap = {0: 30, 30: 0, 1: 31, 31: 1, 60: 90, 90: 60}
terms = {term: nx.relabel_nodes(classes(term), swap if term >= 4 else {}) for term in range(1, 7)}
school = nxm.MultilayerGraph(terms, times={term: term for term in terms})
through_time = nxm.find_communities(school, by="time", seed=0)
print(f"\n{through_time.summary}\n\n{through_time.moves}")
nxm.draw_communities(through_time).savefig("communities_through_time.png")
print("\nWrote communities.png and communities_through_time.png.")

# Exercises. Their solutions are in solutions.md.
# 1. Merge the three layers into one graph. Does NetworkX's Louvain method find the classes?
# 2. Hardly any pupil changes class. Do their ties last too? Ask layer_turnover.
