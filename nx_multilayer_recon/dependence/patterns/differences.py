"""What differs between layers that are not interchangeable.

Shuffling makes layers alike in all ways at once, so one difference can pass for another. Here each
aspect is tested given those before it: density, then weights and node activity, then patterns.
"""

from dataclasses import replace

import numpy as np

from ..._data.tensor import Tensor
from ..._utils.parallel import stop_if_cancelled
from ..resampling import Outcome, resampled_pvalue, standardised
from .aspects import ACTIVITY, PATTERNS, WEIGHTS, Aspects
from .design_effect import chi_square_from_triangles
from .held_out import HeldOutFit, interaction_pvalue


def given_density(
    aspects: Aspects, network: Tensor, n_resamples: int, seed: int
) -> tuple[dict[str, tuple[float, float]], float]:
    """Test weights and activity by shuffles that keep each layer's size.

    Return the statistic and p-value of each, and the design effect of the layers' triangles.
    """
    rng = np.random.default_rng(seed)
    sample = aspects.shuffler.tensor
    resampled = []
    for layer in aspects.shuffler.layers_of_same_sizes(n_resamples, rng):
        stop_if_cancelled()
        resampled.append(aspects.given_sizes(layer))
    observed = np.array(aspects.given_sizes(sample.layer))

    mean_chi_square = np.mean(resampled, axis=0)[1]
    from_triangles = chi_square_from_triangles(sample, network, rng)
    design_effect = 1 + from_triangles / max(mean_chi_square, 1)
    corrected = observed / design_effect
    # One large clique puts all that it adds into the chi-square's largest component.
    corrected[2] = min(corrected[2], observed[2] - from_triangles)
    statistics = np.vstack([corrected, resampled])
    scores = standardised(statistics, statistics[1:])
    largest = scores[1:].max(axis=1)  # which adjusts for the number of statistics

    found = {}
    for name, score in {WEIGHTS: scores[0, 0], ACTIVITY: scores[0, 1:].max()}.items():
        if score > -np.inf:
            # Bonferroni's correction, since the patterns get a test of their own.
            found[name] = float(score), min(2 * resampled_pvalue(largest, score), 1)
    return found, design_effect


def with_patterns(
    outcome: Outcome, one_pattern: Outcome, fits: list[HeldOutFit], level: float, seed: int
) -> Outcome:
    """Add the last aspect to a permutation test that has rejected.

    Patterns differ if the null of `one_pattern` falls, unless something else brought that about.
    """
    pvalue = one_pattern.pvalue
    if pvalue <= level:
        # Layers with other active nodes need patterns of their own for that alone, so the
        # communities must interact with the layers too. If those nodes are known to differ, this
        # second test stands by itself, and must allow for cliques as the first did.
        _, activity_pvalue = outcome.aspects.get(ACTIVITY, (0, 1))
        design_effect = outcome.design_effect if activity_pvalue <= level else 1.0
        pvalue = max(pvalue, interaction_pvalue(fits, design_effect, seed))
    return replace(outcome, aspects={**outcome.aspects, PATTERNS: (one_pattern.statistic, pvalue)})
