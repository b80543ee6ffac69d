"""The communities that were found, and how far they can be trusted."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._data.attributes import table_by_attribute
from .._data.tensor import Tensor
from .._utils.arrays import grouped
from .._utils.display import HasTable, Table, counted, in_words, p_text, percent, printable
from .._utils.ranking import adjusted_rand_index
from ..graph import Network
from .search import ABOUT_AS_GOOD, Tried, merits

_SAME = 0.9  # the adjusted Rand index from which two partitions are no alternatives


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Communities(HasTable):
    """The result of `find_communities`. Communities are numbered from 0, the largest first.

    Attributes
    ----------
    by : {None, "layer", "time"}
    resolution : float
    coupling : float or None
        With `by`: how strongly a node is tied to itself in other layers, in edges.
    modularity : float
        That of `multilayer_modularity`, at this resolution and coupling.
    pvalue : float
        Of the null that the nodes' degrees alone explain the edges.
    alpha : float
        The level of that test, and of those in `layer_table`.
    layer_weights : dict
        How much each layer counted, from next to 0 up to 1.
    other_resolutions : Table
        Those that give other communities and are about as stable, if the data chose the resolution.
    """

    by: str | None
    resolution: float
    coupling: float | None
    modularity: float
    pvalue: float
    alpha: float
    layer_weights: dict[Hashable, float]
    other_resolutions: Table
    _layer_pvalues: np.ndarray
    _is_withheld: bool
    _tensor: Tensor
    # A row for each node with an edge or, with `by`, for each such node of each layer, by node.
    _node: np.ndarray
    _layer: np.ndarray | None
    _community: np.ndarray
    _confidence: np.ndarray

    @property
    def layers(self) -> tuple[Hashable, ...]:
        """The layers, which with ``by="time"`` are the slices from the oldest on."""
        return self._tensor.layers

    @property
    def n_communities(self) -> int:
        """Their number over all layers, or 0 if the test found none."""
        return 0 if self._is_withheld else int(self._community.max()) + 1

    def communities(self, layer: Hashable = None) -> list[set[Hashable]]:
        """Return the communities as `networkx.community` does. Nodes without edges are in none.

        Parameters
        ----------
        layer : name, optional
            Keep to the nodes that have an edge in this layer. With `by`, give that layer's own
            communities; without a layer, each node is then in the one that it is in most often.

        Returns
        -------
        list of sets
            Those without any of these nodes are left out: `table` has the numbers. If the test
            found no communities, it is one set of all.
        """
        nodes, community = self._partition(layer)
        order, first = grouped(community)
        labels = [self._tensor.nodes.labels[node] for node in nodes[order].tolist()]
        return [set(labels[a:b]) for a, b in pairwise(first)]

    @property
    def table(self) -> Table:
        """Each node's community and confidence: the share of bootstrap samples in which it stays.

        With `by` there is a row for each layer in which the node has an edge. Without, a node that
        has none has the community None, as all have if the test found no communities.
        """
        labels = self._tensor.nodes.labels
        confidence = [None if value != value else value for value in self._confidence.tolist()]
        numbers = [None] * len(confidence) if self._is_withheld else self._community.tolist()
        found = zip(numbers, confidence, strict=True)
        if self._layer is None:
            by_node = dict(zip(self._node.tolist(), found, strict=True))
            rows = [(label, *by_node.get(node, (None, None))) for node, label in enumerate(labels)]
            return Table(("node", "community", "confidence"), rows, self.summary, index=1)
        copies = zip(self._node.tolist(), self._layer.tolist(), found, strict=True)
        rows = [(labels[node], self.layers[layer], *own) for node, layer, own in copies]
        return Table(("node", "layer", "community", "confidence"), rows, self.summary, index=2)

    @property
    def layer_table(self) -> Table:
        """Each layer's weight, and whether its edges keep to the communities beyond chance."""
        carries = (self._layer_pvalues <= self.alpha) & (self.pvalue <= self.alpha)
        columns = self.layer_weights.values(), self._layer_pvalues.tolist(), carries.tolist()
        rows = list(zip(self.layers, *columns, strict=True))
        return Table(("layer", "weight", "p", "carries"), rows, index=1, has_pvalues=True)

    @property
    def moves(self) -> Table:
        """Who changed community, and in which layer. It is empty without `by`.

        In time, a node moves from where it was when it last had an edge. Between layers that have
        no order, it moves from the community that it is in most often.
        """
        rows = []
        if self._layer is not None:
            if self.by == "time":
                is_same_node = np.diff(self._node, prepend=-1) == 0
                usual = np.where(is_same_node, np.roll(self._community, 1), self._community)
            else:
                nodes, community = self._partition(None)
                usual = community[np.searchsorted(nodes, self._node)]
            moved = np.flatnonzero(usual != self._community)
            moved = moved[np.argsort(self._layer[moved], kind="stable")]
            columns = (x[moved].tolist() for x in (self._node, self._layer, usual, self._community))
            labels = self._tensor.nodes.labels
            rows = [(labels[v], self.layers[k], a, b) for v, k, a, b in zip(*columns, strict=True)]
        return Table(("node", "layer", "from", "to"), rows, index=2)

    def community_table(self, M: Network, attribute: Hashable, layer: Hashable = None) -> Table:
        """Count the nodes of each community by their value of a node attribute.

        Parameters
        ----------
        M : multilayer network
            The network whose nodes have the attribute. The result does not keep attributes.
        attribute : name
            The node attribute whose values are counted.
        layer : name, optional
            Take the communities, and the values, of this layer.

        Returns
        -------
        Table
            A row for each community, and a column for each value, the most frequent first. Its
            caption gives their adjusted Rand index, without nodes that have no edge or no value.
        """
        nodes, community = self._partition(layer)
        K = int(self._community.max()) + 1
        of_all = np.full(self._tensor.n_nodes, K)
        of_all[nodes] = community
        return table_by_attribute(M, self._tensor.nodes.labels, attribute, of_all, K, layer)

    @property
    def summary(self) -> str:
        """What was found, in sentences."""
        test = p_text(self.pvalue)
        if self._is_withheld:
            return (
                f"No communities: the nodes' degrees alone may explain the edges ({test}). "
                "A small network can hide weak ones."
            )
        found = counted(self.n_communities, "community")
        if self.pvalue > self.alpha:
            return (
                f"{found}, as asked, but the nodes' degrees alone may explain the edges ({test})."
            )
        sentences = [
            f"{found}, with a mean confidence of {percent(float(self._confidence.mean()))}. The "
            f"edges keep within groups more than the nodes' degrees explain ({test})."
        ]
        sizes = self._tensor.layer_sizes()
        carries = self.layer_table.column("carries").values()
        idle = [x for x, ok, n in zip(self.layers, carries, sizes, strict=True) if n and not ok]
        if 0 < len(idle) < len(self.layers):
            sentences.append(f"That is not evident in {in_words(idle, most=5)} alone.")
        if self.by is not None:
            n_moving = len({row[0] for row in self.moves.rows})
            sentences.append(f"{counted(n_moving, 'node')} changed community.")
        elif len(self.other_resolutions):
            numbers = sorted(set(self.other_resolutions.column("communities").values()))
            sentences.append(
                f"Partitions into {in_words(numbers)} communities are about as stable."
            )
        return printable(" ".join(sentences))

    def __str__(self) -> str:
        return self.summary

    def __repr__(self) -> str:
        return f"<Communities: {self.summary}>"

    def _partition(self, layer: Hashable) -> tuple[np.ndarray, np.ndarray]:
        """Return nodes in rising order, and their communities."""
        if layer is None and self._layer is None:
            return self._node, self._community
        if layer is None:
            K = self._community.max() + 1
            keys, counts = np.unique(self._node * K + self._community, return_counts=True)
            keys = keys[np.lexsort((-counts, keys // K))]
            nodes, first = np.unique(keys // K, return_index=True)
            return nodes, keys[first] % K
        position = self._tensor.layer_position(layer)
        if self._layer is None:
            entries = self._tensor.entries_of(position)
            ends = np.append(self._tensor.source[entries], self._tensor.target[entries])
            is_in_layer = np.isin(self._node, ends)
        else:
            is_in_layer = self._layer == position
        return self._node[is_in_layer], self._community[is_in_layer]


def other_resolutions(tried: Sequence[Tried]) -> Table:
    """List, from the best down, the resolutions whose partitions differ from all better ones."""
    rows = []
    if tried:
        merit = merits(tried)
        best, *others = np.argsort(-merit, kind="stable")
        listed = [tried[best]]
        for each in (tried[k] for k in others if merit[k] >= ABOUT_AS_GOOD * merit[best]):
            if all(_differ(each, earlier) for earlier in listed):
                listed.append(each)
                rows.append((each.resolution, _usual_number(each), each.stability))
    return Table(("resolution", "communities", "stability"), sorted(rows), index=1)


def _usual_number(tried: Tried) -> int:
    return int(np.median([sample.max() + 1 for sample in tried.samples]))


def _differ(first: Tried, second: Tried) -> bool:
    """Compare them sample by sample, since both partition the same ones."""
    agreement = np.mean(list(map(adjusted_rand_index, first.samples, second.samples)))
    return bool(agreement < _SAME) and _usual_number(first) != _usual_number(second)
