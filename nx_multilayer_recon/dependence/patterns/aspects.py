"""The statistics of the permutation test, one for each way in which layers can differ.

Each is a function of the layer that every entry is in, and knows nothing else of the layers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from ..._data.folds import Folds
from ..._data.tensor import Tensor
from ..._engine import rough_fits
from ..._utils.arrays import divided, grouped, numbered, shares
from .settings import SAMPLING, SPLITTING
from .shuffling import Shuffler

DENSITY = "density"
WEIGHTS = "weights"
ACTIVITY = "node activity"
PATTERNS = "community patterns"

_MOST_RATES = 20_000_000
_MOST_PRODUCTS = 1_000_000
_N_DENSITY_STEPS = 3


@dataclass(frozen=True)
class Aspects:
    """The likelihood ratio of independent to redundant is a density part plus a pattern part."""

    shuffler: Shuffler
    pool_layers: sparse.csr_array
    pool: np.ndarray
    first_end: np.ndarray  # of each node, or of each node and direction
    entry_of_end: np.ndarray
    ladder: Sequence[int]
    log_shares: np.ndarray | None  # (entries, L, K), if the fits were made on other pairs
    seed: int

    @classmethod
    def of(cls, tensor: Tensor, ladder: Sequence[int], seed: int) -> "Aspects":
        log_shares = None
        if len(tensor.counts) > SAMPLING.most_refitted:
            tensor, log_shares = _held_out(tensor, ladder, seed)
        shuffler = Shuffler.of(tensor)
        ends = np.append(tensor.source, tensor.target + tensor.n_nodes * tensor.directed)
        order, first = grouped(ends)
        entries = order % max(len(tensor.counts), 1)
        return cls(shuffler, *shuffler.distinct_pools(), first, entries, ladder, log_shares, seed)

    @property
    def names(self) -> list[str]:
        """Those of `direct`, and then of `refitted`."""
        return [DENSITY, WEIGHTS, ACTIVITY, ACTIVITY] + [PATTERNS] * len(self.ladder)

    @cached_property
    def is_weighted(self) -> bool:
        return self.shuffler.tensor.is_weighted

    @cached_property
    def _ends_in_table(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each end's row begins in a table of nodes by layers, and its degree ** -0.5."""
        degrees = np.diff(self.first_end)
        rows = np.arange(len(degrees)) * self.pool_layers.shape[1]
        return np.repeat(rows, degrees), np.repeat(degrees**-0.5, degrees)

    @cached_property
    def _pool_sizes(self) -> np.ndarray:
        return np.bincount(self.pool)

    @property
    def needs_refits(self) -> bool:
        return self.log_shares is None

    def direct(self, layer: np.ndarray) -> list[float]:
        """Return the statistics that need no fit."""
        L = self.pool_layers.shape[1]
        sizes = np.bincount(layer, minlength=L)
        weights, chi_square, leading = self.given_sizes(layer)
        # A shuffle may empty a thin layer, so the chi-square goes less its degrees of freedom.
        df = (len(self.first_end) - 2) * (np.count_nonzero(sizes) - 1)
        found = [self._density_part(sizes, self._pool_sizes), weights, chi_square - df, leading]
        if self.log_shares is not None:
            cells = self.log_shares.reshape(-1, len(self.ladder))
            own = cells.take(np.arange(0, len(cells), L) + layer, 0)
            found += list(self._on_own_scale(layer) @ own)
        return found

    def given_sizes(self, layer: np.ndarray) -> list[float]:
        """Return the statistic of the weights, and the two of node activity."""
        L = self.pool_layers.shape[1]
        sizes = np.bincount(layer, minlength=L)
        per_edge = 1 / np.maximum(sizes, 1)
        of_weights = 0.0
        if self.is_weighted:
            weights = self.shuffler.tensor.counts
            excess = np.bincount(layer, weights, L) - sizes * weights.mean()
            of_weights = excess**2 @ per_edge
        return [of_weights, *self._activity(layer.take(self.entry_of_end), per_edge / 2)]

    def refitted(self, layer: np.ndarray) -> list[float]:
        """Return the pattern part for each K. The redundant fit's term is the same each time."""
        tensor = self.shuffler.tensor
        weights = self._on_own_scale(layer)
        shuffled = replace(self.shuffler, tensor=replace(tensor, counts=weights)).with_layers(layer)
        fits = rough_fits(shuffled, self.ladder, self.seed)
        density = self._density_part(
            np.bincount(layer, weights, tensor.n_layers), np.bincount(self.pool, weights)
        )
        return [fit.log_likelihood - density for fit in fits]

    def _activity(self, layer_of_end: np.ndarray, per_end: np.ndarray) -> tuple[float, float]:
        """Return Pearson's chi-square of degrees by node and layer, and its largest component.

        Two camps of layers show in that component. It is 0 where it would take too long.
        """
        from ..._kernels.shuffles import pearson_sum

        n_ends, n_nodes, L = len(layer_of_end), len(self.first_end) - 1, len(per_end)
        if L * L * n_nodes > _MOST_PRODUCTS:
            by_node = pearson_sum(self.first_end, layer_of_end, per_end, np.zeros(L))
            return n_ends * (by_node - 1), 0.0
        # Correspondence analysis. Its largest eigenvalue is a trivial 1, from the margins.
        cell, scale = self._ends_in_table
        table = np.bincount(cell + layer_of_end, scale, n_nodes * L).reshape(n_nodes, L)
        by_layer = np.sqrt(per_end)
        inertias = np.linalg.eigvalsh(table.T @ table * by_layer * by_layer[:, None])[:-1]
        return n_ends * inertias.sum(), n_ends * inertias[-1]

    def _on_own_scale(self, layer: np.ndarray) -> np.ndarray:
        """Return weights whose mean is 1 in each layer, so that units are no pattern."""
        weights = self.shuffler.tensor.counts
        return (
            weights * divided(np.bincount(layer), np.bincount(layer, weights)).take(layer)
            if self.is_weighted
            else weights
        )

    def _density_part(self, totals: np.ndarray, by_pool: np.ndarray) -> float:
        """Return the log-likelihood gained by letting each layer have a density of its own."""
        density = np.ones(len(totals))
        if len(by_pool) < 2:  # without masks, half the G statistic of the totals, plus a constant
            filled = totals[totals > 0]
            return float(filled @ np.log(filled))
        for _ in range(_N_DENSITY_STEPS):
            density = divided(totals, (by_pool / (self.pool_layers @ density)) @ self.pool_layers)
        gain = totals[totals > 0] @ np.log(density[totals > 0])
        return float(gain - by_pool @ np.log(self.pool_layers @ density))


def _held_out(tensor: Tensor, ladder: Sequence[int], seed: int) -> tuple[Tensor, np.ndarray]:
    """Return a sample of pairs, and how fits to other pairs share each among the layers."""
    rng = np.random.default_rng(seed)
    L = tensor.n_layers
    folds = Folds.of_pairs(tensor, SPLITTING.n_folds(tensor), rng)
    sample = tensor.keep(folds.of(tensor.layer, tensor.source, tensor.target) == 0)
    most = min(SAMPLING.most_permuted, _MOST_RATES // (L * len(ladder)))
    if len(sample.counts) > most:  # all pairs of some nodes, so that their activity still shows
        turn = rng.random(tensor.n_nodes)
        turn = np.minimum(turn[sample.source], turn[sample.target])
        sample = sample.keep(turn <= np.partition(turn, most)[most])
    log_shares = np.zeros((len(sample.counts), L, len(ladder)), np.float32)
    keys, pair = numbered(sample.pair_keys(sample.source, sample.target))
    source, target = np.divmod(keys, sample.n_nodes)
    fits = rough_fits(folds.hiding(tensor, 0), ladder, seed)
    for out, fit in zip(np.moveaxis(log_shares, 2, 0), fits, strict=True):
        factors = fit.factors.normalised().smoothed()
        patterns = shares(factors.G, axis=(1, 2))  # so that density plays no part
        patterns += 0.1 * patterns.mean(axis=0)  # or one edge of rate 0 would decide
        rates = factors.community_pairs(source, target, directed=True) @ patterns.reshape(L, -1).T
        out[:] = np.log(shares(rates) + 1e-12, dtype=np.float32).take(pair, 0)
    return sample, log_shares
