"""A reconstructed layer."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import numpy as np

from .._data.layers import empty_graph
from .._data.mask import Mask
from .._data.nodes import Link
from .._data.pairs import LayerPairs
from .._data.query import EdgeBunch, Links, Query
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs
from .._utils.checks import whole_number
from .._utils.display import ShownAsTable, Table, counted
from .._utils.memory import require_memory
from ..exceptions import TooLargeError
from .posterior import Estimate

_MOST_NODES_TO_SCAN = 100_000
_CHUNK = 1 << 22
_BYTES_PER_GRAPH_EDGE = 400


@dataclass(frozen=True, eq=False, repr=False)
class LayerReconstruction(ShownAsTable):
    """The result of `reconstruct_layer`.

    Attributes
    ----------
    layer, prior, n_communities
        What was fitted.
    support : dict
        The weight of each supporting layer, heaviest first.
    prior_strength : float or None
        The adaptive prior's pseudo-counts as a multiple of the layer's own total. At 0, the other
        layers did not help.
    log_posterior : float
        The objective of the best start, without constants.
    converged : bool
        False if the best start stopped at `max_iter`.
    """

    layer: Hashable
    prior: str | None
    support: dict[Hashable, float]
    prior_strength: float | None
    n_communities: int
    log_posterior: float
    converged: bool
    _tensor: Tensor
    _estimate: Estimate
    _attributes: Mapping[Hashable, Mapping[Any, Any]] = field(default_factory=dict)  # by node

    def predict(self, ebunch: EdgeBunch = None) -> Iterator[Link]:
        """Yield (u, v, Poisson rate) for `ebunch`, by default all pairs but the known edges.

        Parameters
        ----------
        ebunch : iterable of node pairs, optional
            The pairs to score, in this order.
        """
        return Links(Query.of(self._tensor, self.layer, ebunch), self._estimate.rates)

    def to_graph(self, n_edges: int | None = None) -> nx.Graph:
        """Return a graph of the `n_edges` pairs with the highest rates, in the attribute "rate".

        By default it has as many edges as the layer or, if that has none, as the mean supporting
        layer. Known edges compete like any pair; use `top_links` to list only missing ones. The
        nodes keep their attributes, and no edge lies within a side of a two-mode layer.

        Parameters
        ----------
        n_edges : int, optional
            How many edges the graph gets.
        """
        tensor = self._tensor
        pairs = LayerPairs(tensor, tensor.layer_position(self.layer))
        if n_edges is None:
            sizes = [
                LayerPairs(tensor, tensor.layer_position(name)).n_edges for name in self.support
            ]
            n_edges = pairs.n_edges or sum(sizes) // max(len(sizes), 1)
        n_edges = min(whole_number("n_edges", n_edges, least=0), pairs.n_pairs)
        require_memory(n_edges * _BYTES_PER_GRAPH_EDGE, "This graph", "Lower n_edges.")
        if tensor.n_nodes > _MOST_NODES_TO_SCAN:
            raise TooLargeError(
                f"to_graph rates all {pairs.n_pairs:,} pairs, and its limit is "
                f"{_MOST_NODES_TO_SCAN:,} nodes. Use nxm.top_links, or predict(ebunch)."
            )
        keys = _likeliest_pairs(self._estimate, n_edges, impossible_pairs(tensor, pairs.layer))
        source, target = np.divmod(keys, tensor.n_nodes)
        rates = self._estimate.rates(source, target)
        G = empty_graph(self._estimate.directed)
        G.add_nodes_from((node, self._attributes.get(node, {})) for node in tensor.nodes.labels)
        G.add_weighted_edges_from(tensor.nodes.links(source, target, rates), "rate")
        return G

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged: stopped at max_iter"
        return (
            f"<LayerReconstruction of {self.layer!r}: prior={self.prior!r}, "
            f"K={self.n_communities}, {counted(len(self.support), 'supporting layer')}, {ending}>"
        )

    def _summary(self) -> Table:
        return Table(("supporting layer", "weight"), list(self.support.items()), repr(self)[1:-1])


def _likeliest_pairs(estimate: Estimate, n: int, impossible: Mask) -> np.ndarray:
    """Scan the rates a few rows at a time, and return the keys of the `n` highest."""
    left = estimate.left[estimate.row]
    right = estimate.right[estimate.row]
    N = len(estimate.row)
    keys = np.zeros(0, np.int64)
    rates = np.zeros(0)
    bar = -1.0
    step = max(1, _CHUNK // N)
    for first in range(0, N if n else 0, step):
        rows = np.arange(first, min(first + step, N))
        block = left[rows] @ right.T
        if not estimate.directed:
            block += right[rows] @ left.T
        is_pair = np.not_equal if estimate.directed else np.less
        found = np.flatnonzero((block > bar) & is_pair(rows[:, None], np.arange(N)))
        if impossible:
            found = found[~impossible.hides(*np.divmod(found + first * N, N))]
        keys = np.append(keys, found + first * N)
        rates = np.append(rates, block.ravel()[found])
        if len(keys) >= n:
            best = np.argsort(-rates, kind="stable")[:n]
            keys, rates, bar = keys[best], rates[best], rates[best[-1]]
    return np.sort(keys)
