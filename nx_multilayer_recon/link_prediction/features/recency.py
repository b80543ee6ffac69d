"""What the earlier slices say, with each edge fading by several rates of decay.

The layers come wave by wave, each with `Recipe.n_relations` of them. The target is a further, empty
layer, at the last of `Recipe.times`.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import divided, entries_at
from ..._utils.display import counted
from .family import Family, Feature, LayerContext, at_ends
from .paths import random_walk

EARLIER = "the pair's earlier edges"
OTHER_RELATIONS = "the pair's earlier edges in other relations"
RECENT_ACTIVITY = "the nodes' recent activity"
RECENT_PATHS = "paths of recent edges"


def recency(context: LayerContext) -> Family:
    recipe = context.recipe
    network = context.network
    n_waves = (context.tensor.n_layers - 1) // recipe.n_relations
    wave, relation = np.divmod(np.arange(context.tensor.n_layers), recipe.n_relations)
    times = np.array(recipe.times or range(n_waves + 1), float)
    age = times[n_waves - 1] - times[wave]  # in usual steps; negative for the target
    skipped = max(times[n_waves] - times[n_waves - 1] - 1, 0)  # steps without a wave
    is_own = (relation == recipe.relation) & (age >= 0)

    def faded(decay: float, layers: np.ndarray) -> sparse.csr_array:
        """Return the weighted share of the waves with each edge, whatever their number."""
        weights = layers * decay ** np.maximum(age, 0)
        weights = weights / (weights.sum() or 1)
        matrix = network.votes(weights)
        if recipe.times and context.tensor.is_masked:
            matrix.data /= _observed_weight(context.tensor, weights, matrix)
        matrix = matrix * decay**skipped
        if context.tensor.directed and not context.directed:
            matrix = (matrix + matrix.T) / 2
        return matrix.astype(np.float32)

    decays = context.constants.decays
    edges = {f"at decay {decay:g}": faded(decay, is_own) for decay in decays}
    others = {
        f"relation {other} at decay {decay:g}": faded(decay, (relation == other) & (age >= 0))
        for other in recipe.closest
        for decay in decays[::2]
    }
    degrees = {name: (A.sum(axis=1), A.sum(axis=0)) for name, A in edges.items()}
    ever = edges[f"at decay {decays[-1]:g}"].sign()
    degrees["ever"] = ever.sum(axis=1), ever.sum(axis=0)
    walks = []
    for decay in decays:
        graph = faded(decay, is_own)
        if recipe.n_relations > 1:
            graph = graph + faded(decay, age >= 0)
        graph = (graph + graph.T) * np.float32(0.5)
        walks.append(random_walk(context.constants, graph, 5, f"at decay {decay:g}", RECENT_PATHS))

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        directed = context.directed
        for reason, matrices in ((EARLIER, edges), (OTHER_RELATIONS, others)):
            for name, matrix in matrices.items():
                yield Feature(f"edge {name}", reason, entries_at(matrix, u, v))
                if directed:
                    yield Feature(f"reverse edge {name}", reason, entries_at(matrix, v, u))
        for name, (out, into) in degrees.items():
            ends = at_ends(out, into, u, v, directed)
            for end, values in ends.items():
                yield Feature(f"degree {name}, {end}", RECENT_ACTIVITY, values, is_monotone=False)
            if name in edges:  # how much of a node's attention the pair has had
                edge = entries_at(edges[name], u, v)
                for end in list(ends)[:2]:
                    yield Feature(
                        f"edge over degree {name}, {end}", EARLIER, divided(edge, ends[end])
                    )
        for walk in walks:
            yield from walk.features(u, v)

    def words(u: int, v: int) -> Mapping[str, str]:
        layers = network.has_edge[network.rows(np.array([u]), np.array([v]))].indices
        ages = age[layers[is_own[layers]]]
        if not len(ages):
            return {EARLIER: "never linked before"}
        last = (
            "the latest"
            if ages.min() == 0
            else f"{counted(max(round(ages.min()), 1), 'slice')} before the latest"
        )
        return {EARLIER: f"linked in {counted(len(ages), 'earlier slice')}, last in {last}"}

    return Family(features, words)


def _observed_weight(tensor: Tensor, weights: np.ndarray, matrix: sparse.csr_array) -> np.ndarray:
    """Add up the waves that looked at each entry. To be skipped once does not end a tie."""
    source, target = matrix.tocoo(copy=False).coords
    observed = np.zeros(matrix.nnz)
    for layer in np.flatnonzero(weights):
        observed += weights[layer] * ~tensor.masks[layer].hides(source, target)
    return observed
