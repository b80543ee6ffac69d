"""The sparse tensor that the functions of this package pass to each other."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse

from ..exceptions import InputError
from .layers import layer_position
from .mask import Mask, per_layer
from .nodes import NodeTable
from .times import Time, timeline


@dataclass(frozen=True, eq=False)
class Tensor:
    """The observed positive entries of an L x N x N array, sorted by layer, source and target.

    There are no self-loops. If no layer is directed, a pair appears once, with source < target.
    Otherwise the edges of undirected layers appear both ways. Nothing that lay under a mask is
    stored, and the mask of an undirected layer is symmetric.
    """

    nodes: NodeTable
    layers: tuple[Hashable, ...]
    layer_is_directed: tuple[bool, ...]
    masks: tuple[Mask, ...]  # layers with the same unobserved pairs share one object
    layer: np.ndarray
    source: np.ndarray
    target: np.ndarray
    counts: np.ndarray
    # For each two-mode layer, by name: each node's side, 0, 1, NO_SIDE or EITHER_SIDE.
    sides: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    # For each layer that lacks some nodes, by name: those that it has, with or without edges.
    members: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    times: Mapping[Hashable, Time] | None = None  # by name, if they were given
    is_ordered: bool = True  # false if only rows or a listing put the layers in their order

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_layers(self) -> int:
        return len(self.layers)

    @property
    def directed(self) -> bool:
        return any(self.layer_is_directed)

    @property
    def is_masked(self) -> bool:
        return any(self.masks)

    def layer_sizes(self) -> np.ndarray:
        """Return the number of entries of each layer."""
        return np.diff(np.searchsorted(self.layer, np.arange(self.n_layers + 1, dtype=np.int32)))

    def layer_position(self, layer: Hashable) -> int:
        return layer_position(layer, self.layers)

    def timeline(self) -> dict[int, float]:
        """Return the layers that have a time, oldest first, with their time in usual steps."""
        position = {name: layer for layer, name in enumerate(self.layers)}
        steps = timeline(self.layers, self.times, self.is_ordered)
        return {position[name]: step for name, step in steps.items()}

    def entries_of(self, layer: int) -> slice:
        return slice(*np.searchsorted(self.layer, np.array([layer, layer + 1], np.int32)))

    def matrix(self, layer: int) -> sparse.csr_array:
        """Return a layer's adjacency matrix, which is symmetric if the layer is undirected."""
        return self._matrix(self.entries_of(layer))

    def weighted_sum(self, layer_weights: np.ndarray) -> sparse.csr_array:
        """Return the sum of the adjacency matrices, each times its weight."""
        scaled = replace(self, counts=self.counts * np.repeat(layer_weights, self.layer_sizes()))
        return scaled._matrix(slice(None) if scaled.counts.all() else scaled.counts > 0)

    def supporting_sum(self, layer_weights: np.ndarray, layer: int) -> sparse.csr_array:
        """Return `weighted_sum` as evidence about `layer`: symmetric if that is undirected."""
        total = self.weighted_sum(layer_weights)
        if self.directed and not self.layer_is_directed[layer]:
            return (total + total.T) / 2
        return total

    def _matrix(self, entries: slice | np.ndarray) -> sparse.csr_array:
        ends = self.source[entries], self.target[entries]
        matrix = sparse.csr_array((self.counts[entries], ends), shape=(self.n_nodes,) * 2)
        return matrix if self.directed else matrix + matrix.T

    def keep(self, entries: np.ndarray) -> "Tensor":
        """Return the tensor with only the entries that a boolean array marks."""
        arrays = ("layer", "source", "target", "counts")
        return replace(self, **{name: getattr(self, name).compress(entries) for name in arrays})

    def hiding(self, masks: Sequence[Mask]) -> "Tensor":
        """Return the tensor in which these pairs of each layer are unobserved too."""
        masks = per_layer(as_seen_by, masks, self.layer_is_directed)
        first = np.append(0, np.cumsum(self.layer_sizes()))
        hidden = []
        for mask, layers in groupby(range(self.n_layers), masks.__getitem__):
            part = slice(*first[np.array([*layers])[[0, -1]] + (0, 1)])
            hidden.append(mask.hides(self.source[part], self.target[part]))
        joined = per_layer(lambda *both: Mask.union(both), self.masks, masks)
        return replace(self.keep(~np.concatenate(hidden)), masks=joined)

    def select(self, layers: np.ndarray) -> "Tensor":
        """Return the tensor of some layers, whose positions are given in rising order."""
        if len(layers) == self.n_layers:
            return self
        part = self.keep(np.isin(self.layer, layers))
        chosen: dict[str, Any] = {
            name: tuple(getattr(self, name)[layer] for layer in layers)
            for name in ("layers", "layer_is_directed", "masks")
        }
        part = replace(part, layer=np.searchsorted(layers, part.layer).astype(np.int32), **chosen)
        return part if part.directed else part.keep(part.source < part.target)

    def partial_masks(self) -> list[Mask]:
        """Return the distinct masks that hide some pairs, but not all."""
        return list({id(m): m for m in self.masks if m and m.observed_share}.values())

    def is_jointly_observed(self) -> np.ndarray:
        """Mark the entries at the pairs that every layer observes, if it observes any."""
        is_observed = np.ones(len(self.counts), bool)
        for mask in self.partial_masks():  # each is asked only about the entries that are left
            left = np.flatnonzero(is_observed)
            is_observed[left] = ~mask.hides(self.source[left], self.target[left])
        return is_observed

    def jointly_observed(self) -> "Tensor":
        """Return the tensor of the entries that `is_jointly_observed` marks."""
        return self.keep(self.is_jointly_observed()) if self.partial_masks() else self

    def require_joint_edges(self) -> None:
        if len(self.counts) and self.is_masked and not len(self.jointly_observed().counts):
            raise InputError(
                "no linked pair is observed in all layers, so they cannot be compared; select "
                "fewer layers, or use compare_layers, which takes two at a time"
            )

    def without_isolated(self, keep_one: bool = False) -> "Tensor":
        """Return the tensor on the nodes that have an edge. They are labelled by old position."""
        is_linked = np.zeros(self.n_nodes, bool)
        is_linked[self.source] = is_linked[self.target] = True
        is_linked[:1] |= keep_one and not len(self.counts)
        nodes = np.flatnonzero(is_linked)
        position = np.cumsum(is_linked, dtype=np.int32) - 1
        table = NodeTable(nodes)  # type: ignore[arg-type]
        if len(nodes) == self.n_nodes:
            return replace(self, nodes=table)
        masks = per_layer(lambda mask: mask.on_nodes(nodes), self.masks)
        ends: dict[str, Any] = {"source": position[self.source], "target": position[self.target]}
        kept_sides = per_layer(lambda side: side[nodes], self.sides.values())
        sides = dict(zip(self.sides, kept_sides, strict=True))
        return replace(self, nodes=table, masks=masks, sides=sides, **ends)

    @property
    def is_weighted(self) -> bool:
        return bool((self.counts != self.counts[:1]).any())

    def unweighted(self) -> "Tensor":
        return self if (self.counts == 1).all() else replace(self, counts=np.ones_like(self.counts))

    def undirected(self) -> "Tensor":
        """Return the known edges, with the two directions of each pair added up."""
        matrices = (matrix + matrix.T for matrix in map(self.matrix, range(self.n_layers)))
        flags = (False,) * self.n_layers
        return from_matrices(matrices, self.nodes, self.layers, flags) if self.directed else self

    def both_ways(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the layer, source and target of each entry, with an undirected pair twice."""
        if self.directed:
            return self.layer, self.source, self.target
        u, v = self.source, self.target
        return np.tile(self.layer, 2), np.append(u, v), np.append(v, u)

    def is_layer_observed(self) -> np.ndarray:
        """Tell for each layer whether any of its pairs is observed."""
        return np.array([mask.observed_share > 0 for mask in self.masks])

    def pair_keys(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Number the ordered pairs. ``divmod(key, n_nodes)`` gives a pair back."""
        return source.astype(np.int64) * self.n_nodes + target

    def unordered_pair_keys(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Return `pair_keys` with the lower node first."""
        return self.pair_keys(np.minimum(source, target), np.maximum(source, target))


def from_matrices(
    matrices: Iterable[sparse.csr_array],
    nodes: NodeTable,
    layers: tuple[Hashable, ...],
    layer_is_directed: tuple[bool, ...],
    masks: tuple[Mask, ...] | None = None,
) -> Tensor:
    """Build a tensor from adjacency matrices, which are symmetric for undirected layers."""
    sources = []
    targets = []
    counts = []
    directed = any(layer_is_directed)
    for matrix in matrices:
        matrix.sum_duplicates()
        entries = matrix.tocoo(copy=False)
        row, column = entries.coords
        kept = (row != column if directed else row < column) & (entries.data > 0)
        sources.append(row[kept].astype(np.int32, copy=False))
        targets.append(column[kept].astype(np.int32, copy=False))
        counts.append(entries.data[kept].astype(float, copy=False))
    layer = np.repeat(np.arange(len(layers), dtype=np.int32), [len(part) for part in counts])
    source, target, count = map(np.concatenate, (sources, targets, counts))
    masks = masks or (Mask.empty(len(nodes)),) * len(layers)
    return Tensor(nodes, layers, layer_is_directed, masks, layer, source, target, count)


def as_seen_by(mask: Mask, directed: bool) -> Mask:
    """Return the mask of a layer. Without direction, a pair that is hidden one way is hidden."""
    return mask if directed else mask.symmetrised()
