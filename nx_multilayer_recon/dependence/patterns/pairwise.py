"""Which two layers differ in more than their density?

Under the null, a pair's expected counts x_a and x_b are in one proportion everywhere. With s the
first layer's share of the two totals, ``d = x_a - s (x_a + x_b)`` then has the mean 0. So has the
sum of ``d d'`` over different pairs in the same cell of a partition, whatever the overlap of the
layers and the law of their weights (compare Chen and Qin, Ann. Statist. 38, 2010).
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._data.conversion import to_tensor
from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor, from_matrices
from ..._data.unobserved import Missing
from ..._engine import n_communities_for, rough_fits
from ..._kernels.layout import PairwiseScratch
from ..._utils.arrays import divided, numbered, positions_among
from ..._utils.checks import proportion
from ..._utils.display import HasTable, Table, counted
from ..._utils.memory import require_memory
from ..._utils.parallel import Workers, run_here
from ..._utils.seeds import Seed, root_seed
from ...exceptions import InputError
from ...graph import Network
from ..resampling import holm
from ..scaling import bounded_weights
from .aspects import ACTIVITY, PATTERNS

_BY_COMMUNITY = 0  # the other two partitions are by node


@dataclass(frozen=True, eq=False, repr=False)
class LayerComparison(HasTable):
    """The result of `compare_layers`.

    Attributes
    ----------
    layers : tuple
        The names of the rows and columns.
    pvalues : (L, L) array
        Adjusted by Holm's method, so that the chance of any false alarm is at most the level.
    effects : (L, L) array
        Cramer's V, less what sampling alone gives. At 0 the layers put their edges in the same
        places, and at 1 the place of an edge tells its layer. It is NaN for an empty layer.
    """

    layers: tuple[Hashable, ...]
    pvalues: np.ndarray
    effects: np.ndarray
    _is_by_node: np.ndarray
    _sizes: np.ndarray
    _alpha: float

    @property
    def table(self) -> Table:
        """A row for each two layers, the largest effects first, with where they differ most."""
        a, b = np.triu_indices(len(self.layers), 1)
        order = np.argsort(-self.effects[a, b], kind="stable")
        a, b = a[order], b[order]
        where = np.where(self._is_by_node[a, b], ACTIVITY, PATTERNS).astype(object)
        where[~(self.pvalues[a, b] <= self._alpha)] = None
        names = [[self.layers[k] for k in ends.tolist()] for ends in (a, b)]
        figures = self.effects[a, b], self.pvalues[a, b], where, self._sizes[a], self._sizes[b]
        rows = list(zip(*names, *(values.tolist() for values in figures), strict=True))
        columns = "layer", "other", "effect", "p", "most clearly in", "edges", "other edges"
        return Table(
            columns,
            rows,
            "Each two layers, with p adjusted for their number",
            index=2,
            has_pvalues=True,
        )

    def __repr__(self) -> str:
        pvalues = self.pvalues[np.triu_indices(len(self.layers), 1)]
        return (
            f"<LayerComparison: {np.count_nonzero(pvalues <= self._alpha):,} of "
            f"{counted(len(pvalues), 'pair')} of layers differ at level {self._alpha:g}>"
        )

    def __str__(self) -> str:
        return str(self.table)


def compare_layers(
    M: Network,
    n_communities: int | None = None,
    *,
    alpha: float = 0.05,
    missing: Missing = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LayerComparison:
    """Test every two layers for a difference in where their edges lie, whatever their densities.

    Edges are counted by sender, by receiver, and by pair of communities of the merged layers.
    Patterns that cancel in the merged layers escape it; `layer_dependence` finds those.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n_communities : int, optional
        K. By default it is counted, within 2 to 10: by Louvain or, past 10,000 nodes, by a gap
        in the spectrum.
    alpha : float
        The level at which two layers are said to differ.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. Two layers are compared on the pairs that
        both observe.
    weight : str, optional
        The edge attribute that holds weights. Each layer's are put on a scale of their own.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LayerComparison

    See Also
    --------
    layer_dependence : One verdict on all layers.
    group_layers : Which layers belong together.
    draw_comparison : The effects as a heat map.

    References
    ----------
    Chen and Qin, "A two-sample test for high-dimensional data with applications to gene-set
    testing", Ann. Statist. 38, 808 (2010).

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> nxm.compare_layers(M, seed=0)
    <LayerComparison: 4 of 6 pairs of layers differ at level 0.05>
    """
    alpha = proportion("alpha", alpha)
    tensor = to_tensor(M, weight, missing)
    root = root_seed(seed)
    L = tensor.n_layers
    if L < 2:
        raise InputError("comparing layers needs at least two of them")
    require_memory(400 * L * L, f"Comparing {L:,} layers", "Select fewer layers.")
    K = n_communities_for(tensor, n_communities, root, n_jobs, progress)
    lay_out = partial(_laid_out, bounded_weights(tensor.without_isolated()), K, root)
    (linked,) = run_here([lay_out], "communities", n_jobs, progress)
    rows = Workers(linked, n_jobs, progress).map(_sums_of_row, range(L), "layers")
    a, b = np.triu_indices(L, 1)
    pvalues, effects = _judged(np.array(list(rows))[a, b])

    def matrix(values: np.ndarray, diagonal: float) -> np.ndarray:
        square = np.full((L, L), diagonal, values.dtype)
        square[a, b] = square[b, a] = values
        return square

    # Bonferroni over the three partitions, and then Holm over the pairs of layers.
    least = np.minimum(pvalues.shape[1] * pvalues.min(axis=1), 1)
    sizes = np.array([LayerPairs(tensor, layer).n_edges for layer in range(L)])
    is_by_node = matrix(pvalues.argmin(axis=1) != _BY_COMMUNITY, False)
    return LayerComparison(
        tensor.layers,
        matrix(holm(least), 1),
        matrix(effects.max(axis=1), 0),
        is_by_node,
        sizes,
        alpha,
    )


class _LinkedPairs(NamedTuple):
    """The arguments of `compare_with_later`. An entry is an edge of one layer."""

    first_entry: np.ndarray  # of each layer
    pair: np.ndarray  # of each entry
    counts: np.ndarray  # of each entry
    reverse: np.ndarray  # of each pair
    cell: np.ndarray  # partitions x pairs
    mask_of_layer: np.ndarray
    is_observed: np.ndarray  # masks x pairs


def _laid_out(tensor: Tensor, K: int, seed: int) -> _LinkedPairs:
    """Number the linked pairs, and put each into a cell of three partitions."""
    N = max(tensor.n_nodes, 1)
    keys, pair = numbered(tensor.pair_keys(tensor.source, tensor.target))
    source, target = np.divmod(keys, N)
    reverse = positions_among(tensor.pair_keys(target, source), keys)

    # The partitions are by pair of communities, by one end, and by the other.
    sends, receives = _communities(tensor, min(K, N), seed)
    if tensor.directed:  # the two directions of a pair may be correlated, so they share no cell
        block = sends[source] * K + receives[target]
        block_of_reverse = sends[target] * K + receives[source]
        is_second = (source > target) & (block == block_of_reverse)
        cell = np.array([block + K * K * is_second, source, target], np.int64)
    else:
        low, high = np.sort([sends[source], sends[target]], axis=0)
        rank = _rank_by_degree(source, target, N, seed)
        hub, other = np.where(rank[source] > rank[target], [source, target], [target, source])
        cell = np.array([low * K + high, hub, other], np.int64)

    masks = list({id(mask): mask for mask in tensor.masks}.values())
    return _LinkedPairs(
        first_entry=np.append(0, np.cumsum(tensor.layer_sizes())),
        pair=pair,
        counts=tensor.counts,
        reverse=reverse,
        cell=cell,
        mask_of_layer=np.array([masks.index(mask) for mask in tensor.masks]),
        is_observed=np.array([~mask.hides(source, target) for mask in masks]),
    )


def _rank_by_degree(source: np.ndarray, target: np.ndarray, n_nodes: int, seed: int) -> np.ndarray:
    """Ties go by longer walks and then by lot, so the order of nodes decides nothing."""
    ends = np.append(source, target)
    walks = [np.bincount(ends, minlength=n_nodes)]  # of the lengths 1, 2 and 3, from each node
    for _ in range(2):
        walks.append(np.bincount(ends, walks[-1][np.append(target, source)], n_nodes))
    lot = np.random.default_rng(seed).random(n_nodes)
    return np.argsort(np.lexsort((lot, *reversed(walks))))


def _communities(tensor: Tensor, K: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Fit the merged layers, which do not know which layer an edge came from."""
    if not len(tensor.counts):
        return np.zeros(0, int), np.zeros(0, int)
    summed = tensor.weighted_sum(np.ones(tensor.n_layers))
    merged = from_matrices([summed], tensor.nodes, (0,), (tensor.directed,))
    (fit,) = rough_fits(merged, [K], seed)
    out, into = (fit.factors.expected_edges(way).argmax(axis=1) for way in ("out", "in"))
    return out, into


def _sums_of_row(linked: _LinkedPairs, layer: int) -> np.ndarray:
    """Return the seven sums that `_judged` names, for each later layer and each partition."""
    from ..._kernels.pairwise import compare_with_later

    n_partitions, n_pairs = linked.cell.shape
    scratch = PairwiseScratch(
        own=np.zeros(n_pairs + 1),
        other=np.zeros(n_pairs + 1),
        difference=np.zeros(n_pairs + 1),
        listed=np.zeros(n_pairs + 1, int),
        by_cell=np.zeros((linked.cell.max(initial=0) + 1, 5)),
    )
    sums = np.zeros((len(linked.mask_of_layer), n_partitions, 7))
    compare_with_later(layer, scratch, sums, *linked)
    return sums


def _judged(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a p-value and an effect for each two layers and each partition."""
    from scipy.special import chdtrc

    products, variance, n_cells, squares, reciprocal, total_a, total_b = np.moveaxis(sums, -1, 0)
    total = total_a + total_b
    dispersion = divided(squares, total)
    # The first estimate is too small where a thin layer's edges happen to share no cell.
    variance = 2 * np.maximum(variance, dispersion**2 * n_cells)
    # A pair and its reverse are correlated, and so are the products that they enter.
    variance *= 1 + divided(reciprocal, squares) ** 2
    is_testable = (n_cells > 1e-9) & (dispersion > 1e-12)
    # Refer the U-statistic to a chi-square with the same first two moments.
    df = np.maximum(n_cells, 1)
    chi_square = df + np.sqrt(2 * df) * divided(products, np.sqrt(variance))
    pvalues = np.where(is_testable, chdtrc(df, np.maximum(chi_square, 0)), 1)
    squared_effects = divided(products * total, total_a * total_b, np.nan)
    return pvalues, np.sqrt(np.clip(squared_effects, 0, 1))
