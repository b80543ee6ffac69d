"""Rebuilding a layer, and choosing the next experiments.

python examples/3_rebuild_a_layer.py [--directed] [FILE ...]
"""

import random
from functools import partial

import networkx as nx

import nx_multilayer_recon as nxm

from _arguments import given_network

rng = random.Random(0)
M = given_network()
if M is None:
    # Proteins that are close can interact, and each kind of experiment detects some of that.
    close = nx.random_geometric_graph(120, 0.17, seed=1)
    detected = {"binding": 0.7, "co-expression": 0.5, "genetic": 0.3}
    M = nxm.MultilayerGraph(
        {k: nx.Graph(e for e in close.edges if rng.random() < p) for k, p in detected.items()}
    )
layer = next(iter(M.layers))
truth = M.layers[layer]

# Pretend that experiments have found only half of the layer so far.
survey = M.copy()
unseen = rng.sample(list(truth.edges), truth.number_of_edges() // 2)
survey.layers[layer].remove_edges_from(unseen)

# MAP fits communities to the layer, with similar layers as its prior.
rebuilt = nxm.reconstruct_layer(survey, layer, seed=0, n_jobs=-1)
print(rebuilt)
print("It leans most on the layers", list(rebuilt.support)[:3])

# Which pairs should be tested next? Here we can look up the answers.
model = nxm.fit_link_model(survey, layer, missing_share=0.5, seed=0, n_jobs=-1)
links = model.top(20)
print(f"\n{model.explain(*links[0][:2])}\nThe model expects {model.expected_hits(links):.1f} hits.")
hits = sum(truth.has_edge(u, v) for u, v, _ in links)
blind = len(unseen) / len(list(nx.non_edges(survey.layers[layer])))
print(f"\nOf the next 20 experiments, {hits} would succeed; of 20 blind ones, {20 * blind:.1f}.")

# In real work there are no answers to look up, so hide known edges and see who finds them.
predictors = {
    "predict_links": nxm.predict_links,
    "MAP": nxm.map_link_prediction,
    "MAP, published prior": partial(nxm.map_link_prediction, prior="published"),
    "resource allocation": nx.resource_allocation_index,
}
comparison = nxm.evaluate_link_prediction(
    survey, predictors, layer=layer, n_repeats=2, seed=0, n_jobs=-1
)
print(f"\n{comparison}")

nxm.draw_roc(comparison).savefig("rebuild_a_layer.png")
nxm.draw_calibration(comparison["predict_links"]).savefig("calibration.png")
print("\nWrote rebuild_a_layer.png and calibration.png.")

# Exercises. Their solutions are in solutions.md.
# 1. How many of 20 experiments would succeed if a vote of the other layers chose them?
# 2. Give the 20 results back to the model as found= and absent=, without the missing share. How
#    many links does it think are left, and how many are?
