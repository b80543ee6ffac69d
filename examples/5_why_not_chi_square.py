"""Why the default test is not the chi-square.

python examples/5_why_not_chi_square.py [--directed] [FILE ...]
"""

import numpy as np
from _arguments import given_network

import nx_multilayer_recon as nxm

N_RUNS = 30

M = given_network() or nxm.planted_multilayer_graph(60, 1, 3, seed=1)
G = next(iter(M.layers.values())).to_undirected()
ties = nxm.to_numpy_array([G])[0] > 0
rng = np.random.default_rng(0)


def redundant_survey() -> np.ndarray:
    """Ask about the same ties four times. Each time 20% are recalled, mostly by both ends."""
    recalled = np.triu(rng.random((4, *ties.shape)) < 0.2, 1)
    return ties & (recalled | recalled.mT) & (rng.random(recalled.shape) < 0.95)


# All layers come from one process, so the null is true and 5% of the tests should reject.
pvalues = {"chi2": [], "crossfit": []}
for run in range(N_RUNS):
    survey = redundant_survey()
    for method, found in pvalues.items():
        test = nxm.layer_dependence_test(survey, 3, method=method, seed=run)
        found.append(test.pvalue)

print(f"False alarms at level 0.05, in {N_RUNS} surveys whose layers are redundant:")
for method, found in pvalues.items():
    print(f"  {method:>8}: {sum(p <= 0.05 for p in found)}")
print(
    "\nThe chi-square counts u -> v and v -> u as two independent pieces of evidence, and trusts"
    "\ncommunities that were fitted to the same edges. The default resamples whole pairs, and"
    f"\ntests on pairs that the fit has not seen. On the last survey it says:\n\n{test}"
)
nxm.draw_null_distribution(test).savefig("null_distribution.png")
print("\nWrote null_distribution.png.")
