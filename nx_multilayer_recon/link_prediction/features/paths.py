"""Common neighbours, and random walks within and across the layers."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from ..._utils.arrays import divided, entries_at
from ..._utils.display import counted
from ..walks import Walk, common_neighbours
from .family import Family, Feature, LayerContext
from .recipes import Constants

COMMON = "common neighbours"
WITHIN = "paths within the layer"
ACROSS = "paths through other layers"


def neighbours(context: LayerContext) -> Family:
    linked = context.own.sign().astype(float)

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        yield Feature("common neighbours", COMMON, common_neighbours(linked, linked, u, v))

    def words(u: int, v: int) -> Mapping[str, str]:
        n = int((linked[[u]] * linked[[v]]).sum())
        return {COMMON: counted(n, "common neighbour") if n else "no common neighbour"}

    return Family(features, words)


def directed_paths(context: LayerContext) -> Family:
    """Paths in a directed layer that follow its arrows, or go against them."""
    walks = {}
    if context.directed:
        forth = context.adjacency
        back = forth.T.tocsr()
        steps = {  # a name for each step after the first
            ("directed path",): [forth, forth],
            ("path back",): [back, back],
            ("common senders",): [back, forth],
            ("common receivers", "receivers of like senders"): [forth, back, forth],
        }
        walks = {names: Walk(graphs, context.constants.pruning) for names, graphs in steps.items()}

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for names, walk in walks.items():
            for name, values in zip(names, walk.sums(u, v)[1:], strict=True):
                yield Feature(name, WITHIN, values)

    return Family(features)


def random_walk(
    constants: Constants, graph: sparse.csr_array, n_steps: int, where: str, reason: str
) -> Family:
    """A random walk without direction: what arrives after each step, and with restarts."""
    walk = Walk([graph] * n_steps, constants.pruning)
    strength = graph.sum(axis=1)

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        by_step = walk.sums(u, v)
        # The product of the ends' strengths is what a long walk would bring by chance.
        per_chance = divided(np.ones(1), strength.take(u) * strength.take(v))
        root = np.sqrt(per_chance)
        restarted = with_restarts(by_step, constants.restart)
        columns = {f"{k} steps": by_step[k - 1] for k in (2, 3, 4)[: len(by_step) - 1]}
        columns |= {f"{k} steps by strength": by_step[k - 1] * root for k in (2, 3)}
        columns["restarts"] = restarted
        columns["restarts over chance"] = restarted * per_chance
        columns["last step over chance"] = by_step[-1] * per_chance
        for name, values in columns.items():
            yield Feature(f"{name} {where}", reason, values)

    return Family(features)


def short_walk_in_the_layer(context: LayerContext) -> Family:
    return random_walk(context.constants, context.own, 3, "of a short walk", WITHIN)


def walk_mostly_in_the_layer(context: LayerContext) -> Family:
    blend = context.own + context.others * np.float32(0.1)
    return random_walk(context.constants, blend, 8, "mostly in the layer", WITHIN)


def walk_in_all_layers(context: LayerContext) -> Family:
    return random_walk(context.constants, context.even_blend, 5, "in all layers", ACROSS)


def fixed_rule(context: LayerContext) -> Family:
    """With nothing to learn from: a walk that favours active nodes and other layers' edges."""
    blend = context.even_blend
    votes = context.votes
    restart = context.constants.restart
    walk = Walk([blend] * 5, context.constants.pruning)
    strength = blend.sum(axis=1)
    total = blend.sum() or 1
    activity = 1 + context.own.sum(axis=1)

    def features(u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        jump = strength[u] * strength[v] / total  # ranks the pairs out of reach
        scores = with_restarts(walk.sums(u, v), restart) + 0.1 * jump
        scores *= activity[u] * activity[v] * (1 + entries_at(votes, u, v))
        yield Feature("fixed rule", "paths in all layers", scores)

    return Family(features)


def with_restarts(by_step: np.ndarray, restart: float) -> np.ndarray:
    total = np.zeros_like(by_step[0])
    for k, values in enumerate(by_step):
        total += (1 - restart) ** k * values
    return total
