"""How active the two nodes are, in the layer, in the others, and through their neighbours."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..._utils.arrays import divided
from .family import Family, Feature, LayerContext, at_ends

DEGREES = "the nodes' degrees"
ACTIVITY = "the nodes' activity in other layers"
LAYER = "the layer as a whole"


def degrees(context: LayerContext) -> Family:
    A = context.adjacency
    mask = context.tensor.masks[context.layer]
    voted_edges = A * context.votes
    usual_cover = voted_edges.data.sum() / (context.votes.data.sum() or 1)
    counts = A.sum(axis=1), A.sum(axis=0)

    def by_node(axis: int, observed: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
        degree = counts[1 - axis]
        elsewhere = context.votes.sum(axis)
        shared = voted_edges.sum(axis)
        around = (context.even_blend @ np.array([degree, degree > 0, observed], np.float32).T).T
        values = {
            # A node that was looked at in half of its pairs has about twice the edges found.
            ("degree", DEGREES): divided(degree * observed.max(initial=0), observed),
            ("degree of neighbours", DEGREES): divided(around[0], around[2]),
            ("active neighbours", DEGREES): divided(around[1], around[2]),
            ("degree in other layers", ACTIVITY): elsewhere,
            ("votes that came true", ACTIVITY): (shared + usual_cover) / (elsewhere * observed + 1),
            ("edges without a vote", ACTIVITY): (degree - shared + 0.5) / (degree + 1),
        }
        return {key: column.astype(np.float32) for key, column in values.items()}

    seen_from = seen_to = mask.observed_shares()
    as_source = by_node(1, seen_from)
    as_target = as_source
    if context.directed:
        seen_to = (mask.transposed() if mask else mask).observed_shares()
        as_target = by_node(0, seen_to)

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for (name, reason), out in as_source.items():
            for end, values in at_ends(
                out, as_target[name, reason], u, v, context.directed
            ).items():
                yield Feature(f"{name}, {end}", reason, values, is_monotone=False)

    def words(u: int, v: int) -> Mapping[str, str]:
        out = f"{counts[0][u]:,.0f}" if seen_from[u] else "unknown"
        into = f"{counts[1][v]:,.0f}" if seen_to[v] else "unknown"
        if context.directed:
            return {DEGREES: f"out-degree {out} and in-degree {into}"}
        return {DEGREES: f"degrees {out} and {into}"}

    return Family(features, words)


def layer_shape(context: LayerContext) -> Family:
    """What tells one layer from another, for a learner that serves them all."""
    A = context.adjacency
    shape = {"edges of the layer": A.nnz}
    # Where nearly each node has one edge, as it has one parent, a node with an edge needs none.
    for name, n_edges in (("sender", np.diff(A.indptr)), ("receiver", np.bincount(A.indices))):
        shape[f"edges of a {name}"] = A.nnz / max(np.count_nonzero(n_edges), 1)

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for name, value in shape.items():
            yield Feature(name, LAYER, np.full(len(u), value, np.float32), is_monotone=False)

    return Family(features)
