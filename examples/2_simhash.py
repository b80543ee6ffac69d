"""How SimHash works, and when it misleads.

python examples/2_simhash.py [--directed] [FILE ...]
"""

import networkx as nx

import nx_multilayer_recon as nxm

from _arguments import given_network

M = given_network() or nxm.planted_multilayer_graph(150, 6, 3, model="dependent", seed=1)
similarity = nxm.layer_similarity(M)
a, b, _ = similarity.closest_pairs(1)[0]
G, H = M.layers[a], M.layers[b]

# Every node casts a fixed random vote on every bit, and central nodes count the most.
print("The fingerprints of the two closest layers begin:")
for name, graph in ((a, G), (b, H)):
    print(
        "  " + "".join(str(int(bit)) for bit in nxm.simhash(graph, feature="robust").bits[:48]),
        name,
    )

# The share of equal bits estimates the angle between the two centrality vectors.
print("\nMore bits come closer to the exact value:")
for n_bits in (16, 256, 4096, None):
    value = nxm.simhash_similarity(G, H, feature="robust", n_bits=n_bits)
    print(f"  {n_bits or 'exact':>5}: {value:.3f}")

# Centralities are never negative, so even strangers point the same way.
print("\nTwo unrelated random graphs score high, and higher if they are dense:")
for degree in (4, 10, 20):
    first, second = (nx.gnm_random_graph(300, 150 * degree, seed=seed) for seed in (1, 2))
    print(f"  mean degree {degree:>2}: {nxm.simhash_similarity(first, second):.2f}")

print(f"\nSo judge layers {a!r} and {b!r} beside what shuffled labels give:")
for method in ("robust_simhash", "simhash", "jaccard", "degree"):
    found = nxm.layer_similarity(M, method=method)
    print(f"  {method:>14}: {found[a, b]:.2f}, by chance {found.chance()[a, b]:.2f}")

nxm.draw_similarity(similarity).savefig("simhash.png")
print("\nWrote simhash.png.")

# Exercises. Their solutions are in solutions.md.
# 1. SimHash calls the two unrelated graphs alike. What does their Jaccard index say?
# 2. Compare G and H under twenty seeds. How does the standard deviation change from 16 bits to 256?
