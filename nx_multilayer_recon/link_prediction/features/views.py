"""The graphs that features walk on: the target layer, the other layers, and their blend."""

import numpy as np
from scipy import sparse

from ..._utils.arrays import shares
from ..._utils.lazy import lazy
from ...similarity.overlap import overlap_weights
from .network import NetworkView


class LayerViews:
    """One layer without its weights, and the others as they bear on it."""

    def __init__(self, network: NetworkView, layer: int, smoothing: float) -> None:
        self._network = network
        self._layer = layer
        self._smoothing = smoothing
        self._directed = network.tensor.layer_is_directed[layer]

    @lazy
    def adjacency(self) -> sparse.csr_array:
        return self._network.tensor.matrix(self._layer).astype(np.float32)

    @lazy
    def layers_of_edges(self) -> sparse.csr_array:
        """The rows of `NetworkView.has_edge` for this layer's own entries."""
        network = self._network
        return network.has_edge[network.entry_rows[network.tensor.entries_of(self._layer)]]

    @lazy
    def layer_weights(self) -> np.ndarray:
        """They sum to 1, with 0 for the layer itself."""
        tensor = self._network.tensor
        shared = np.bincount(self.layers_of_edges.indices, minlength=tensor.n_layers)
        weights = overlap_weights(tensor, self._layer, shared)
        # A thin layer may share no edge with a relevant one, so each gets a little weight.
        weights += self._smoothing / max(tensor.n_layers, 10) * (weights.max() or 1)
        weights[self._layer] = 0
        return shares(weights)

    @lazy
    def votes(self) -> sparse.csr_array:
        """The weighted share of the other layers that have each edge."""
        votes = self._network.votes(self.layer_weights)
        if self._network.tensor.directed and not self._directed:
            votes = (votes + votes.T) / 2
        return votes.astype(np.float32)

    @lazy
    def own(self) -> sparse.csr_array:
        """`adjacency` without direction."""
        return self._without_direction(self.adjacency)

    @lazy
    def others(self) -> sparse.csr_array:
        """`votes` without direction, scaled to the total of `own`."""
        others = self._without_direction(self.votes)
        return others * np.float32(max(self.own.data.sum(), 1) / (others.data.sum() or 1))

    def blend(self, others_share: float) -> sparse.csr_array:
        return self.own + self.others * np.float32(others_share) if others_share else self.own

    @lazy
    def even_blend(self) -> sparse.csr_array:
        return self.own + self.others

    def _without_direction(self, matrix: sparse.csr_array) -> sparse.csr_array:
        return (matrix + matrix.T) * np.float32(0.5) if self._directed else matrix
