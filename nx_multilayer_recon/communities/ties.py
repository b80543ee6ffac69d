"""A network's edges, arranged so that modularity is quick to set up under any weights."""

from dataclasses import dataclass

import numpy as np

from .._data.tensor import Tensor
from .._data.two_mode import EITHER_SIDE
from .._engine.louvain import Modular
from .._kernels.layout import Rows, unsigned
from .._utils.arrays import components, divided, numbered, stable_order, unordered_keys


@dataclass(frozen=True, eq=False)
class Ties:
    """Each edge once, with the pair that it joins and the two degrees that it adds to.

    The null model of a layer keeps what its design fixes. A directed edge runs from an out-degree
    to an in-degree (Leicht and Newman, PRL 100, 2008), a two-mode edge from one side to the other
    (Barber, PRE 76, 2007), and any other edge half each way.
    """

    n_nodes: int
    n_layers: int
    layer: np.ndarray  # of each edge
    weight: np.ndarray
    pair: np.ndarray
    is_one_way: np.ndarray
    slots: np.ndarray  # 2 x edges: where the degrees of the source and of the target are kept
    pair_ends: np.ndarray  # 2 x pairs
    slot_node: np.ndarray  # a slot is a node in a layer in which it has an edge
    slot_layer: np.ndarray
    _graph: Rows  # whose values are the pairs of its entries
    _first_slot: np.ndarray

    @classmethod
    def of(
        cls,
        n_nodes: int,
        n_layers: int,
        layer: np.ndarray,
        ends: np.ndarray,
        weight: np.ndarray,
        is_one_way: np.ndarray,
    ) -> "Ties":
        keys, pair = numbered(unordered_keys(ends[0], ends[1], n_nodes))
        pair_ends = np.array(np.divmod(keys, max(n_nodes, 1)), np.int32)
        keys, slots = numbered((ends.astype(np.int64) * n_layers + layer).ravel())
        slot_node, slot_layer = np.divmod(keys, n_layers)

        # The symmetric graph has two entries for each pair.
        order = stable_order(pair_ends.ravel())
        graph = Rows(
            _starts(pair_ends.ravel(), n_nodes),
            unsigned(pair_ends[::-1].ravel()[order]),
            (order % max(pair_ends.shape[1], 1)).astype(np.int32),
        )
        return cls(
            n_nodes, n_layers, layer, weight, pair.astype(np.int32), is_one_way,
            slots.astype(np.int32).reshape(2, -1), pair_ends, slot_node, slot_layer,
            graph, _starts(slot_node, n_nodes),
        )  # fmt: skip

    @property
    def n_pairs(self) -> int:
        return self.pair_ends.shape[1]

    def of_edges(self, chosen: np.ndarray) -> "Ties":
        """Return the ties of some edges, on the same nodes."""
        ends = self.slot_node[self.slots[:, chosen]]
        own = self.weight[chosen], self.is_one_way[chosen]
        return Ties.of(self.n_nodes, self.n_layers, self.layer[chosen], ends, *own)

    def degrees(self, weight: np.ndarray) -> np.ndarray:
        """Return each slot's out-degree plus i times its in-degree, if edges have these weights."""
        n = len(self.slot_node)
        sent, received = (np.bincount(slots, weight, n) for slots in self.slots)
        if not self.is_one_way.any():
            return (sent + received) * (0.5 + 0.5j)
        turned = np.where(self.is_one_way, 0, weight / 2)
        surplus = np.bincount(self.slots[0], turned, n) - np.bincount(self.slots[1], turned, n)
        return sent - surplus + 1j * (received + surplus)

    def modular(self, layer_weights: np.ndarray, weight: np.ndarray | None = None) -> Modular:
        """Return the sum of the layers' modularities, with these weights of layers and edges."""
        weight = self.weight if weight is None else weight
        by_pair = np.bincount(self.pair, weight * layer_weights.take(self.layer), self.n_pairs)
        graph = self._graph._replace(value=by_pair.astype(np.float32).take(self._graph.value))
        degrees = self.degrees(weight)
        sizes = np.bincount(self.slot_layer, degrees.real, self.n_layers)
        degrees *= np.sqrt(divided(layer_weights, sizes)).take(self.slot_layer)
        return Modular(
            graph, Rows(self._first_slot, unsigned(self.slot_layer), degrees), self.n_layers
        )

    def are_inside(self, community: np.ndarray) -> np.ndarray:
        """Tell for each pair whether its ends are in one community."""
        return community.take(self.pair_ends[0]) == community.take(self.pair_ends[1])

    def within(self, community: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        """Return for each layer its weight inside communities, what degrees predict, and all."""
        weight = self.weight if weight is None else weight
        is_inside = self.are_inside(community).take(self.pair)
        inside = np.bincount(self.layer, weight * is_inside, self.n_layers)
        degrees = self.degrees(weight)
        sizes = np.bincount(self.slot_layer, degrees.real, self.n_layers)
        keys, cell = numbered(community.take(self.slot_node) * self.n_layers + self.slot_layer)
        products = np.bincount(cell, degrees.real) * np.bincount(cell, degrees.imag)
        expected = divided(np.bincount(keys % self.n_layers, products, self.n_layers), sizes)
        return np.array([inside, expected, sizes])

    def connected(self, community: np.ndarray) -> np.ndarray:
        """Split each community into its connected parts, which never lowers modularity."""
        u, v = self.pair_ends.compress(self.are_inside(community), axis=1)
        return components(u, v, self.n_nodes)


def _starts(rows: np.ndarray, n_rows: int) -> np.ndarray:
    return np.append(0, np.cumsum(np.bincount(rows, minlength=n_rows))).astype(np.uint64)


def edges_of(tensor: Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each edge once: its layer, its ends, its weight, and whether its null has one way."""
    is_directed = np.array(tensor.layer_is_directed).take(tensor.layer)
    is_once = is_directed | (tensor.source < tensor.target)
    layer = tensor.layer[is_once]
    ends = np.array([tensor.source[is_once], tensor.target[is_once]])
    is_one_way = is_directed[is_once]
    starts = np.searchsorted(layer, np.arange(tensor.n_layers + 1))
    for position, name in enumerate(tensor.layers):
        if name in tensor.sides:
            own = slice(starts[position], starts[position + 1])
            side = tensor.sides[name][ends[:, own]]
            ends[:, own] = np.where((side[0] == 1) | (side[1] == 0), ends[::-1, own], ends[:, own])
            is_one_way[own] |= (side != EITHER_SIDE).any(axis=0)
    return layer, ends, tensor.counts[is_once], is_one_way


def ties_of(tensor: Tensor) -> tuple[Ties, np.ndarray]:
    """Return the ties among the nodes that have an edge, and those nodes.

    Each layer's weights get a mean of 1, so that their units do not matter.
    """
    layer, ends, weight, is_one_way = edges_of(tensor)
    nodes, position = numbered(ends.ravel())
    weight = weight / weight.max(initial=1e-300) / mean_weights(tensor)[layer]
    ends = position.reshape(2, -1)
    return Ties.of(len(nodes), tensor.n_layers, layer, ends, weight, is_one_way), nodes


def mean_weights(tensor: Tensor) -> np.ndarray:
    """Return each layer's mean weight, as a share of the highest, so that no sum overflows."""
    weight = tensor.counts / tensor.counts.max(initial=1e-300)
    sums = np.bincount(tensor.layer, weight, tensor.n_layers)
    return divided(sums, np.bincount(tensor.layer, minlength=tensor.n_layers))
