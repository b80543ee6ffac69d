"""Whether the other layers have the pair, and whether its reverse is an edge."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from ..._data.pairs import LayerPairs
from ..._utils.arrays import divided_rows, entries_at, gram, shares
from ..._utils.display import in_words
from ..._utils.quadratic import constrained_minimum
from .degrees import ACTIVITY
from .family import Family, Feature, LayerContext, at_ends
from .network import NetworkView

ELSEWHERE = "edges in other layers"
REVERSE = "the reverse edge"
REVERSE_ELSEWHERE = "reverse edges in other layers"
REVERSED = "the reverse edge exists"

_PSEUDO_COUNT = 5  # edges, which keep a thin layer from looking sure


class WeightedVotes(Family):
    """Sums over the layers that link a pair, or its reverse, under several weightings of them."""

    def __init__(self, context: LayerContext) -> None:
        self._context = context
        self._forth: dict[str, np.ndarray] = {}
        self._back: dict[str, np.ndarray] = {}  # only for a directed layer

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        context = self._context
        votes = self._votes(u, v)
        if context.tensor.directed and not context.directed:  # so each way counts half
            votes = (votes + self._votes(v, u)) / 2
        for name, values in zip(self._names(), votes, strict=True):
            yield Feature(name, ELSEWHERE, values)
        if self._back:
            reverse_votes = _sums(context.network, context.network.rows(v, u), self._back)
            for name, values in zip(self._back, reverse_votes, strict=True):
                reason = REVERSE if name == "reverse edge" else REVERSE_ELSEWHERE
                yield Feature(name, reason, values, is_monotone=False)

    def _names(self) -> list[str]:
        return list(self._forth)

    def _votes(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        network = self._context.network
        return _sums(network, network.rows(u, v), self._forth)

    def words(self, u: int, v: int) -> Mapping[str, str]:
        context = self._context
        rows = context.network.rows(np.array([u, v]), np.array([v, u]))
        forth, back = (set(context.network.has_edge[[row]].indices) for row in rows)

        def named(layers: set[int]) -> str:
            ranked = sorted(layers - {context.layer}, key=lambda r: -context.views.layer_weights[r])
            return (
                in_words([f'"{context.tensor.layers[r]}"' for r in ranked], most=3)
                or "no other layer"
            )

        return {
            ELSEWHERE: f"linked in {named(forth if context.directed else forth | back)}",
            REVERSE_ELSEWHERE: f"the reverse is linked in {named(back)}",
            REVERSE: REVERSED if context.layer in back else "no reverse edge",
        }


def _sums(
    network: NetworkView, rows: np.ndarray, weightings: Mapping[str, np.ndarray]
) -> np.ndarray:
    linked = np.flatnonzero(rows < len(network.pair_keys))
    sums = np.zeros((len(weightings), len(rows)), np.float32)
    if len(linked) and weightings:
        sums[:, linked] = (network.has_edge[rows[linked]] @ np.transpose([*weightings.values()])).T
    return sums


class Votes(WeightedVotes):
    """Votes by how much the layers overlap with the target, overall and around each node."""

    def __init__(self, context: LayerContext) -> None:
        super().__init__(context)
        omega = context.views.layer_weights
        positions = np.arange(len(omega))
        self._forth["equal vote"] = shares(np.sign(omega))
        self._forth["vote by overlap"] = omega
        self._forth["vote of the closest"] = shares(omega**4)
        for rank, layer in enumerate(context.recipe.closest, 1):
            self._forth[f"close layer {rank}"] = 1.0 * (positions == layer)
        if context.directed:
            self._back["reverse edge"] = 1.0 * (positions == context.layer)
            self._back["reverse equal vote"] = self._forth["equal vote"]
        self._alike = _layers_alike_at_nodes(context)
        self._has_weights = context.recipe.has_weights and len(omega) > 1

    def _names(self) -> list[str]:
        by_weight = ["vote by weight"] if self._has_weights else []
        return [*self._forth, "vote of the layers alike at a node", *by_weight]

    def _votes(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        network = self._context.network
        rows = network.rows(u, v)
        linked = np.flatnonzero(rows < len(network.pair_keys))
        votes = np.zeros((len(self._names()), len(rows)), np.float32)
        if not len(linked):
            return votes
        layers = network.has_edge[rows[linked]]
        n_weightings = len(self._forth)
        votes[:n_weightings, linked] = (layers @ np.transpose([*self._forth.values()])).T
        pair = np.repeat(np.arange(len(linked)), np.diff(layers.indptr))
        for alike, end in ((self._alike[0], u), (self._alike[-1], v)):
            weights = entries_at(alike, end[linked].take(pair), layers.indices)
            votes[n_weightings, linked] += np.bincount(pair, weights, len(linked))
        if self._has_weights:
            votes[-1, linked] = (
                network.relative_weights[rows[linked]] @ self._context.views.layer_weights
            )
        return votes


def _layers_alike_at_nodes(context: LayerContext) -> list[sparse.csr_array]:
    """Weigh, for each node, the layers by their cosine with the target among that node's edges.

    In a directed network, the edges that a node sends are weighed apart from those it receives.
    """
    tensor = context.tensor
    entries = tensor.entries_of(context.layer)
    layers = context.views.layers_of_edges
    source, target = (
        np.repeat(end[entries], np.diff(layers.indptr)) for end in (tensor.source, tensor.target)
    )
    ends = [source, target] if tensor.directed else [np.append(source, target)]
    found = []
    for end, degrees in zip(ends, context.network.degrees_by_layer, strict=True):
        column = np.resize(layers.indices, len(end))
        alike = sparse.csr_array((np.ones(len(end)), (end, column)), shape=degrees.shape)
        node = np.repeat(np.arange(tensor.n_nodes), np.diff(alike.indptr))
        own_degree = np.bincount(end[column == context.layer], minlength=tensor.n_nodes)
        squared_cosine = alike.data**2 / (
            entries_at(degrees, node, alike.indices) * own_degree[node]
        )
        alike.data = squared_cosine**2 * (alike.indices != context.layer)
        found.append(divided_rows(alike, np.bincount(node, alike.data, tensor.n_nodes)))
    return found


class RegressedVotes(WeightedVotes):
    """A non-negative ridge regression on the layers, so that near copies share one vote."""

    def __init__(self, context: LayerContext) -> None:
        super().__init__(context)
        network = context.network
        constants = context.constants
        omega = context.views.layer_weights
        used = np.argsort(-omega, kind="stable")[
            : min(len(omega) - 1, constants.most_regressed_layers)
        ]
        overlaps = gram(network.has_edge[:, used].T).astype(float)
        hessian = overlaps + np.diag(constants.vote_ridge * overlaps.diagonal() + 1)

        def coefficients(u: np.ndarray, v: np.ndarray) -> np.ndarray:
            shared = network.has_edge[network.rows(u, v)].sum(axis=0)
            weights = np.zeros(len(omega))
            weights[used] = constrained_minimum(hessian, shared[used])
            return shares(weights)

        source, target = LayerPairs(context.tensor, context.layer).edges
        self._forth["vote by regression"] = coefficients(source, target)
        if context.directed:
            self._back["reverse vote by regression"] = coefficients(target, source)


class ConfidentVotes(WeightedVotes):
    """Each layer votes with its confidence: the share of its edges that the target has too."""

    def __init__(self, context: LayerContext) -> None:
        super().__init__(context)
        network = context.network
        tensor = context.tensor
        mask = tensor.masks[context.layer]
        entries = tensor.entries_of(context.layer)

        def confidence(reverse: bool) -> np.ndarray:
            order = slice(None, None, -1 if reverse else 1)
            u, v = (tensor.source[entries], tensor.target[entries])[order]
            shared = np.bincount(
                network.has_edge[network.rows(u, v)].indices, minlength=tensor.n_layers
            )
            sizes = tensor.layer_sizes()
            if mask:  # only edges at pairs that the target observes could have been shared
                is_seen = ~mask.hides(*(tensor.source, tensor.target)[order])
                sizes = network.shared(
                    ("observed sizes", id(mask), reverse),
                    lambda: np.bincount(tensor.layer[is_seen], minlength=tensor.n_layers),
                )
            found = shared / (sizes + _PSEUDO_COUNT)
            found[context.layer] *= reverse
            return found

        forth = confidence(reverse=False)
        self._forth["vote by confidence"] = forth
        self._forth["vote of the surest"] = forth**4
        if context.directed:
            back = confidence(reverse=True)
            self._back["reverse vote by confidence"] = back
            self._back["reverse vote of the surest"] = back**4


class NamedLayers(WeightedVotes):
    """The edge and the ends' degrees in each close layer, for networks with the same layers."""

    def __init__(self, context: LayerContext) -> None:
        super().__init__(context)
        tensor = context.tensor
        self._degrees = {}
        for layer in context.recipe.closest:
            name = repr(tensor.layers[layer])
            self._forth[f"edge in {name}"] = 1.0 * (np.arange(tensor.n_layers) == layer)
            if context.directed:
                self._back[f"reverse edge in {name}"] = self._forth[f"edge in {name}"]
            by_way = [
                degrees[:, [layer]].toarray().ravel()
                for degrees in context.network.degrees_by_layer
            ]
            self._degrees[name] = by_way if context.directed else [np.sum(by_way, axis=0)]

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for feature in super().features(u, v):
            yield feature._replace(is_monotone=False)
        for name, degrees in self._degrees.items():
            ends = at_ends(degrees[0], degrees[-1], u, v, self._context.directed)
            for end in list(ends)[:2]:
                yield Feature(f"degree in {name}, {end}", ACTIVITY, ends[end], is_monotone=False)
