"""Gaps where there is nothing to learn from. A random walk is scaled to a likely total."""

import numpy as np

from ..candidates import Candidates
from ..features.recipes import FIXED_RULE
from ..negatives import Negatives, sample_negatives
from .gap import LEAST_NEGATIVES, UNKNOWN_PAIR, USUAL_MISSING_SHARE, Gap
from .kinds import Kind


def gaps_without_examples(
    candidates: Candidates, kind: Kind, share: float | None, seed: int
) -> list[Gap]:
    """The total follows the size of the layer or, if that is empty, of the mean layer."""
    pairs = candidates.pairs
    tensor = pairs.tensor
    rng = np.random.default_rng(seed)
    share = share or USUAL_MISSING_SHARE
    mean_size = len(tensor.counts) / max(tensor.n_layers - 1, 1)
    if tensor.directed and not pairs.directed:  # entries are ordered pairs, and its edges are not
        mean_size /= 2
    gap = Gap(
        kind,
        [pairs.layer],
        FIXED_RULE,
        [tensor],
        rounds=[],
        sample=sample_negatives(pairs, LEAST_NEGATIVES, rng),
        total=pairs.n_edges * share / (1 - share) or mean_size,
    )
    if not candidates.unknown:
        return [gap]

    # Unknown pairs are linked as often as those that were observed.
    u, v = pairs.oriented(*candidates.unknown.sample(LEAST_NEGATIVES, rng))
    u, v = np.array([u, v])[:, ~candidates.impossible.hides(u, v)]
    density = pairs.n_edges / max(pairs.n_edges + pairs.n_non_edges, 1) or mean_size / pairs.n_pairs
    sample = Negatives(u, v, np.ones(len(u)))
    return [gap, gap._replace(pairs=UNKNOWN_PAIR, sample=sample, total=density * len(u))]
