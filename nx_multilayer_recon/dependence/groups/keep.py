"""Which layers to keep, and what dropping each of the others loses."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse

from ..._data.conversion import to_tensor
from ..._data.layers import layer_positions
from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._data.two_mode import on_possible_pairs
from ..._data.unobserved import Missing
from ..._utils.arrays import divided, entries_at
from ..._utils.checks import proportion, whole_number
from ..._utils.display import ShownAsTable, Table, in_words, printable
from ..._utils.ranking import auc
from ..._utils.seeds import Seed, steady_seed
from ...exceptions import InputError
from ...graph import Network
from ...similarity.coverage import Coverage, best_layer
from ...similarity.overlap import shared_edge_counts
from ..scaling import bounded_weights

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
        """Return `table` as a DataFrame, indexed by layer.

        Returns
        -------
        pandas.DataFrame
        """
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
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LayersToKeep:
    """Choose the survey questions or products that between them have the most ties.

    Each layer in turn is the one that links the most pairs that those before it do not.
    A layer that mirrors another, as "borrows from" does "lends to", is read backwards. Where an
    undirected layer links two nodes, their edges in either direction are that one tie.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives the pooled answer, as a `StudyLayersToKeep`.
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
    seed : int, optional
        Only for the sample behind the column "auc". The choice involves no chance.
    n_jobs : int, optional
        For a Study: the number of networks to run at once, or -1 for all cores.
    progress : bool, optional
        For a Study: whether to show a bar. By default a terminal or notebook gets one when slow.

    Returns
    -------
    LayersToKeep

    See Also
    --------
    group_layers : Finds the layers that could be merged.
    draw_coverage : Draws the share of the ties as layers are added.

    Examples
    --------
    >>> M = {"path": nx.path_graph(4), "cycle": nx.cycle_graph(4), "star": nx.star_graph(3)}
    >>> nxm.layers_to_keep(M).layers
    ['cycle', 'star']
    """
    return Choice([to_tensor(M, weight, missing)], n, keep, coverage).result(steady_seed(seed))


class Choice:
    """The greedy order of the layers, for the ties of one network or of several together."""

    def __init__(
        self, tensors: Sequence[Tensor], n: int | None, keep: Iterable[Hashable], coverage: float
    ) -> None:
        self._tensors = tensors
        self._names = tensors[0].layers
        L = len(self._names)
        fixed = list(dict.fromkeys(layer_positions(keep, self._names)))
        wanted = proportion("coverage", coverage, allow_one=True)
        if n is not None and whole_number("n", n) < len(fixed):
            raise InputError(f"keep names {len(fixed)} layers, which is more than n={n}")
        self._is_reversed = _mirrored_layers(tensors)
        self._ties = [Coverage(bounded_weights(tensor), self._is_reversed) for tensor in tensors]

        # A layer is judged in the networks that asked for it.
        has_layer = np.array([tensor.is_layer_observed() for tensor in tensors])
        worth = np.array([ties.worth.sum() for ties in self._ties])
        scale = divided(worth.sum(keepdims=True), worth @ has_layer)
        sizes = np.sum([ties.sizes for ties in self._ties], axis=0)
        self.order: list[int] = []
        gains = []
        for turn in range(L):
            offered = scale * np.sum([ties.gains for ties in self._ties], axis=0)
            self.order.append(
                fixed[turn] if turn < len(fixed) else best_layer(offered, sizes, self.order)
            )
            gains.append([ties.add(self.order[-1]) for ties in self._ties])

        # Networks x turns. A network counts while it has all layers so far, unless none has.
        counts = np.logical_and.accumulate(has_layer[:, self.order], axis=1)
        counts |= ~counts.any(axis=0)
        self.covered = np.cumsum(gains, axis=0).T * counts
        self.totals = np.sum(gains, axis=0)[:, None] * counts
        self._shares = np.minimum(
            divided(self.covered.sum(axis=0), self.totals.sum(axis=0), 1.0), 1
        )
        n_enough = int(np.argmax(self._shares >= wanted - 1e-9)) + 1
        self._n_kept = min(n or max(n_enough, len(fixed)), L)

    def result(self, seed: int) -> LayersToKeep:
        is_kept = np.isin(np.arange(len(self.order)), self.order[: self._n_kept])
        by_network = np.array(
            [
                self._figures(*each, is_kept, seed)
                for each in zip(self._tensors, self._ties, strict=True)
            ]
        )
        n_edges, only_here, lost = by_network[:, :3].sum(axis=0).astype(int).tolist()
        aucs = by_network[:, 3]
        auc = divided(np.nansum(aucs, axis=0), np.count_nonzero(~np.isnan(aucs), axis=0), np.nan)
        rows = [
            (
                self._names[k], bool(is_kept[k]), n_edges[k], so_far, only_here[k],
                None if is_kept[k] else lost[k], None if np.isnan(auc[k]) else float(auc[k]),
            )
            for k, so_far in zip(self.order, self._shares.tolist(), strict=True)
        ]  # fmt: skip
        backwards = list(compress(self._names, self._is_reversed))
        caption = f"Read backwards, as mirrors of other layers: {printable(in_words(backwards))}"
        columns = "layer", "keep", "edges", "coverage", "only here", "lost", "auc"
        table = Table(columns, rows, caption if backwards else "", index=1)
        kept = [row[0] for row in rows[: self._n_kept]]
        return LayersToKeep(kept, float(self._shares[self._n_kept - 1]), table, backwards)

    def _figures(
        self, tensor: Tensor, ties: Coverage, is_kept: np.ndarray, seed: int
    ) -> np.ndarray:
        """Return for each layer of a network: its edges, those only there, those lost, its AUC."""
        rng = np.random.default_rng(seed)
        is_reversed = self._is_reversed
        votes = tensor.unweighted().weighted_sum(1.0 * (is_kept & ~is_reversed))
        if is_reversed.any():
            votes = votes + tensor.unweighted().weighted_sum(1.0 * (is_kept & is_reversed)).T
        figures = np.full((4, tensor.n_layers), np.nan)
        figures[1] = (ties.layers_by_tie.sum(axis=1) == 1) @ ties.layers_by_tie
        figures[2] = (ties.layers_by_tie @ is_kept == 0) @ ties.layers_by_tie
        possible = on_possible_pairs(tensor)  # or pairs within a side would be easy non-edges
        for layer in self.order:
            pairs = LayerPairs(possible, layer)
            figures[0, layer] = pairs.n_edges
            if not is_kept[layer]:
                figures[3, layer] = _predicted(
                    pairs, votes.T.tocsr() if is_reversed[layer] else votes, rng
                )
        return figures


def _mirrored_layers(tensors: Sequence[Tensor]) -> np.ndarray:
    """Mark the layers that ask for another layer's ties from the other end.

    "Borrows from" mirrors "lends to". A layer is a mirror if reversing it more than halves the
    edges that are in only one of the two. Of two mirrors, the larger keeps its direction.
    """
    is_reversed = np.zeros(tensors[0].n_layers, bool)
    if sum(tensors[0].layer_is_directed) < 2:
        return is_reversed
    sizes = np.sum([tensor.layer_sizes() for tensor in tensors], axis=0)
    counts = sum(shared_edge_counts(tensor) for tensor in tensors)
    both_sizes = sizes[:, None] + sizes
    unshared, unshared_reversed = (both_sizes - 2 * shared for shared in np.asarray(counts))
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
