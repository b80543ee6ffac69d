"""Why the default test is not the chi-square.

python examples/5_why_not_chi_square.py [--directed] [FILE ...]
"""

import numpy as np

import nx_multilayer_recon as nxm

from _arguments import given_network

N_RUNS = 20

M = given_network() or nxm.planted_multilayer_graph(60, 1, 3, seed=1)
G = next(iter(M.layers.values())).to_undirected()
ties = nxm.to_numpy_array([G])[0] > 0
rng = np.random.default_rng(0)


def four_weeks_of_calls() -> np.ndarray:
    """Each week, 30% of the ties are in touch, and their calls come in bursts of about three."""
    shape = (4, *ties.shape)
    calls = np.triu(ties * (rng.random(shape) < 0.3) * rng.geometric(1 / 3, shape), 1)
    return calls + calls.mT


# All weeks come from one process, so the null is true and 5% of the tests should reject.
# Nineteen shuffles are the fewest for that level: the data must then beat them all.
pvalues = {"chi2": [], "permutation": []}
for run in range(N_RUNS):
    weeks = four_weeks_of_calls()
    pvalues["chi2"].append(nxm.layer_dependence_test(weeks, 3, method="chi2", seed=run).pvalue)
    test = nxm.layer_dependence_test(weeks, 3, n_resamples=19, seed=run)
    pvalues["permutation"].append(test.pvalue)

print(f"False alarms at level 0.05, in {N_RUNS} networks whose layers are redundant:")
for method, found in pvalues.items():
    print(f"  {method:>11}: {sum(p <= 0.05 for p in found)}")
print(
    "\nThe chi-square takes every call as an independent piece of evidence, so bursts fool it."
    "\nThe default shuffles the weeks within each pair of people, which is exact whatever"
    f"\nthe bursts. On the last network it says:\n\n{test}"
)
nxm.draw_null_distribution(test).savefig("null_distribution.png")
print("\nWrote null_distribution.png.")

# Exercises. Their solutions are in solutions.md.
# 1. Count only whether a pair was in touch in a week. Does the chi-square still raise alarms?
# 2. Send the first 30 people on holiday in the first week. Does the default test notice?
