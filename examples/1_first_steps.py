"""First steps: a multilayer network is a dict of NetworkX graphs.

python examples/1_first_steps.py [--directed] [FILE ...]
"""

import networkx as nx

import nx_multilayer_recon as nxm

from _arguments import given_network

M = given_network()
if M is None:
    # Each layer is an ordinary graph. The layers need not have the same nodes.
    work = nx.connected_caveman_graph(4, 6)
    lunch = nx.Graph(list(work.edges)[::2])
    chess = nx.cycle_graph(range(0, 28, 4))
    M = nxm.MultilayerGraph({"lunch": lunch, "work": work, "chess": chess})
print(f"{M}\n\n{nxm.describe_layers(M)}")
layer = next(iter(M.layers))

# NetworkX's own functions run on the layer that you name.
centrality = nx.degree_centrality(M, layer=layer)
print(f"\nThe best linked node of {layer!r} is {max(centrality, key=centrality.get)!r}.")

# Others need all layers at once.
ranks, spread = nxm.multiplex_pagerank(M), nxm.participation_coefficient(M)
best = max(ranks, key=ranks.get)
print(f"Over all layers it is {best!r}, whose participation in them is {spread[best]:.2f} of 1.")

# Our predictors have the form of nx.link_prediction: they yield (u, v, score).
# NetworkX sees one layer, and these see all of them.
links = nxm.top_links(M, 5, layer=layer, seed=0)
pairs = [(u, v) for u, v, _ in links]
votes = nxm.layer_overlap_index(M, pairs, layer=layer)
print(f"\nThe likeliest missing links of {layer!r}:")
for (u, v, score), (_, _, vote) in zip(links, votes, strict=True):
    print(f"  {u} - {v}: probability {score:.2f}, vote of the other layers {vote:.2f}")

print("\nThe layers that share the most edges with it:")
for other, jaccard in nxm.layer_similarity(M, method="jaccard").most_similar(layer, 3):
    print(f"  {other}: Jaccard index {jaccard:.2f}")

nxm.draw_layers(M, links={layer: links}).savefig("first_steps.png")
print("\nWrote first_steps.png.")

# Exercises. Their solutions are in solutions.md.
# 1. Which layer falls into the most pieces? Ask describe_layers.
# 2. Everyone who has lunch together also works together, yet the Jaccard index is only 0.5. Which
#    method of layer_similarity shows that one layer contains the other?
