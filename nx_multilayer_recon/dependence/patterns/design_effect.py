"""How far a layer's own triangles inflate the chi-square of degrees by node and layer.

That chi-square counts wedges: two edges of one layer that meet at a node. A paper of three authors
brings a wedge to each of them, although no author favours that layer. Such wedges are closed by a
third edge of the same layer, so their excess can be counted, and divided out as a survey's design
effect is (Rao and Scott, JASA 76, 1981).
"""

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import distinct, divided, entries_at, grouped, is_among, numbered, shares
from ..resampling import TIE

_N_WEDGES = 50_000


def chi_square_from_triangles(sample: Tensor, network: Tensor, rng: np.random.Generator) -> float:
    """Estimate what excess triangles add to the chi-square of a sample of a network's entries."""
    layer, u, v, weight = _sampled_wedges(sample, rng)
    total_weight = weight.sum()
    for mask in network.partial_masks():
        weight = weight * ~(mask.hides(u, v) & mask.hides(v, u))
    if not weight.any():
        return 0.0
    weight *= total_weight / weight.sum()  # the wedges whose third side is known stand for all

    # List the ties without direction, pair by pair.
    L = network.n_layers
    ties = distinct(network.unordered_pair_keys(network.source, network.target) * L + network.layer)
    tie_pair, tie_layer = np.divmod(ties, L)
    n_ties = np.bincount(tie_layer, minlength=L)
    layer_share = shares(n_ties)[layer]
    third_side = network.unordered_pair_keys(u, v)
    is_closed = is_among(third_side * L + layer, ties)

    # Triangles that all layers have alike, as within communities, are no excess.
    n_layers_linking = np.diff(np.searchsorted(tie_pair, [third_side, third_side + 1]), axis=0)[0]
    n_others_linking = n_layers_linking - is_closed
    in_other_layers = n_others_linking * divided(layer_share, 1 - layer_share)

    # Nor are those that a layer's hubs close by chance, in the model of Chung and Lu.
    ends = np.tile(tie_layer, 2), np.concatenate(np.divmod(tie_pair, network.n_nodes))
    degree = sparse.csr_array((np.ones(2 * len(ties)), ends), shape=(L, network.n_nodes))
    degree_u, degree_v = entries_at(degree, layer, u), entries_at(degree, layer, v)
    by_degrees = (degree_u - 1) * (degree_v - 1) / (2 * n_ties[layer])

    # Hubs and communities multiply. The other layers show how far these pairs exceed that model.
    wedges = sparse.csr_array((weight, (u, v)), shape=(network.n_nodes, network.n_nodes))
    expected_in_all = divided(((degree @ wedges) * degree).sum(axis=1), 2.0 * n_ties).sum()
    expected_in_own = weight @ (degree_u * degree_v / (2 * n_ties[layer]))
    lift = (weight @ n_others_linking) / max(expected_in_all - expected_in_own, TIE)
    by_degrees = np.minimum(by_degrees * max(lift, 1), 1)

    # A share f of the wedges is closed for certain, and the rest by chance: f + (1 - f) chance.
    weight *= 1 - layer_share  # the shuffles keep the other part together too
    if not weight.any():
        return 0.0
    closed = np.average(is_closed, weights=weight)
    chance = max(np.average(q, weights=weight) for q in (in_other_layers, by_degrees))
    if closed <= chance:
        return 0.0
    return float(weight.sum() * (closed - chance) / (1 - chance))


def _sampled_wedges(sample: Tensor, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return the layer and the two far ends of random wedges, and their part in the chi-square."""
    # A node's edges out and in are counted apart.
    centres = np.append(sample.source, sample.target + sample.n_nodes * sample.directed)
    _, centre = numbered(centres)
    far_end = np.append(sample.target, sample.source)
    layer = np.tile(sample.layer, 2)
    order, first = grouped(centre * sample.n_layers + layer)
    cell_size = np.diff(first)

    # Draw an edge at a node, and then another of the same layer at that node.
    place = rng.integers(len(order), size=_N_WEDGES)
    cell = np.searchsorted(first, place, side="right") - 1
    n_others = cell_size[cell] - 1
    step = 1 + rng.integers(np.maximum(n_others, 1))
    one = order[place]
    other = order[first[cell] + (place - first[cell] + step) % cell_size[cell]]

    expected = np.bincount(centre)[centre[one]] * shares(sample.layer_sizes())[layer[one]]
    weight = n_others / expected * len(order) / _N_WEDGES
    return layer[one], far_end[one], far_end[other], weight
