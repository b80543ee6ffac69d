"""Which layers to keep, and what dropping each of the others loses."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._data.conversion import to_tensor
from .._data.layers import layer_positions
from .._data.pairs import LayerPairs
from .._data.unobserved import Missing
from .._utils.arrays import divided, entries_at
from .._utils.checks import proportion, whole_number
from .._utils.display import ShownAsTable, Table
from .._utils.ranking import auc
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import Network
from ..similarity.coverage import Coverage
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
    """

    layers: list[Hashable]
    coverage: float
    table: Table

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
    ties = Coverage(bounded_weights(tensor))
    gains = [ties.add(fixed[turn] if turn < len(fixed) else ties.best()) for turn in range(L)]
    covered = np.minimum(divided(np.cumsum(gains), np.sum(gains), 1.0), 1)
    n = min(n or max(int(np.searchsorted(covered, wanted - 1e-9)) + 1, len(fixed)), L)

    is_kept = np.isin(np.arange(L), ties.chosen[:n])
    in_all = np.bincount(ties.pair)[ties.pair]
    in_kept = np.bincount(ties.pair, is_kept[tensor.layer])[ties.pair]
    votes = tensor.unweighted().weighted_sum(1.0 * is_kept)
    rows = []
    for layer, so_far in zip(ties.chosen, covered.tolist(), strict=True):
        pairs, entries = LayerPairs(tensor, layer), tensor.entries_of(layer)
        once = pairs.directed | (tensor.source[entries] < tensor.target[entries])
        alone, lost = (int((once & x).sum()) for x in (in_all[entries] == 1, in_kept[entries] == 0))
        dropped = (None, None) if is_kept[layer] else (lost, _predicted(pairs, votes, rng))
        rows.append(
            (tensor.layers[layer], bool(is_kept[layer]), pairs.n_edges, so_far, alone, *dropped)
        )
    table = Table(("layer", "keep", "edges", "coverage", "only here", "lost", "auc"), rows, index=1)
    return LayersToKeep([row[0] for row in rows[:n]], float(covered[n - 1]), table)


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
