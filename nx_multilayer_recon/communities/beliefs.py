"""Belief propagation in a planted partition whose nodes change community at random.

See Ghasemian et al., PRX 6, 031005 (2016). A link, be it an edge or a coupling, multiplies the odds
that its ends share a community by 1 plus its gain. A slot has chances only for the communities
near it, its candidates, so memory follows the edges however many communities there are.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._utils.arrays import divided, divided_rows, numbered
from .._utils.parallel import stop_if_cancelled
from .copies import Copies

_LEAST_SHARE = 1 / 20  # of a slot's links that a community must have to be a candidate
_WEAKEST, _STRONGEST = 0.05, 12.0  # log odds from a link; single precision can divide out no more
_BORROWED = 10  # links of the average layer, so that a thin one is not judged alone
_MOST_ROUNDS, _SWEEPS_PER_ROUND, _EM_STEPS = 10, 3, 8
_SETTLED = 2e-3  # the mean change of a slot's chances in a sweep


class Beliefs(NamedTuple):
    chances: sparse.csr_array  # slots x communities
    layer_weights: np.ndarray  # the log odds from an edge of mean weight
    coupling: float  # the log odds from a coupling over a usual step
    evidence: float  # the log likelihood of the edges, above that of degrees alone


def beliefs_from(
    copies: Copies, community: np.ndarray, resolution: float, fixed_weights: np.ndarray | None
) -> Beliefs:
    """Start from a partition, and alternate between the model's rates and the slots' chances."""
    state = _Propagation(copies, community, resolution)
    ties = copies.ties
    is_inside = community.take(ties.slots[0]) == community.take(ties.slots[1])
    inside = np.bincount(ties.layer, ties.weight * is_inside, ties.n_layers)
    for n_rounds in range(_MOST_ROUNDS):
        # 1. An edge counts by its layer's log of the rate inside communities over that outside.
        expected = state.expected()
        rate_in, rate_out = _rates(inside, expected, copies.sizes)
        layer_weights = np.maximum(np.log(rate_in / rate_out), _WEAKEST)
        if fixed_weights is not None:
            scale = (layer_weights * fixed_weights) @ copies.sizes
            layer_weights = fixed_weights * scale / (fixed_weights**2 @ copies.sizes)
        state.weigh_edges(layer_weights)

        # 2. A coupling counts by how often copies in its two layers agree.
        n_groups = max(copies.sizes.sum() / expected.sum(), 1)
        odds = n_groups * state.agreement()
        staying = _likeliest_staying(odds, copies.gap)
        kept = _kept_between_layers(odds, staying**copies.gap, copies.layer_pair)
        share = copies.shares_given(kept)
        state.weigh_couplings(share * _coupling(kept, n_groups))

        # 3. Pass messages, and count the weight that then lies inside communities.
        for _ in range(_SWEEPS_PER_ROUND):
            stop_if_cancelled()
            change = state.sweep()
        same = np.bincount(state.link, state.joint_chances(), state.n_links)[: state.n_edges]
        inside = np.bincount(ties.layer, ties.weight * same, ties.n_layers)
        if n_rounds and change < _SETTLED:
            break

    # Bethe's approximation of the evidence: the fit, less the cost of describing the partition.
    rate_in, rate_out = _rates(inside, state.expected(), copies.sizes)
    fit = inside * np.log(rate_in) + (copies.sizes - inside) * np.log(rate_out)
    if fixed_weights is not None:
        fit *= fixed_weights
    evidence = fit.sum() + state.log_prior(kept, share) + state.entropy()
    coupling = _coupling(np.array(staying), n_groups)
    return Beliefs(state.chances, layer_weights, float(coupling), float(evidence))


def _rates(
    inside: np.ndarray, expected: np.ndarray, total: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each layer's weight inside communities and outside, over what degrees predict."""

    def share(part: np.ndarray) -> np.ndarray:
        part = np.minimum(part, total)
        average = (part.sum() + 0.5) / (total.sum() + 1)
        return (part + _BORROWED * average) / (total + _BORROWED)

    found, by_chance = share(inside), share(expected)
    return found / by_chance, (1 - found) / (1 - by_chance)


def _coupling(kept: np.ndarray, n_groups: float | np.ndarray) -> np.ndarray:
    """Return the log odds for one community, if a share is kept and the rest draw theirs anew."""
    return np.log1p(n_groups * kept / (1 - kept))


def _likeliest_staying(odds: np.ndarray, gap: np.ndarray) -> float:
    """Fit the share that is kept in a step, to how much likelier than chance copies agree."""
    from scipy.optimize import minimize_scalar

    def loss(log_rate: float) -> float:
        rate = np.exp(log_rate)
        # One change and one stay are added, so that few couplings give no certainty.
        prior = np.log(-np.expm1(-rate)) - rate
        return -np.log1p(np.exp(-rate * gap) * (odds - 1)).sum() - prior

    best = minimize_scalar(loss, bounds=(-10, 2), method="bounded", options={"xatol": 0.05})
    return float(np.exp(-np.exp(best.x)))


def _kept_between_layers(odds: np.ndarray, usual: np.ndarray, layer_pair: np.ndarray) -> np.ndarray:
    """Let each pair of layers depart from the usual share that is kept, by a few steps of EM."""
    n_couplings = np.bincount(layer_pair).take(layer_pair)
    kept = usual
    for _ in range(_EM_STEPS):
        n_kept = np.bincount(layer_pair, kept * odds / (1 - kept + kept * odds)).take(layer_pair)
        kept = (n_kept + _BORROWED * usual) / (n_couplings + _BORROWED)
    return kept


def _candidates(copies: Copies, community: np.ndarray) -> sparse.csr_array:
    """Return first chances: most for a slot's own community, and the rest for its neighbours'."""
    n = copies.n_slots
    own = sparse.csr_array((np.ones(n, np.float32), community, np.arange(n + 1)))
    near = copies.matrix(copies.link_weights(np.ones(copies.ties.n_layers), np.ones(1))) @ own
    near = divided_rows(near, near.sum(axis=1))
    near.data[near.data < _LEAST_SHARE] = 0
    chances = sparse.csr_array(0.8 * own + 0.2 * near, dtype=np.float32)
    chances.sum_duplicates()
    return chances


def _common_candidates(
    chances: sparse.csr_array, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """List the candidates that both ends of a link have: the link, and their two entries."""
    entries = chances.copy()
    entries.data = np.arange(1, chances.nnz + 1, dtype=np.int32)
    first, second = entries[ends[0]], entries[ends[1]]
    first, second = first.multiply(second.sign()), second.multiply(first.sign())
    link = np.repeat(np.arange(ends.shape[1]), np.diff(first.indptr))
    return link, np.array([first.data, second.data], np.intp) - 1


class _Propagation:
    """The slots' chances, and two messages for each candidate that the ends of a link share."""

    def __init__(self, copies: Copies, community: np.ndarray, resolution: float) -> None:
        ties = copies.ties
        self.copies, self.resolution = copies, resolution
        self.n_edges, self.n_links = len(ties.layer), copies.ends.shape[1]
        self.chances = _candidates(copies, community)
        self.slot = np.repeat(np.arange(copies.n_slots), np.diff(self.chances.indptr))
        self.degrees = copies.degrees.take(self.slot)

        # A cell is a community in a layer.
        label = self.chances.indices.astype(np.int64)
        keys, self.cell = numbered(label * ties.n_layers + ties.slot_layer.take(self.slot))
        self.cell_layer = keys % ties.n_layers
        self.price = np.zeros(len(keys))  # in log odds, of a unit product of degrees

        self.link, self.entries = _common_candidates(self.chances, copies.ends)
        self.messages = self.chances.data.take(self.entries)  # an end's chances without the link
        self.of_edges = slice(np.searchsorted(self.link, self.n_edges))
        self.of_couplings = slice(self.of_edges.stop, None)
        self.gain = np.zeros(self.n_links, np.float32)

    def weigh_edges(self, layer_weights: np.ndarray) -> None:
        ties = self.copies.ties
        log_odds = ties.weight * layer_weights.take(ties.layer)
        self.gain[: self.n_edges] = np.expm1(np.minimum(log_odds, _STRONGEST))
        self.price = self.resolution * divided(layer_weights, self.copies.sizes)[self.cell_layer]

    def weigh_couplings(self, log_odds: np.ndarray) -> None:
        self.gain[self.n_edges :] = np.expm1(np.minimum(log_odds, _STRONGEST))

    def expected(self) -> np.ndarray:
        """Return each layer's weight inside communities that degrees predict."""
        sent, received = self._totals()
        products = np.bincount(self.cell_layer, sent * received, len(self.copies.sizes))
        return divided(products, self.copies.sizes)

    def agreement(self) -> np.ndarray:
        """Return for each coupling the chance that its copies agree, were it not for itself.

        Where couplings form loops, the others would vouch for it, so only the edges are asked.
        """
        part = self.of_couplings
        if self.copies.is_chain and self.gain[self.n_edges :].any():
            first, second = self.messages[:, part]
        else:
            alone = self._chances_given(self._factors(self.of_edges))
            first, second = alone.take(self.entries[:, part])
        return np.bincount(self.link[part], first * second, self.n_links)[self.n_edges :]

    def joint_chances(self) -> np.ndarray:
        """Return for each common candidate the chance that both ends of its link are in it."""
        scale = (1 + self.gain) / self._link_totals()
        return self.messages[0] * self.messages[1] * scale.take(self.link)

    def log_prior(self, kept: np.ndarray, counted: np.ndarray) -> float:
        """Return the mean log chance of a partition, if a copy is kept or drawn by size."""
        sizes = np.bincount(self.chances.indices, self.chances.data) + 1e-9
        share = sizes / sizes.sum()
        coupling = self.link[self.of_couplings] - self.n_edges
        own_share = share[self.chances.indices[self.entries[0, self.of_couplings]]]
        reward = self.joint_chances()[self.of_couplings] * _coupling(kept[coupling], 1 / own_share)
        of_couplings = np.log1p(-kept) + np.bincount(coupling, reward, len(kept))
        return float(sizes @ np.log(share) + of_couplings @ counted)

    def entropy(self) -> float:
        """Return the slots' entropies less what the ends of each link have in common."""
        from scipy.special import entr

        factors = self._factors(slice(None))
        chance = self._chances_given(factors).astype(float)
        common = self.joint_chances() @ np.log1p(self.gain).take(self.link)
        common += np.log(self._link_totals()).sum()
        common -= np.sum(chance.take(self.entries) * np.log(factors))
        return float(entr(chance).sum() - common)

    def sweep(self) -> float:
        """Update all messages at once, damped lest they swing. Return the mean change."""
        factors = self._factors(slice(None))
        new = self._chances_given(factors)
        for message, entries, factor in zip(self.messages, self.entries, factors, strict=True):
            whole = new.take(entries)
            without = whole / factor
            total = 1 - np.bincount(self.link, whole - without, self.n_links).astype(np.float32)
            without /= np.maximum(total, 1 / (1 + self.gain)).take(self.link)
            message += 0.7 * (np.minimum(without, 1) - message)
        change = new - self.chances.data
        self.chances.data += change / 2
        return float(np.abs(change).sum() / self.copies.n_slots)

    def _link_totals(self) -> np.ndarray:
        same = np.bincount(self.link, self.messages[0] * self.messages[1], self.n_links)
        return 1 + self.gain * np.minimum(same, 1)

    def _totals(self) -> tuple[np.ndarray, np.ndarray]:
        degrees = self.degrees * self.chances.data
        return np.bincount(self.cell, degrees.real), np.bincount(self.cell, degrees.imag)

    def _factors(self, part: slice) -> np.ndarray:
        """Return by how much the other end of each link raises a candidate's odds."""
        return 1 + self.gain.take(self.link[part]) * self.messages[::-1, part]

    def _chances_given(self, factors: np.ndarray) -> np.ndarray:
        """Add up the evidence of the first links, less what degrees lead one to expect."""
        sent, received = self._totals()
        log_odds = -self.degrees.real * (self.price * received).take(self.cell)
        log_odds -= self.degrees.imag * (self.price * sent).take(self.cell)
        for entries, factor in zip(self.entries, factors, strict=True):
            log_odds += np.bincount(entries[: len(factor)], np.log(factor), len(log_odds))
        highest = np.maximum.reduceat(log_odds, self.chances.indptr[:-1])
        odds = np.exp(log_odds - highest.take(self.slot))
        return (odds / np.bincount(self.slot, odds).take(self.slot)).astype(np.float32)
