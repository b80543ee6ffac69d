"""What a family of features is given, and what it gives.

Each family is made by a function of a `LayerContext`. That prepares all that it can, so that a
query costs little.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import shares
from ..._utils.lazy import lazy
from ...similarity.overlap import overlap_weights
from .network import NetworkView
from .recipes import Constants, Recipe


@dataclass(frozen=True, eq=False)
class LayerContext:
    """One layer without its weights, and the others as they bear on it. Each graph is made once."""

    network: NetworkView
    layer: int
    recipe: Recipe = Recipe(())  # noqa: RUF009 (it is frozen)

    @property
    def tensor(self) -> Tensor:
        return self.network.tensor

    @property
    def constants(self) -> Constants:
        return self.recipe.constants

    @property
    def directed(self) -> bool:
        return self.network.weighted.layer_is_directed[self.layer]

    def fresh(self) -> "LayerContext":
        """Return a copy that has computed nothing yet, so that what it computes can be let go."""
        return LayerContext(self.network, self.layer, self.recipe)

    def forget_graphs(self) -> None:
        """Let go of the large graphs, except where a family has kept them for its queries."""
        for name in ("layers_of_edges", "votes", "others", "even_blend"):
            vars(self).pop(name, None)

    @lazy
    def adjacency(self) -> sparse.csr_array:
        return self.network.tensor.matrix(self.layer).astype(np.float32)

    @lazy
    def layers_of_edges(self) -> sparse.csr_array:
        """The rows of `NetworkView.has_edge` for this layer's own entries."""
        network = self.network
        return network.has_edge[network.entry_rows[network.tensor.entries_of(self.layer)]]

    @lazy
    def layer_weights(self) -> np.ndarray:
        """They sum to 1, with 0 for the layer itself."""
        tensor = self.network.tensor
        shared = np.bincount(self.layers_of_edges.indices, minlength=tensor.n_layers)
        weights = overlap_weights(tensor, self.layer, shared)
        # A thin layer may share no edge with a relevant one, so each gets a little weight.
        weights += self.constants.smoothing / max(tensor.n_layers, 10) * (weights.max() or 1)
        weights[self.layer] = 0
        return shares(weights)

    @lazy
    def votes(self) -> sparse.csr_array:
        """The weighted share of the other layers that have each edge."""
        votes = self.network.votes(self.layer_weights)
        if self.network.tensor.directed and not self.directed:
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
        scale = np.float32(max(self.own.data.sum(), 1) / (others.data.sum() or 1))
        return sparse.csr_array((others.data * scale, others.indices, others.indptr), others.shape)

    @lazy
    def even_blend(self) -> sparse.csr_array:
        return self.own + self.others

    def _without_direction(self, matrix: sparse.csr_array) -> sparse.csr_array:
        if not self.directed:
            return matrix
        both_ways = matrix + matrix.T
        both_ways.data *= np.float32(0.5)
        return both_ways


class Feature(NamedTuple):
    """A number of at least 0 for each pair. Features of one `reason` are explained together."""

    name: str
    reason: str
    values: np.ndarray
    is_monotone: bool = True  # whether the regression may only let more of it favour a link


class Family(NamedTuple):
    """Related features of one layer, ready to be asked about any pairs (u, v).

    `words` says what holds for one pair, for those reasons whose name does not say enough.
    """

    features: Callable[[np.ndarray, np.ndarray], Iterator[Feature]]
    words: Callable[[int, int], Mapping[str, str]] = lambda u, v: {}


def joined(families: Sequence[Family]) -> Family:
    """Return one family with the features and the words of all."""

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for family in families:
            yield from family.features(u, v)

    def words(u: int, v: int) -> Mapping[str, str]:
        return {reason: text for family in families for reason, text in family.words(u, v).items()}

    return Family(features, words)


def at_ends(
    out: np.ndarray, into: np.ndarray, u: np.ndarray, v: np.ndarray, directed: bool
) -> dict[str, np.ndarray]:
    """Return a value of the nodes at both ends of pairs. Without direction, the ends are sorted."""
    if directed:
        return {
            "source out": out.take(u),
            "target in": into.take(v),
            "source in": into.take(u),
            "target out": out.take(v),
        }
    first = out.take(u)
    second = out.take(v)
    return {"lower": np.minimum(first, second), "higher": np.maximum(first, second)}
