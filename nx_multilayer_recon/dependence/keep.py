"""Which layers to keep, and what dropping each of the others loses."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.layers import layer_positions
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._data.unobserved import Missing
from .._utils.arrays import divided, entries_at
from .._utils.checks import proportion, whole_number
from .._utils.display import ShownAsTable, Table, in_words, printable
from .._utils.ranking import auc
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import Network
from ..similarity.coverage import Coverage
from ..similarity.overlap import shared_edge_counts
from .scaling import bounded_weights

_MOST_JUDGED = 2000  # edges of a dropped layer, and as many non-edges


@dataclass(frozen=True, eq=False, repr=False)
class LayersToKeep(ShownAsTable):
    """The result of `layers_to_keep`.

    Attributes
    ----------
    layers : list
        The layers to keep, best first.
    coverage : float
        Their share of the ties, which are the pairs that any layer links.
    table : Table
        All layers in the order of choice. "coverage" is that of a layer and those above it, and
        "only here" counts the ties that no other layer has. For a dropped layer, "lost" counts
        its ties that no kept layer has, and "auc" tells how well the kept layers predict it.
    reversed : list
        The layers that were read backwards, because they mirror another.
    """

    layers: list[Hashable]
    coverage: float
    table: Table
    reversed: list[Hashable]

    def to_pandas(self) -> Any:
        """Return `table` as a DataFrame, indexed by layer."""
        return self.table.to_pandas()

    def __repr__(self) -> str:
        kept = f"{len(self.layers)} of {len(self.table)}"
        return f"<LayersToKeep: {kept}, with {self.coverage:.0%} of the ties>"

    def __str__(self) -> str:
        return str(self.table)

    def _summary(self) -> Table:
        return self.table


def layers_to_keep(
    M: Network,
    n: int | None = None,
    *,
    keep: Iterable[Hashable] = (),
    coverage: float = 0.9,
    missing: Missing = None,
    weight: Hashable = None,
    seed: Seed = 0,
) -> LayersToKeep:
    """Choose the survey questions or products that between them have the most ties.

    Each layer in turn is the one that links the most pairs that those before it do not.
    A layer that mirrors another, as "borrows from" does "lends to", is read backwards. Where an
    undirected layer links two nodes, their edges in either direction are that one tie.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n : int, optional
        How many to keep. By default as many as it takes to reach `coverage`.
    keep : iterable of layer names
        Layers that must stay. They come first, and count towards `n`.
    coverage : float
        The share of all ties to reach, up to 1.
    missing : Unobserved, optional
        Pairs that nobody looked at, which count neither as edges nor as non-edges: see
        `unobserved`.
    weight : str, optional
        The edge attribute that holds weights. A tie is then worth its largest, each on its
        layer's scale.
    seed : int
        Only for the sample behind the column "auc". The choice involves no chance.

    Returns
    -------
    LayersToKeep

    Examples
    --------
    >>> M = {"path": nx.path_graph(4), "cycle": nx.cycle_graph(4), "star": nx.star_graph(3)}
    >>> nxm.layers_to_keep(M).layers
    ['cycle', 'star']
    """
    tensor, rng = to_tensor(M, weight, missing), np.random.default_rng(root_seed(seed))
    L, fixed = tensor.n_layers, list(dict.fromkeys(layer_positions(keep, tensor.layers)))
    wanted = proportion("coverage", coverage, allow_one=True)
    if n is not None and whole_number("n", n) < len(fixed):
        raise InputError(f"keep names {len(fixed)} layers, which is more than n={n}")
    is_reversed = _mirrored_layers(tensor)
    ties = Coverage(bounded_weights(tensor), is_reversed)
    gains = [ties.add(fixed[turn] if turn < len(fixed) else ties.best()) for turn in range(L)]
    covered = np.minimum(divided(np.cumsum(gains), np.sum(gains), 1.0), 1)
    n = min(n or max(int(np.searchsorted(covered, wanted - 1e-9)) + 1, len(fixed)), L)

    is_kept = np.isin(np.arange(L), ties.chosen[:n])
    n_layers_of_tie = ties.layers_by_tie.sum(axis=1)
    n_kept_of_tie = ties.layers_by_tie @ is_kept
    votes = tensor.unweighted().weighted_sum(1.0 * (is_kept & ~is_reversed))
    if is_reversed.any():
        votes = votes + tensor.unweighted().weighted_sum(1.0 * (is_kept & is_reversed)).T
    rows = []
    for layer, so_far in zip(ties.chosen, covered.tolist(), strict=True):
        pairs = LayerPairs(tensor, layer)
        own = ties.ties_of(layer)
        only_here = int(np.count_nonzero(n_layers_of_tie[own] == 1))
        lost = predicted = None
        if not is_kept[layer]:
            lost = int(np.count_nonzero(n_kept_of_tie[own] == 0))
            predicted = _predicted(pairs, votes.T.tocsr() if is_reversed[layer] else votes, rng)
        name = tensor.layers[layer]
        rows.append((name, bool(is_kept[layer]), pairs.n_edges, so_far, only_here, lost, predicted))
    backwards = list(compress(tensor.layers, is_reversed))
    caption = f"Read backwards, as mirrors of other layers: {printable(in_words(backwards))}"
    columns = "layer", "keep", "edges", "coverage", "only here", "lost", "auc"
    table = Table(columns, rows, caption if backwards else "", index=1)
    return LayersToKeep([row[0] for row in rows[:n]], float(covered[n - 1]), table, backwards)


def _mirrored_layers(tensor: Tensor) -> np.ndarray:
    """Mark the layers that ask for another layer's ties from the other end.

    "Borrows from" mirrors "lends to". A layer is a mirror if reversing it more than halves the
    edges that are in only one of the two. Of two mirrors, the larger keeps its direction.
    """
    is_reversed = np.zeros(tensor.n_layers, bool)
    if sum(tensor.layer_is_directed) < 2:
        return is_reversed
    sizes = tensor.layer_sizes()
    both_sizes = sizes[:, None] + sizes
    unshared, unshared_reversed = (both_sizes - 2 * shared for shared in shared_edge_counts(tensor))
    is_mirror = 2 * unshared_reversed < unshared
    largest_first = np.argsort(-sizes, kind="stable")
    for turn, layer in enumerate(largest_first):
        earlier = largest_first[:turn]
        mirrors = earlier[is_mirror[layer, earlier]]
        if len(mirrors):
            closest = mirrors[unshared_reversed[layer, mirrors].argmin()]
            is_reversed[layer] = not is_reversed[closest]
    return is_reversed


def _predicted(
    pairs: LayerPairs, votes: sparse.csr_array, rng: np.random.Generator
) -> float | None:
    """Rank pairs by the kept layers that link them, then the reverse, then their ends' degrees."""
    edges = np.array(pairs.edges)[:, rng.permutation(pairs.n_edges)[:_MOST_JUDGED]]
    non_edges = pairs.sample_non_edges(_MOST_JUDGED, rng)[:2]
    if not (edges.size and len(non_edges[0])):
        return None
    degree = votes.sum(axis=0) + votes.sum(axis=1) + 1

    def scores(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        back = entries_at(votes, v, u)
        back = np.sign(back) / 2 if pairs.directed else back
        return entries_at(votes, u, v) + back + degree[u] * degree[v] / (4 * degree.max() ** 2)

    return auc(scores(*edges), scores(*non_edges))
