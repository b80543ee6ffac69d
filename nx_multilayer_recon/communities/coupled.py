"""A partition in each layer, in which a node is drawn to the community of its other copies.

Leiden's method maximises the modularity of Mucha et al. (Science 328, 2010). That is the
likelihood of a planted partition in which nodes change community at random (Pamfil et al., SIAM J.
Math. Data Sci. 1, 2019), and belief propagation in this model (Ghasemian et al., PRX 6, 2016) gives
the coupling and each copy's most probable community.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._engine.louvain import Modular, leiden
from .._kernels.layout import Rows, unsigned
from .._utils.arrays import divided, numbered
from .._utils.parallel import stop_if_cancelled
from .ties import Ties

_REACH = 3  # a copy is coupled to at most twice as many others, which stand for all
_LEAST_SHARE = 1 / 20  # of a copy's ties that a community must have to be a candidate
_STRONGEST = 12.0  # log odds from one tie, which single precision can still divide out
_MOST_SWEEPS = 30
_SETTLED = 2e-3  # the mean change of a copy's probabilities in a sweep


class Coupled(NamedTuple):
    """A community for each slot, which keeps its number across layers."""

    membership: np.ndarray
    confidence: np.ndarray
    coupling: float  # in units of an edge of mean weight
    resolution: float


@dataclass(frozen=True, eq=False)
class Copies:
    """The graph whose nodes are the slots. Its links are the edges and then the couplings."""

    ties: Ties
    degrees: np.ndarray
    ends: np.ndarray  # 2 x links
    gap: np.ndarray  # of each coupling, in usual steps
    share: np.ndarray  # of a whole coupling that each one carries

    @classmethod
    def of(cls, ties: Ties, steps: np.ndarray | None, rng: np.random.Generator) -> "Copies":
        if steps is None:
            coupled, share = _to_other_copies(ties.slot_node, rng)
            gap = np.ones(len(share))
        else:
            earlier = np.flatnonzero(np.diff(ties.slot_node) == 0)
            coupled = np.array([earlier, earlier + 1])
            time = np.asarray(steps, float)[ties.slot_layer]
            gap = np.maximum(time[earlier + 1] - time[earlier], 1e-3)
            share = np.ones(len(gap))
        ends = np.hstack([ties.slots, coupled]).astype(np.int32)
        return cls(ties, ties.degrees(ties.weight), ends, gap, share)

    @property
    def n_slots(self) -> int:
        return len(self.degrees)

    def matrix(self, weight: np.ndarray) -> sparse.csr_array:
        one_way = sparse.csr_array((weight, tuple(self.ends)), shape=(self.n_slots,) * 2)
        return one_way + one_way.T

    def link_weights(self, layer_weights: np.ndarray, coupling: np.ndarray) -> np.ndarray:
        edges = self.ties.weight * layer_weights.take(self.ties.layer)
        return np.append(edges, coupling * self.share).astype(np.float32)

    def null(self, layer_weights: np.ndarray) -> np.ndarray:
        layer = self.ties.slot_layer
        sizes = np.bincount(layer, self.degrees.real, self.ties.n_layers)
        return self.degrees * np.sqrt(divided(layer_weights, sizes)).take(layer)

    def modular(self, layer_weights: np.ndarray, coupling: np.ndarray) -> Modular:
        graph = Rows.of(self.matrix(self.link_weights(layer_weights, coupling)), np.float32)
        first = np.arange(self.n_slots + 1, dtype=np.uint64)
        null = Rows(first, unsigned(self.ties.slot_layer), self.null(layer_weights))
        return Modular(graph, null, self.ties.n_layers)

    def connected(self, community: np.ndarray) -> np.ndarray:
        """Split each community into its connected parts."""
        from scipy.sparse.csgraph import connected_components

        is_inside = community.take(self.ends[0]) == community.take(self.ends[1])
        inside = np.ones(is_inside.sum(), bool), tuple(self.ends[:, is_inside])
        graph = sparse.csr_array(inside, shape=(self.n_slots,) * 2)
        return connected_components(graph, directed=False)[1].astype(int)


def _to_other_copies(node: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Put each node's copies on a ring in random order, and couple those near each other.

    Up to seven copies, that is all pairs. A copy's couplings add up to those of a chain in random
    order, which is the model of Pamfil et al. for layers without an order.
    """
    order = np.argsort(node + rng.random(len(node)) / 2)
    n_copies = np.bincount(node).take(node)
    first = np.searchsorted(node, node)
    place = np.arange(len(node)) - first
    pairs = []
    for reach in range(1, _REACH + 1):
        is_opposite = (2 * reach == n_copies) & (place < reach)
        own = np.flatnonzero((2 * reach < n_copies) | is_opposite)
        pairs.append([own, first[own] + (place[own] + reach) % n_copies[own]])
    coupled = order[np.hstack(pairs)]
    n = n_copies[coupled[0]]
    return coupled, 2 * (n - 1) / n / np.minimum(n - 1, 2 * _REACH)


class Beliefs(NamedTuple):
    """What belief propagation makes of a partition."""

    chances: sparse.csr_array  # slots x communities
    layer_weights: np.ndarray  # the log odds that an edge gives for one community
    coupling: np.ndarray  # the same for each coupling
    usual_coupling: float  # the same over a usual step


def _coupling(staying: float, gap: np.ndarray, n_groups: float) -> np.ndarray:
    """Return the log odds for one community, if a share of the nodes stays put in each step."""
    kept = staying**gap
    return np.log1p(n_groups * kept / (1 - kept))


def _likeliest_staying(agreement: np.ndarray, gap: np.ndarray, n_groups: float) -> float:
    """Fit the share that stays, to the chances that two copies agree without their coupling."""
    from scipy.optimize import minimize_scalar

    def loss(log_rate: float) -> float:
        kept = np.exp(-np.exp(log_rate) * gap)
        # One change and one stay are added, so that few couplings give no certainty.
        prior = np.log(-np.expm1(-np.exp(log_rate))) - np.exp(log_rate)
        return -np.log1p(kept * (n_groups * agreement - 1)).sum() - prior

    best = minimize_scalar(loss, bounds=(-10, 2), method="bounded", options={"xatol": 0.05})
    return float(np.exp(-np.exp(best.x)))


def _log_odds(inside: np.ndarray, expected: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Return each layer's log of the rate inside communities over that outside."""
    # Each layer gets ten edges of the average layer, so that a tiny one is not judged alone.
    inside = inside + 10 * (inside.sum() + 0.5) / (total.sum() + 1)
    expected = expected + 10 * (expected.sum() + 0.5) / (total.sum() + 1)
    total = total + 10
    return np.maximum(np.log(inside / expected * (total - expected) / (total - inside)), 0.05)


def _candidates(copies: Copies, community: np.ndarray) -> sparse.csr_array:
    """Return for each slot its own community and those of its neighbours, with first chances."""
    n = copies.n_slots
    own = sparse.csr_array((np.ones(n, np.float32), community, np.arange(n + 1)))
    near = copies.matrix(copies.link_weights(np.ones(copies.ties.n_layers), np.ones(1))) @ own
    near.data /= np.repeat(near.sum(axis=1), np.diff(near.indptr))
    near.data[~(near.data >= _LEAST_SHARE)] = 0
    chances = sparse.csr_array(0.8 * own + 0.2 * near)
    chances.sum_duplicates()
    return chances


def _common_candidates(chances: sparse.csr_array, ends: np.ndarray) -> tuple[np.ndarray, ...]:
    """List the candidates that both ends of a link have: the link, and their two entries."""
    entries = chances.copy()
    entries.data = np.arange(1, chances.nnz + 1, dtype=np.int32)
    first, second = entries[ends[0]], entries[ends[1]]
    first, second = first.multiply(second.sign()), second.multiply(first.sign())
    link = np.repeat(np.arange(ends.shape[1]), np.diff(first.indptr))
    return link, np.array([first.data, second.data], np.intp) - 1


def _beliefs(copies: Copies, community: np.ndarray, resolution: float) -> Beliefs:
    """Run belief propagation from a partition, and fit the model's rates along the way."""
    ties = copies.ties
    n_edges, n_links = len(ties.layer), copies.ends.shape[1]
    chances = _candidates(copies, community)
    link, entries = _common_candidates(chances, copies.ends)
    slot = np.repeat(np.arange(copies.n_slots), np.diff(chances.indptr))
    keys, cell = numbered(chances.indices.astype(np.int64) * ties.n_layers + ties.slot_layer[slot])
    cell_layer = keys % ties.n_layers
    sent, received = copies.degrees.real.take(slot), copies.degrees.imag.take(slot)
    sizes = np.bincount(ties.layer, ties.weight, ties.n_layers)

    chance = chances.data
    messages = chance.take(entries)  # an end's chances, were it not for this link
    is_inside = community.take(copies.ends[0]) == community.take(copies.ends[1])
    inside = is_inside[:n_edges]
    agreement = is_inside[n_edges:] * 0.9 + 0.01
    for sweep in range(_MOST_SWEEPS):
        stop_if_cancelled()
        out_total, in_total = np.bincount(cell, sent * chance), np.bincount(cell, received * chance)

        # 1. Fit each layer's weight and the share of nodes that stay (the M step).
        if sweep % 3 == 0:
            expected = divided(np.bincount(cell_layer, out_total * in_total, ties.n_layers), sizes)
            found = np.bincount(ties.layer, ties.weight * inside, ties.n_layers)
            layer_weights = _log_odds(found, expected, sizes)
            n_groups = max(sizes.sum() / expected.sum(), 1.001)
            staying = _likeliest_staying(agreement, copies.gap, n_groups)
            coupling = _coupling(staying, copies.gap, n_groups)
            gain = np.expm1(np.minimum(copies.link_weights(layer_weights, coupling), _STRONGEST))
            link_gain = gain.take(link)
            price = resolution * divided(layer_weights, sizes).take(cell_layer)

        # 2. A slot's log odds add up its links' evidence, less what degrees lead one to expect.
        factors = 1 + link_gain * messages[::-1]
        log_odds = -sent * (price * in_total).take(cell) - received * (price * out_total).take(cell)
        log_odds += np.bincount(entries.ravel(), np.log(factors).ravel(), len(slot))
        odds = np.exp(log_odds - np.maximum.reduceat(log_odds, chances.indptr[:-1]).take(slot))
        new = (odds / np.bincount(slot, odds).take(slot)).astype(np.float32)
        change = np.abs(new - chance).sum() / copies.n_slots
        chance = (chance + new) / 2  # damped, since all slots move at once

        # 3. The message along a link leaves out that link's own evidence.
        for end in range(2):
            whole = new.take(entries[end])
            without = whole / factors[end]
            total = np.maximum(1 - np.bincount(link, whole - without, n_links), 1 / (1 + gain))
            without /= total.astype(np.float32).take(link)
            messages[end] = 0.3 * messages[end] + 0.7 * np.minimum(without, 1)
        if change < _SETTLED and sweep >= 3:
            break
        if sweep % 3 == 2:
            same = np.minimum(np.bincount(link, messages[0] * messages[1], n_links), 1)
            inside = ((1 + gain) * same / (1 + gain * same))[:n_edges]
            agreement = same[n_edges:]
    chances.data = chance
    return Beliefs(
        chances, layer_weights, coupling, float(_coupling(staying, np.ones(1), n_groups)[0])
    )


def _most_probable(chances: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    highest = np.maximum.reduceat(chances.data, chances.indptr[:-1])
    best = np.flatnonzero(chances.data == np.repeat(highest, np.diff(chances.indptr)))
    first_best = best[np.searchsorted(best, chances.indptr[:-1])]
    return chances.indices[first_best].astype(int), np.minimum(highest, 1).astype(float)


def coupled_partitions(
    ties: Ties,
    shared: np.ndarray,
    layer_weights: np.ndarray,
    resolution: float,
    steps: np.ndarray | None,
    is_resolution_fixed: bool,
    n_communities: int | None,
    seed: int,
) -> Coupled:
    """Find a partition in each layer, and learn how strongly to couple them.

    `shared` is the best single partition of the nodes, at `resolution`. `steps` has each layer's
    time in usual steps, or is None if the layers have no order.
    """
    if not len(ties.layer):
        return Coupled(np.zeros(0, int), np.zeros(0), 0.0, resolution)
    rng = np.random.default_rng(seed)
    copies = Copies.of(ties, steps, rng)
    network = copies.modular(np.ones(ties.n_layers), 1 / np.maximum(copies.gap, 1))
    community = leiden(network, resolution, rng, numbered(shared[ties.slot_node])[1], 2)
    beliefs = _beliefs(copies, community, resolution)
    community, confidence = _most_probable(beliefs.chances)
    coupling = beliefs.usual_coupling / beliefs.layer_weights.take(ties.layer).mean()
    if steps is None:
        coupling *= 2 / ties.n_layers
    return Coupled(copies.connected(community), confidence, float(coupling), resolution)
