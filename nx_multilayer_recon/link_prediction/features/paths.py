"""Common neighbours, and longer paths within and across the layers."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..._utils.arrays import divided, entries_at
from ..._utils.display import counted
from ..neighbours import common_neighbours
from ..walks import Walk
from .family import Feature, Setting

COMMON, WITHIN, ACROSS = "common neighbours", "paths within the layer", "paths through other layers"

_RESTART = 0.2


class Neighbours:
    """Common neighbours in the layer and, if it is directed, paths that follow the arrows."""

    def __init__(self, setting: Setting) -> None:
        self._linked, self._walks = setting.views.own.sign().astype(float), {}
        if setting.directed:
            forth, back = setting.views.adjacency, setting.views.adjacency.T.tocsr()
            self._walks = {
                ("directed path",): Walk([forth, forth]),
                ("path back",): Walk([back, back]),
                ("common senders",): Walk([back, forth]),
                ("common receivers", "receivers of like senders"): Walk([forth, back, forth]),
            }

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        yield Feature(
            "common neighbours", COMMON, common_neighbours(self._linked, self._linked, u, v)
        )
        for names, walk in self._walks.items():
            for name, values in zip(names, walk.sums(u, v)[1:], strict=True):
                yield Feature(name, WITHIN, values)

    def words(self, u: int, v: int) -> Mapping[str, str]:
        n = int((self._linked[[u]] * self._linked[[v]]).sum())
        return {COMMON: counted(n, "common neighbour") if n else "no common neighbour"}


class Walks:
    """Random walks without direction, on the layer and on two blends with the others."""

    def __init__(self, setting: Setting) -> None:
        views = setting.views
        graphs = {
            ("in the layer", WITHIN): (views.own, 6),
            ("mostly in the layer", WITHIN): (views.blend(0.1), 8),
            ("in all layers", ACROSS): (views.even_blend, 5),
        }
        self._walks = {
            key: (Walk([graph] * n_steps), graph.sum(axis=1))
            for key, (graph, n_steps) in graphs.items()
        }

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        for (where, reason), (walk, strength) in self._walks.items():
            sums, sizes = walk.sums(u, v), strength[u] * strength[v]
            columns = {f"{k + 1} steps": sums[k] for k in (1, 2, 3)}
            columns |= {f"{k + 1} steps by strength": divided(sums[k], sizes**0.5) for k in (1, 2)}
            columns["restarts"] = with_restarts(sums)
            columns["restarts over chance"] = divided(columns["restarts"], sizes)
            columns["last step over chance"] = divided(sums[-1], sizes)
            yield from (Feature(f"{name} {where}", reason, x) for name, x in columns.items())

    def words(self, u: int, v: int) -> Mapping[str, str]:
        return {}


class MixedPaths:
    """Paths that change between the layer and the others at each step."""

    def __init__(self, setting: Setting) -> None:
        own, others = setting.views.own, setting.views.others
        strength = own.sum(axis=1) + others.sum(axis=1)
        self._walks = Walk([own, others, own], strength), Walk([others, own, others], strength)

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        from_own, from_others = (walk.sums(u, v) for walk in self._walks)
        yield Feature("one step in each", ACROSS, from_own[1] + from_others[1])
        yield Feature("own, other, own", ACROSS, from_own[2])
        yield Feature("other, own, other", ACROSS, from_others[2])

    def words(self, u: int, v: int) -> Mapping[str, str]:
        return {}


class FixedRule:
    """For a layer too thin to learn from: a walk that favours active nodes and others' edges."""

    def __init__(self, setting: Setting) -> None:
        self._views, blend = setting.views, setting.views.even_blend
        self._walk, self._strength = Walk([blend] * 5), blend.sum(axis=1)
        self._activity, self._total = 1 + setting.views.own.sum(axis=1), blend.sum() or 1

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        jump = self._strength[u] * self._strength[v] / self._total  # ranks the pairs out of reach
        scores = with_restarts(self._walk.sums(u, v)) + 0.1 * jump
        scores *= self._activity[u] * self._activity[v] * (1 + entries_at(self._views.votes, u, v))
        yield Feature("fixed rule", "paths in all layers", scores)

    def words(self, u: int, v: int) -> Mapping[str, str]:
        return {}


def with_restarts(by_step: np.ndarray) -> np.ndarray:
    return sum((1 - _RESTART) ** k * values for k, values in enumerate(by_step))  # type: ignore[return-value]
