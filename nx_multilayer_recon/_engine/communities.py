"""The number of communities: its limits, and its choice from the data."""

import numpy as np

from .._data.tensor import Tensor
from .._kernels.layout import padded_width
from .._utils.checks import whole_number
from .._utils.memory import require_memory
from ..exceptions import InputError, TooLargeError
from .louvain import louvain_count

_MOST_COMMUNITIES = 1000


def checked_n_communities(n_communities: object, tensor: Tensor) -> int:
    K = whole_number("n_communities", n_communities)
    N, L = tensor.n_nodes, tensor.n_layers
    if K > N:
        raise InputError(f"n_communities={K} is more than the network's number of nodes, {N}")
    # A running start holds up to five N x K and L x K x K arrays, and the leading ones wait.
    needed = 8 * padded_width(K) * (N + L * K) * 16
    require_memory(needed, f"A fit of {K:,} communities to {N:,} nodes", "Lower n_communities.")
    if K > _MOST_COMMUNITIES:
        raise TooLargeError(f"n_communities={K} is above the limit of {_MOST_COMMUNITIES}")
    return K


def n_communities_for(
    tensor: Tensor, given: object, seed: int, progress: bool | None = None
) -> int:
    """Check K or, if it is None, count the merged layers' communities, from 2 to 10."""
    if not tensor.n_nodes:
        raise InputError("the network has no nodes")
    if given is None:
        merged = tensor.without_isolated().unweighted().weighted_sum(np.ones(tensor.n_layers))
        given = min(max(louvain_count(merged, seed, progress), 2), 10, tensor.n_nodes)
    return checked_n_communities(given, tensor)
