"""Common neighbours, and random walks within and across the layers."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from ..._utils.arrays import divided, entries_at
from ..._utils.display import counted
from ..neighbours import common_neighbours
from ..walks import Walk
from .family import Family, Feature, LayerContext
from .recipe import Constants

COMMON = "common neighbours"
WITHIN = "paths within the layer"
ACROSS = "paths through other layers"


class Neighbours(Family):
    def __init__(self, context: LayerContext) -> None:
        self._linked = context.views.own.sign().astype(float)

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        yield Feature(
            "common neighbours", COMMON, common_neighbours(self._linked, self._linked, u, v)
        )

    def words(self, u: int, v: int) -> Mapping[str, str]:
        n = int((self._linked[[u]] * self._linked[[v]]).sum())
        return {COMMON: counted(n, "common neighbour") if n else "no common neighbour"}


class DirectedPaths(Family):
    """Paths in a directed layer that follow its arrows, or go against them."""

    def __init__(self, context: LayerContext) -> None:
        self._walks = {}
        if context.directed:
            forth = context.views.adjacency
            back = forth.T.tocsr()
            steps = {  # a name for each step after the first
                ("directed path",): [forth, forth],
                ("path back",): [back, back],
                ("common senders",): [back, forth],
                ("common receivers", "receivers of like senders"): [forth, back, forth],
            }
            self._walks = {
                names: Walk(graphs, context.constants.pruning) for names, graphs in steps.items()
            }

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for names, walk in self._walks.items():
            for name, values in zip(names, walk.sums(u, v)[1:], strict=True):
                yield Feature(name, WITHIN, values)


class RandomWalk(Family):
    """A random walk without direction: what arrives after each step, and with restarts."""

    def __init__(
        self, constants: Constants, graph: sparse.csr_array, n_steps: int, where: str, reason: str
    ) -> None:
        self._walk = Walk([graph] * n_steps, constants.pruning)
        self._strength = graph.sum(axis=1)
        self._restart = constants.restart
        self._where = where
        self._reason = reason

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        by_step = self._walk.sums(u, v)
        # The product of the ends' strengths is what a long walk would bring by chance.
        per_chance = divided(np.ones(1), self._strength.take(u) * self._strength.take(v))
        root = np.sqrt(per_chance)
        restarted = with_restarts(by_step, self._restart)
        columns = {f"{k} steps": by_step[k - 1] for k in (2, 3, 4)[: len(by_step) - 1]}
        columns |= {f"{k} steps by strength": by_step[k - 1] * root for k in (2, 3)}
        columns["restarts"] = restarted
        columns["restarts over chance"] = restarted * per_chance
        columns["last step over chance"] = by_step[-1] * per_chance
        for name, values in columns.items():
            yield Feature(f"{name} {self._where}", self._reason, values)


def walk_in_the_layer(context: LayerContext) -> RandomWalk:
    return RandomWalk(context.constants, context.views.own, 6, "in the layer", WITHIN)


def short_walk_in_the_layer(context: LayerContext) -> RandomWalk:
    return RandomWalk(context.constants, context.views.own, 3, "of a short walk", WITHIN)


def walk_mostly_in_the_layer(context: LayerContext) -> RandomWalk:
    return RandomWalk(context.constants, context.views.blend(0.1), 8, "mostly in the layer", WITHIN)


def walk_in_all_layers(context: LayerContext) -> RandomWalk:
    return RandomWalk(context.constants, context.views.even_blend, 5, "in all layers", ACROSS)


class MixedPaths(Family):
    """Paths that change between the layer and the others at each step."""

    def __init__(self, context: LayerContext) -> None:
        own = context.views.own
        others = context.views.others
        strength = own.sum(axis=1) + others.sum(axis=1)
        self._from_own = Walk([own, others, own], context.constants.pruning, strength)
        self._from_others = Walk([others, own, others], context.constants.pruning, strength)

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        from_own = self._from_own.sums(u, v)
        from_others = self._from_others.sums(u, v)
        yield Feature("one step in each", ACROSS, from_own[1] + from_others[1])
        yield Feature("own, other, own", ACROSS, from_own[2])
        yield Feature("other, own, other", ACROSS, from_others[2])


class FixedRule(Family):
    """With nothing to learn from: a walk that favours active nodes and other layers' edges."""

    def __init__(self, context: LayerContext) -> None:
        blend = context.views.even_blend
        self._votes = context.views.votes
        self._restart = context.constants.restart
        self._walk = Walk([blend] * 5, context.constants.pruning)
        self._strength = blend.sum(axis=1)
        self._total = blend.sum() or 1
        self._activity = 1 + context.views.own.sum(axis=1)

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        jump = self._strength[u] * self._strength[v] / self._total  # ranks the pairs out of reach
        scores = with_restarts(self._walk.sums(u, v), self._restart) + 0.1 * jump
        scores *= self._activity[u] * self._activity[v] * (1 + entries_at(self._votes, u, v))
        yield Feature("fixed rule", "paths in all layers", scores)


def with_restarts(by_step: np.ndarray, restart: float) -> np.ndarray:
    total = np.zeros_like(by_step[0])
    for k, values in enumerate(by_step):
        total += (1 - restart) ** k * values
    return total
