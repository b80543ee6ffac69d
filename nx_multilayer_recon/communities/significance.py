"""Whether there are communities at all, beyond what the nodes' degrees explain.

Modularity finds communities in any noise. So they are found without a quarter of the pairs, and
judged on those by switches. If only degrees matter, the edges a-b and c-d are just as likely as a-d
and c-b would be in their place. That holds with hubs, and a switch into a hole or across the sides
is simply not tried.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._data.tensor import Tensor
from .._engine.louvain import leiden
from .._utils.arrays import (
    divided,
    is_among,
    numbered,
    positions_among,
    stable_order,
    unordered_keys,
)
from .._utils.parallel import run_here
from .coupled import partition_of_seen
from .search import learned_weights
from .ties import Ties

_N_FOLDS = 4
_EDGES_FOR_ONE_FOLD = 20_000  # from here on, one fold has enough to judge by
_EDGES_FOR_ONE_SPLIT = 2_000  # below it, the pairs are dealt into folds twice
_LEAST_SWITCHES, _MOST_SWITCHES = 1500, 20_000  # that are drawn in a fold
_SWITCHES_PER_EDGE = 4

# From the edge weights that a search may see, to the layers' weights and the slots' communities.
Search = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]


class _Lookup(NamedTuple):
    """The edges in a form in which a switch can be checked."""

    ends: np.ndarray
    is_ordered: np.ndarray  # by layer: whether a-b differs from b-a
    keys: np.ndarray  # in rising order
    weights: np.ndarray  # in that order, and then 0 for any other pair
    pair_keys: np.ndarray  # of the pairs that any layer links, in rising order


def shared_search(
    ties: Ties, layer_weights: np.ndarray | None, seen: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Find one partition for all layers. Weights learned on all edges would give the fold away."""
    if layer_weights is None:
        layer_weights, community = learned_weights(ties, 1.0, rng, seen)
    else:
        community = leiden(ties.modular(layer_weights, seen), 1.0, rng)
    return layer_weights, community[ties.slot_node]


def coupled_search(
    ties: Ties,
    layer_weights: np.ndarray | None,
    steps: np.ndarray | None,
    seen: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Find a partition in each layer, which shows communities that do not last."""
    weights = np.ones(ties.n_layers) if layer_weights is None else layer_weights
    return weights, partition_of_seen(ties, seen, steps, rng)


def z_scores(
    ties: Ties,
    tensor: Tensor,
    nodes: np.ndarray,
    search: Search,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> tuple[float, np.ndarray]:
    """Return the evidence of all layers together and of each, in standard deviations.

    Two folds are judged partly on each other, which at most doubles the variance of their sum.
    """
    ends = ties.slot_node[ties.slots]
    is_ordered = np.array(tensor.layer_is_directed) & [x not in tensor.sides for x in tensor.layers]
    keys = _keys(ties, is_ordered, ties.layer, *ends)
    order = stable_order(keys)
    lookup = _Lookup(
        ends,
        is_ordered,
        keys[order],
        np.append(ties.weight[order], 0),
        unordered_keys(ties.pair_ends[0], ties.pair_ends[1], ties.n_nodes),
    )
    n_folds = _N_FOLDS if len(keys) < _EDGES_FOR_ONE_FOLD else 1
    tasks = []
    for _ in range(2 if len(keys) < _EDGES_FOR_ONE_SPLIT else 1):
        salt = rng.integers(2**64, size=ties.n_nodes, dtype=np.uint64) | np.uint64(1)
        judge = partial(_one_fold, ties, tensor, nodes, lookup, search, salt)
        tasks += [partial(judge, *each) for each in enumerate(rng.spawn(n_folds))]
    z = np.mean(run_here(tasks, "test", n_jobs, False), axis=0) * max(n_folds / 2, 1) ** 0.5
    return float(z[0]), z[1:]


def _keys(
    ties: Ties, is_ordered: np.ndarray, layer: np.ndarray, u: np.ndarray, v: np.ndarray
) -> np.ndarray:
    is_turned = ~is_ordered[layer] & (u > v)
    u, v = np.where(is_turned, v, u), np.where(is_turned, u, v)
    return (layer.astype(np.int64) * ties.n_nodes + u) * ties.n_nodes + v


def _one_fold(
    ties: Ties,
    tensor: Tensor,
    nodes: np.ndarray,
    lookup: _Lookup,
    search: Search,
    salt: np.ndarray,
    fold: int,
    rng: np.random.Generator,
) -> np.ndarray:
    def is_held_out(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """A pair's fold is the top two bits of a product of random odd numbers."""
        return (salt.take(u) * salt.take(v)) >> np.uint64(62) == fold

    # Find communities on the rest.
    is_held = is_held_out(*lookup.ends)
    layer_weights, community = search(ties.weight * ~is_held, rng)

    # Draw two held-out edges of one layer, a-b and c-d. An edge without direction may be turned.
    held = np.flatnonzero(is_held)
    if not len(held):
        return np.zeros(1 + ties.n_layers)
    n_held = np.bincount(ties.layer[held], minlength=ties.n_layers)
    n = int(np.clip(_SWITCHES_PER_EDGE * len(held), _LEAST_SWITCHES, _MOST_SWITCHES))
    first = held[rng.integers(len(held), size=n)]
    layer = ties.layer[first]
    second = held[(np.cumsum(n_held) - n_held)[layer] + rng.integers(n_held[layer])]
    is_turned = ~ties.is_one_way[second] & (rng.random(n) < 0.5)
    of_second = np.where(is_turned, ties.slots[::-1, second], ties.slots[:, second])
    slots = np.concatenate([ties.slots[:, first], of_second])
    a, b, c, d = ties.slot_node[slots]

    # The pairs a-d and c-b must have been observed.
    is_open = (a != d) & (c != b) & (a != c) & (b != d)
    first, second, layer, a, b, c, d = (x[is_open] for x in (first, second, layer, a, b, c, d))
    slots = slots[:, is_open]
    is_hidden = _are_hidden(tensor, lookup, layer, nodes[a], nodes[d])
    is_hidden |= _are_hidden(tensor, lookup, layer, nodes[c], nodes[b])

    # They must be held out too, as a-b and c-d are. The fold of a pair that no layer links makes no
    # difference to the search, so such a pair counts by its chance of being held out.
    worth = np.where(is_hidden, 0.0, 1.0)
    for u, v in (a, d), (c, b):
        is_linked = is_among(unordered_keys(u, v, ties.n_nodes), lookup.pair_keys)
        worth *= np.where(is_linked, is_held_out(u, v), 1 / _N_FOLDS)

    # The edges win if the other two pairs have none. If both have one, the weights decide.
    ad, cb = (
        lookup.weights[positions_among(_keys(ties, lookup.is_ordered, layer, *ends), lookup.keys)]
        for ends in ((a, d), (c, b))
    )
    by_weight = np.sign(
        np.round(divided(ties.weight[first] * ties.weight[second], ad * cb, 1.0), 9) - 1
    )
    sign = worth * np.where((ad == 0) & (cb == 0), 1, by_weight)

    counts = sign != 0
    u, v = slots[:, counts][[[0, 2, 0, 2], [1, 3, 3, 1]], :]  # a-b, c-d, a-d and c-b
    signs = np.outer([1, 1, -1, -1], sign[counts])
    return _standardised(ties, layer_weights, community, layer[counts], u, v, signs)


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
    community: np.ndarray,
    layer: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    signs: np.ndarray,
) -> np.ndarray:
    """Divide the winners' surplus inside communities by its standard deviation under the null.

    The arrays have four pairs of slots for each switch. A pair that is in many switches, or in
    several layers, is still inside or not just once, so its terms go together.
    """
    L = ties.n_layers
    layer = np.tile(layer, 4)
    u, v, signs = u.ravel(), v.ravel(), signs.ravel()
    is_inside = community.take(u) == community.take(v)
    surplus = np.bincount(layer, signs * is_inside, L)
    chance = divided(np.bincount(layer, is_inside, L), np.bincount(layer, minlength=L))
    terms = signs * np.sqrt(chance * (1 - chance))[layer]

    _, pair = numbered(unordered_keys(ties.slot_node[u], ties.slot_node[v], ties.n_nodes))
    by_pair = np.bincount(pair, terms * layer_weights[layer])
    keys, cell = numbered(pair * L + layer)
    variances = np.bincount(keys % L, np.bincount(cell, terms) ** 2, L)
    deviations = np.sqrt(np.append(by_pair @ by_pair, variances))
    return divided(np.append(surplus @ layer_weights, surplus), deviations)
