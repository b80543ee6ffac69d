"""Whether the other layers have the pair, and whether its reverse is an edge."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
from scipy import sparse

from ..._utils.arrays import divided_rows, entries_at, shares
from ..._utils.display import in_words
from .degrees import ACTIVITY
from .family import Family, Feature, LayerContext, at_ends

ELSEWHERE = "edges in other layers"
REVERSE = "the reverse edge"
REVERSE_ELSEWHERE = "reverse edges in other layers"
REVERSED = "the reverse edge exists"

_PSEUDO_COUNT = 5  # edges, which keep a thin layer from looking sure

# From linked pairs (u, v), their row numbers in `NetworkView.has_edge`, and those rows.
_Vote = Callable[[np.ndarray, np.ndarray, np.ndarray, sparse.csr_array], np.ndarray]


def weighted_votes(
    context: LayerContext,
    forth: Mapping[str, np.ndarray],
    back: Mapping[str, np.ndarray],
    more: Mapping[str, _Vote] | None = None,
) -> Family:
    """Sum over the layers that link a pair, under each weighting of them in `forth`.

    Those in `back` are summed for the reverse pair, if the layer is directed. `more` has votes
    whose weights differ from pair to pair.
    """
    network = context.network
    more = more or {}

    def sums(
        u: np.ndarray, v: np.ndarray, weightings: Mapping[str, np.ndarray], *further: _Vote
    ) -> np.ndarray:
        rows = network.rows(u, v)
        linked = np.flatnonzero(rows < len(network.pair_keys))
        found = np.zeros((len(weightings) + len(further), len(rows)), np.float32)
        if len(linked):
            layers = network.has_edge[rows[linked]]
            found[: len(weightings), linked] = (layers @ np.transpose([*weightings.values()])).T
            for number, vote in enumerate(further, len(weightings)):
                found[number, linked] = vote(u[linked], v[linked], rows[linked], layers)
        return found

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        found = sums(u, v, forth, *more.values())
        if context.tensor.directed and not context.directed:  # so each way counts half
            found = (found + sums(v, u, forth, *more.values())) / 2
        for name, values in zip([*forth, *more], found, strict=True):
            yield Feature(name, ELSEWHERE, values)
        if context.directed:
            for name, values in zip(back, sums(v, u, back), strict=True):
                reason = REVERSE if name == "reverse edge" else REVERSE_ELSEWHERE
                yield Feature(name, reason, values, is_monotone=False)

    return Family(features, partial(_linking_layers, context))


def _linking_layers(context: LayerContext, u: int, v: int) -> Mapping[str, str]:
    rows = context.network.rows(np.array([u, v]), np.array([v, u]))
    forth, back = (set(context.network.has_edge[[row]].indices) for row in rows)

    def named(layers: set[int]) -> str:
        ranked = sorted(layers - {context.layer}, key=lambda r: -context.layer_weights[r])
        names = [f'"{context.tensor.layers[r]}"' for r in ranked]
        return in_words(names, most=3) or "no other layer"

    return {
        ELSEWHERE: f"linked in {named(forth if context.directed else forth | back)}",
        REVERSE_ELSEWHERE: f"the reverse is linked in {named(back)}",
        REVERSE: REVERSED if context.layer in back else "no reverse edge",
    }


def votes(context: LayerContext) -> Family:
    """Votes by how much the layers overlap with the target, overall and around each node."""
    omega = context.layer_weights
    positions = np.arange(len(omega))
    forth = {
        "equal vote": shares(np.sign(omega)),
        "vote by overlap": omega,
        "vote of the closest": shares(omega**4),
    }
    for rank, layer in enumerate(context.recipe.closest, 1):
        forth[f"close layer {rank}"] = 1.0 * (positions == layer)
    back = {
        "reverse edge": 1.0 * (positions == context.layer),
        "reverse equal vote": forth["equal vote"],
    }
    alike = _layers_alike_at_nodes(context)

    def of_alike_layers(
        u: np.ndarray, v: np.ndarray, rows: np.ndarray, layers: sparse.csr_array
    ) -> np.ndarray:
        pair = np.repeat(np.arange(len(rows)), np.diff(layers.indptr))
        total = np.zeros(len(rows), np.float32)
        for by_node, end in ((alike[0], u), (alike[-1], v)):
            weights = entries_at(by_node, end.take(pair), layers.indices)
            total += np.bincount(pair, weights, len(rows))
        return total

    more: dict[str, _Vote] = {"vote of the layers alike at a node": of_alike_layers}
    if context.recipe.has_weights and len(omega) > 1:
        more["vote by weight"] = lambda u, v, rows, _: (
            context.network.relative_weights[rows] @ omega
        )
    return weighted_votes(context, forth, back, more)


def _layers_alike_at_nodes(context: LayerContext) -> list[sparse.csr_array]:
    """Weigh, for each node, the layers by their cosine with the target among that node's edges.

    In a directed network, the edges that a node sends are weighed apart from those it receives.
    """
    tensor = context.tensor
    entries = tensor.entries_of(context.layer)
    layers = context.layers_of_edges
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


def confident_votes(context: LayerContext) -> Family:
    """Each layer votes with its confidence: the share of its edges that the target has too."""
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

    same_way = confidence(reverse=False)
    forth = {"vote by confidence": same_way, "vote of the surest": same_way**4}
    back = {}
    if context.directed:
        other_way = confidence(reverse=True)
        back = {"reverse vote by confidence": other_way, "reverse vote of the surest": other_way**4}
    return weighted_votes(context, forth, back)


def named_layers(context: LayerContext) -> Family:
    """The edge and the ends' degrees in each close layer, for networks with the same layers."""
    tensor = context.tensor
    forth = {}
    degrees = {}
    for layer in context.recipe.closest:
        name = repr(tensor.layers[layer])
        forth[f"edge in {name}"] = 1.0 * (np.arange(tensor.n_layers) == layer)
        by_way = [each[:, [layer]].toarray().ravel() for each in context.network.degrees_by_layer]
        degrees[name] = by_way if context.directed else [np.sum(by_way, axis=0)]
    edges = weighted_votes(context, forth, {f"reverse {name}": forth[name] for name in forth})

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        if forth:
            for feature in edges.features(u, v):
                yield feature._replace(is_monotone=False)
        for name, by_way in degrees.items():
            ends = at_ends(by_way[0], by_way[-1], u, v, context.directed)
            for end in list(ends)[:2]:
                yield Feature(f"degree in {name}, {end}", ACTIVITY, ends[end], is_monotone=False)

    return Family(features, edges.words)
