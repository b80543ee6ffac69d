"""Redundant, dependent or independent? And which layers could a survey drop?

python examples/4_layer_dependence.py [--directed] [FILE ...]
"""

import nx_multilayer_recon as nxm

from _arguments import given_network

# First three networks whose answer we know. Their four layers follow 1, 2 and 4 patterns.
for model in ("redundant", "dependent", "independent"):
    planted = nxm.planted_multilayer_graph(120, 4, 3, model=model, directed=True, seed=1)
    print(f"Planted as {model}:\n  {nxm.layer_dependence(planted, seed=0)}")

M = given_network() or nxm.planted_multilayer_graph(
    120, 6, 3, model="dependent", n_layer_groups=3, seed=2
)

# The verdict is a lower bound. It tests ever larger models, and stops at the first that stands.
verdict = nxm.layer_dependence(M, seed=0, n_jobs=-1)
print(f"\n{M}\n{verdict}")
for test in verdict.tests:
    print(f"  {test!r}")
print(f"\n{verdict.patterns}\n\n{nxm.compare_layers(M, seed=0).table[:5]}")

# Which layers belong together, and which would a shorter survey keep?
groups, kept = nxm.group_layers(M, seed=0), nxm.layers_to_keep(M)
print(f"\n{groups}\n\n{kept}")
nxm.draw_groups(groups).savefig("groups.png")
nxm.draw_coverage(kept).savefig("coverage.png")

# Cross-validation asks something else: which model predicts best?
K = verdict.n_communities
selection = nxm.select_nntuck(M, [2, K], seed=0, n_jobs=-1)
print(f"\nBest at predicting hidden entries: {selection.best}")
nxm.draw_model_selection(selection).savefig("model_selection.png")

# In a dependent fit, Y tells how each layer mixes the patterns.
C = verdict.n_layer_groups or 2
fit = nxm.fit_nntuck(M, K, model="dependent", n_layer_groups=C, seed=0, n_jobs=-1)
print(f"\n{fit.layer_shares()}")
print(f"\nThese layers best stand for the patterns: {fit.representative_layers()}.")
nxm.draw_layer_membership(fit).savefig("layer_membership.png")
nxm.draw_cores(fit).savefig("cores.png")
print("\nWrote groups.png, coverage.png, model_selection.png, layer_membership.png and cores.png.")

# Exercises. Their solutions are in solutions.md.
# 1. Layer l of M follows pattern l % 3. Do the two layers that share the most ties follow one?
# 2. Three patterns serve all six layers. Would three layers keep nearly all ties?
