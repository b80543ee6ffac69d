"""Whether there are communities at all, beyond what the nodes' degrees explain.

Modularity finds communities in any noise. So they are found on half of the pairs, and judged on the
others by switches: if only degrees matter, the edges a-b and c-d are just as likely as a-d and c-b
would be in their place. That holds with hubs, and a switch into a hole or across the sides is
simply not tried.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.tensor import Tensor
from .._engine.louvain import leiden
from .._utils.arrays import divided, positions_among, stable_order
from .._utils.parallel import run_here
from .search import learned_weights
from .ties import Ties

_MOST_SPLITS = 8
_EDGES_FOR_ONE_SPLIT = 20_000
_LEAST_SWITCHES, _MOST_SWITCHES = 4_000, 150_000  # that are tried in a split
_SWITCHES_PER_EDGE = 8


class _Lookup(NamedTuple):
    """The edges in a form in which a switch can be checked."""

    ends: np.ndarray
    is_ordered: np.ndarray  # by layer: whether a-b differs from b-a
    keys: np.ndarray  # in rising order
    weights: np.ndarray  # in that order, and then 0 for any other pair


def z_scores(
    ties: Ties,
    tensor: Tensor,
    nodes: np.ndarray,
    layer_weights: np.ndarray | None,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[float, np.ndarray]:
    """Return the evidence of all layers together and of each, in standard deviations.

    It is a mean over several splits, whose variance is at most that of one.
    """
    ends = ties.slot_node[ties.slots]
    is_ordered = np.array(tensor.layer_is_directed) & [x not in tensor.sides for x in tensor.layers]
    keys = _keys(ties, is_ordered, ties.layer, *ends)
    order = stable_order(keys)
    lookup = _Lookup(ends, is_ordered, keys[order], np.append(ties.weight[order], 0))
    n_splits = int(np.clip(_EDGES_FOR_ONE_SPLIT // len(keys), 1, _MOST_SPLITS))
    split = partial(_one_split, ties, tensor, nodes, lookup, layer_weights)
    found = run_here([partial(split, own) for own in rng.spawn(n_splits)], "test", n_jobs, False)
    z = np.mean(found, axis=0)
    return float(z[0]), z[1:]


def _keys(
    ties: Ties, is_ordered: np.ndarray, layer: np.ndarray, u: np.ndarray, v: np.ndarray
) -> np.ndarray:
    is_turned = ~is_ordered[layer] & (u > v)
    u, v = np.where(is_turned, v, u), np.where(is_turned, u, v)
    return (layer.astype(np.int64) * ties.n_nodes + u) * ties.n_nodes + v


def _one_split(
    ties: Ties,
    tensor: Tensor,
    nodes: np.ndarray,
    lookup: _Lookup,
    layer_weights: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    salt = rng.integers(2**63, size=ties.n_nodes, dtype=np.uint64) * np.uint64(2) + np.uint64(1)

    def is_held_out(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """A pair's half is the top bit of a product of random odd numbers, so none is stored."""
        return (salt.take(u) * salt.take(v)) >> np.uint64(63) == 1

    # Find communities on one half. Weights that were learned on both would give the other away.
    is_held = is_held_out(*lookup.ends)
    seen = ties.weight * ~is_held
    if layer_weights is None:
        layer_weights, community = learned_weights(ties, 1.0, rng, seen)
    else:
        community = leiden(ties.modular(layer_weights, seen), 1.0, rng)

    # Draw two held-out edges of one layer, a-b and c-d. An edge without direction may be turned.
    held = np.flatnonzero(is_held)
    if not len(held):
        return np.zeros(1 + ties.n_layers)
    n_held = np.bincount(ties.layer[held], minlength=ties.n_layers)
    n = int(np.clip(_SWITCHES_PER_EDGE * len(held), _LEAST_SWITCHES, _MOST_SWITCHES))
    first = held[rng.integers(len(held), size=n)]
    layer = ties.layer[first]
    second = held[(np.cumsum(n_held) - n_held)[layer] + rng.integers(n_held[layer])]
    a, b = lookup.ends[:, first]
    c, d = lookup.ends[:, second]
    is_turned = ~ties.is_one_way[second] & (rng.random(n) < 0.5)
    c, d = np.where(is_turned, d, c), np.where(is_turned, c, d)

    # The pairs a-d and c-b must be held out too, and observed.
    is_open = is_held_out(a, d) & is_held_out(c, b) & (a != d) & (c != b) & (a != c) & (b != d)
    first, second, layer, a, b, c, d = (x[is_open] for x in (first, second, layer, a, b, c, d))
    is_hidden = _are_hidden(tensor, lookup, layer, nodes[a], nodes[d])
    is_hidden |= _are_hidden(tensor, lookup, layer, nodes[c], nodes[b])

    # The edges win if the other two pairs have none. If both have one, the weights decide.
    ad, cb = (
        lookup.weights[positions_among(_keys(ties, lookup.is_ordered, layer, *ends), lookup.keys)]
        for ends in ((a, d), (c, b))
    )
    by_weight = np.sign(
        np.round(divided(ties.weight[first] * ties.weight[second], ad * cb, 1.0), 9) - 1
    )
    sign = np.where((ad == 0) & (cb == 0), 1, by_weight) * ~is_hidden

    def inside(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return 1.0 * (community.take(u) == community.take(v))

    own = inside(a, b) + inside(c, d)
    switched = inside(a, d) + inside(c, b)
    return _standardised(ties, layer_weights, (first, second), sign, own, switched)


def _are_hidden(
    tensor: Tensor, lookup: _Lookup, layer: np.ndarray, u: np.ndarray, v: np.ndarray
) -> np.ndarray:
    is_hidden = np.zeros(len(layer), bool)
    for position, mask in enumerate(tensor.masks):
        if mask:
            rows = np.flatnonzero(layer == position)
            is_hidden[rows] = mask.hides(u[rows], v[rows])
            if not lookup.is_ordered[position]:
                is_hidden[rows] |= mask.hides(v[rows], u[rows])
    return is_hidden


def _standardised(
    ties: Ties,
    layer_weights: np.ndarray,
    edges: tuple[np.ndarray, np.ndarray],
    sign: np.ndarray,
    own: np.ndarray,
    switched: np.ndarray,
) -> np.ndarray:
    """Divide the surplus of edges inside communities by its standard deviation under the null.

    An edge is inside by chance about as often as a switched pair is. It counts once for each switch
    that it is in, and the edges of one pair in several layers go together.
    """
    layer = ties.layer[edges[0]]
    L = ties.n_layers
    n_switches = np.bincount(layer, np.abs(sign), L)
    surplus = np.bincount(layer, sign * (own - switched), L)
    chance = (np.bincount(layer, np.abs(sign) * switched, L) + 1) / (2 * n_switches + 2)
    deviation = np.sqrt(chance * (1 - chance))

    used, edge = np.unique(np.concatenate(edges), return_inverse=True)
    by_edge = np.bincount(edge, np.tile(np.abs(sign), 2)) * deviation[ties.layer[used]]
    of_switched = 2 * n_switches * deviation**2
    variances = np.bincount(ties.layer[used], by_edge**2, L) + of_switched
    _, pair = np.unique(ties.pair[used], return_inverse=True)
    by_pair = np.bincount(pair, by_edge * layer_weights[ties.layer[used]])
    variance = by_pair @ by_pair + of_switched @ layer_weights**2
    return divided(
        np.append(surplus @ layer_weights, surplus), np.sqrt(np.append(variance, variances))
    )
