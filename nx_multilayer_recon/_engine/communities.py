"""The number of communities: its limits, and its choice from the data."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .._data.tensor import Tensor
from .._kernels.layout import padded_width
from .._utils.checks import whole_number
from .._utils.memory import require_memory
from .._utils.parallel import run_here
from ..exceptions import InputError, Remedy, TooLargeError
from .louvain import louvain_count
from .spectral import leading_spectrum

_MOST_COMMUNITIES = 1000


@dataclass(frozen=True)
class Counting:
    least: int = 2
    most: int = 10
    most_louvain_nodes: int = 10_000  # on larger sparse networks, it finds communities in noise
    gap: float = 1.8
    flatness: float = 0.1


COUNTING = Counting()


def checked_n_communities(n_communities: object, tensor: Tensor) -> int:
    K = whole_number("n_communities", n_communities)
    N, L = tensor.n_nodes, tensor.n_layers
    if K > N:
        raise InputError(
            Remedy(n_communities=K), f" is more than the network's number of nodes, {N}"
        )
    # A running start holds up to five N x K and L x K x K arrays, and the leading ones wait.
    needed = 8 * padded_width(K) * (N + L * K) * 16
    require_memory(
        needed, f"A fit of {K:,} communities to {N:,} nodes", "Lower ", Remedy(n_communities=...)
    )
    if K > _MOST_COMMUNITIES:
        raise TooLargeError(Remedy(n_communities=K), f" is above the limit of {_MOST_COMMUNITIES}")
    return K


def n_communities_for(
    tensor: Tensor,
    given: object,
    seed: int,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> int:
    """Check K or, if it is None, count the network's communities."""
    if not tensor.n_nodes:
        raise InputError("the network has no nodes")
    if given is None:
        linked = tensor.without_isolated().unweighted()
        if linked.n_nodes > COUNTING.most_louvain_nodes:
            (found,) = run_here(
                [partial(_by_eigengap, linked, seed)], "communities", n_jobs, progress
            )
        else:
            found = louvain_count(linked.weighted_sum(np.ones(tensor.n_layers)), seed, progress)
        given = min(max(found, COUNTING.least), COUNTING.most, tensor.n_nodes)
    return checked_n_communities(given, tensor)


def _by_eigengap(tensor: Tensor, seed: int) -> int:
    """Count the eigenvalues that stand clear of a flat floor of noise. Without one, take most."""
    values, _ = leading_spectrum(tensor, COUNTING.most, seed)
    for K in range(COUNTING.most - 1, COUNTING.least - 1, -1):
        is_clear = values[K - 1] > COUNTING.gap * abs(values[K])
        if is_clear and values[K] - values[-1] < COUNTING.flatness * values[K - 1]:
            return K
    return COUNTING.most
