"""What the stack knows about a pair of nodes. Every feature is a number of at least 0."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.tensor import Tensor
from .._engine import FitOptions, Model, solve_each
from .._utils.arrays import divided, divided_rows, entries_at, shares
from .._utils.paths import common_neighbours, path_sums
from .._utils.seeds import child_seeds
from ..reconstruction.adaptive import adaptive_posterior
from ..similarity.overlap import inner_products
from .views import LayerViews, walk_steps

_QUICK_FIT = FitOptions(n_init=3, max_iter=60, tol=1e-4, n_jobs=1, progress=False)
_PRIOR_STRENGTHS = {"weak": 0.1, "strong": 3.0}
_MAP_COMMUNITIES, _NNTUCK_COMMUNITIES = 16, 8
_MOST_REGRESSED_LAYERS = 200
_RESTART = 0.2


class PairFeature(NamedTuple):
    family: str
    values: np.ndarray
    only_helps: bool = True  # whether more of it can never make a link less likely


class FeatureMaker:
    """The features of one layer's pairs. Making it fits the models; `of` is then cheap."""

    def __init__(self, weighted: Tensor, layer: int, closest: Sequence[int], seed: int) -> None:
        self._tensor = tensor = weighted.unweighted()
        self._layer, self._directed = layer, tensor.layer_is_directed[layer]
        self._views = views = LayerViews.of(tensor, layer)
        self._votes = _votes(weighted, layer, views, closest)
        near = np.isin(np.arange(tensor.n_layers), [layer, *closest])
        self._map = {
            name: adaptive_posterior(tensor, layer, views.layer_weights * near, strength).average(
                min(_MAP_COMMUNITIES, tensor.n_nodes), _QUICK_FIT, seed
            )
            for name, strength in _PRIOR_STRENGTHS.items()
        }
        model = Model(min(_NNTUCK_COMMUNITIES, tensor.n_nodes))
        starts = child_seeds(seed, _QUICK_FIT.n_init)
        self._nntuck = list(solve_each(tensor.keep(near[tensor.layer]), model, _QUICK_FIT, starts))

    def of(self, u: np.ndarray, v: np.ndarray) -> list[PairFeature]:
        parts = self._edges, self._nodes, self._neighbours, self._walks, self._mixed, self._models
        return [feature for part in parts for feature in part(u, v)]

    def _edges(self, u: np.ndarray, v: np.ndarray) -> Iterator[PairFeature]:
        for family, matrix in self._votes:
            yield PairFeature(family, entries_at(matrix, u, v))
            if self._directed:
                yield PairFeature("reverse edge in other layers", entries_at(matrix, v, u), False)
        if self._directed:
            yield PairFeature("reverse edge", entries_at(self._views.adjacency, v, u), False)

    def _nodes(self, u: np.ndarray, v: np.ndarray) -> Iterator[PairFeature]:
        A, votes = self._views.adjacency, self._views.votes
        both, step = A * votes, walk_steps(self._views.blend(), 2)[1]
        usual_cover = both.sum() / (votes.sum() or 1)
        by_side = []
        for axis in (1, 0):
            degree, elsewhere, shared = A.sum(axis), votes.sum(axis), both.sum(axis)
            by_side.append(
                [
                    ("degree", degree),
                    ("degree in other layers", elsewhere),
                    ("a node's overlap between layers", (shared + usual_cover) / (elsewhere + 1)),
                    ("a node's overlap between layers", (degree - shared + 0.5) / (degree + 1)),
                    ("activity of neighbours", step @ degree),
                    ("activity of neighbours", step @ (degree > 0)),
                ]
            )
        for (family, out), (_, into) in zip(*by_side, strict=True):
            if self._directed:
                ends = [out[u], into[v], into[u], out[v]]
            else:
                ends = [np.minimum(out[u], out[v]), np.maximum(out[u], out[v])]
            yield from (PairFeature(family, values, False) for values in ends)

    def _neighbours(self, u: np.ndarray, v: np.ndarray) -> Iterator[PairFeature]:
        linked = self._views.own.sign()
        degree, common = linked.sum(axis=1), common_neighbours(linked, linked, u, v)
        for scale in (1, degree[u] + degree[v] - common, np.minimum(degree[u], degree[v])):
            yield PairFeature("common neighbours", common / np.maximum(scale, 1))
        if self._directed:
            A = self._views.adjacency
            forth, back = walk_steps(A, 2), walk_steps(sparse.csr_array(A.T), 2)
            for steps in (forth, back, [back[0], forth[1]], [forth[0], back[1], forth[1]]):
                for values in path_sums(steps, u, v)[1:]:
                    yield PairFeature("directed paths", values)

    def _walks(self, u: np.ndarray, v: np.ndarray) -> Iterator[PairFeature]:
        views, ends = self._views, np.union1d(u, v)
        for family, graph, n_steps in (
            ("walks in the layer", views.own, 6),
            ("walks mostly in the layer", views.blend(0.1), 8),
            ("walks in all layers", views.blend(), 5),
            ("walks in other layers", views.others, 4),
        ):
            sums = path_sums(walk_steps(graph, n_steps), np.append(u, ends), np.append(v, ends))
            between, returning = sums[:, : len(u)], sums[:, len(u) :]
            strength, restarted = graph.sum(axis=1), _with_restart(between)
            columns = [*between[1:4], restarted]
            columns += [divided(x, np.sqrt(strength[u] * strength[v])) for x in between[1:3]]
            columns += [divided(x, strength[u] * strength[v]) for x in (restarted, between[-1])]
            for steps in (slice(1, 3), slice(3, 5)):  # like a cosine between the nodes' walks
                own = np.sqrt(returning[steps].sum(axis=0))
                lengths = own[np.searchsorted(ends, u)] * own[np.searchsorted(ends, v)]
                columns.append(divided(between[steps].sum(axis=0), lengths))
            yield from (PairFeature(family, values) for values in columns)

    def _mixed(self, u: np.ndarray, v: np.ndarray) -> Iterator[PairFeature]:
        own, others = self._views.own, self._views.others
        strength = own.sum(axis=1) + others.sum(axis=1)
        own_step, other_step = divided_rows(own, strength), divided_rows(others, strength)
        out_and_back = path_sums([own, other_step, own_step], u, v)
        in_and_out = path_sums([others, own_step, other_step], u, v)
        for values in (out_and_back[1] + in_and_out[1], out_and_back[2], in_and_out[2]):
            yield PairFeature("paths that change layer", values)

    def _models(self, u: np.ndarray, v: np.ndarray) -> Iterator[PairFeature]:
        for name, estimate in self._map.items():
            yield PairFeature(f"MAP with a {name} prior", estimate.rates(u, v))
        rates = [fit.factors.layer_rates(self._tensor, self._layer, u, v) for fit in self._nntuck]
        yield PairFeature("NNTuck", np.mean(rates, axis=0))


def untrained_scores(views: LayerViews, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Score in 0..1 by a walk over all layers, favouring active nodes and others' edges."""
    blend = views.blend()
    strength, activity = blend.sum(axis=1), 1 + views.own.sum(axis=1)
    jump = strength[u] * strength[v] / (strength.sum() or 1)  # ranks the pairs out of reach
    scores = _with_restart(path_sums(walk_steps(blend, 5), u, v)) + 0.1 * jump
    scores *= activity[u] * activity[v] * (1 + entries_at(views.votes, u, v))
    return scores / (1 + scores)


def _with_restart(by_step: np.ndarray) -> np.ndarray:
    return np.einsum("k,kp->p", (1 - _RESTART) ** np.arange(len(by_step)), by_step)


def _votes(
    weighted: Tensor, layer: int, views: LayerViews, closest: Sequence[int]
) -> list[tuple[str, sparse.csr_array]]:
    """Return matrices that say, each in its way, how far the other layers have an edge."""
    tensor, omega, L = weighted.unweighted(), views.layer_weights, weighted.n_layers
    family = "vote of the other layers"
    weightings = np.sign(omega), omega, omega**4, _regression_weights(tensor, layer, omega)
    votes = [(family, tensor.supporting_sum(shares(w), layer)) for w in weightings]
    if (weighted.counts[weighted.layer != layer] != 1).any():
        typical = np.bincount(weighted.layer, weighted.counts, L) / np.maximum(
            np.bincount(weighted.layer, minlength=L), 1
        )
        relative = np.log1p(weighted.counts / typical[weighted.layer])
        votes.append((family, replace(weighted, counts=relative).supporting_sum(omega, layer)))
    votes.append(("vote of the layers that are alike at a node", _local_vote(tensor, layer)))
    return votes + [
        ("edge in a close layer", tensor.supporting_sum(np.eye(1, L, r)[0], layer)) for r in closest
    ]


def _regression_weights(tensor: Tensor, layer: int, omega: np.ndarray) -> np.ndarray:
    """Regress the layer on the others, so that near copies of one layer share one vote."""
    from scipy.optimize import nnls

    used = np.argsort(-omega, kind="stable")[: min(_MOST_REGRESSED_LAYERS, len(omega) - 1)]
    weights = np.zeros(len(omega))
    if len(used):
        chosen = np.sort(np.append(used, layer))
        gram = inner_products(tensor.select(chosen))
        others = chosen != layer
        among = gram[others][:, others]
        root = np.linalg.cholesky(among + np.diag(0.5 * among.diagonal() + 1))  # with a ridge
        weights[chosen[others]] = nnls(root.T, np.linalg.solve(root, gram[others, ~others]))[0]
    return weights


def _local_vote(tensor: Tensor, layer: int) -> sparse.csr_array:
    """Weigh each layer's edge by how like the target that layer is around the edge's ends."""
    layers, u, v = tensor.both_ways()
    keys, is_other = tensor.pair_keys(u, v), layers != layer
    in_target, weight = np.isin(keys, keys[~is_other]), np.zeros(len(keys))
    for end in (u, v):
        _, row, size = np.unique(
            tensor.pair_keys(layers, end), return_inverse=True, return_counts=True
        )
        degree = np.bincount(end[~is_other], minlength=tensor.n_nodes)[end]
        cosine_squared = np.bincount(row, in_target)[row] ** 2 / (size[row] * np.maximum(degree, 1))
        alike = cosine_squared**2 * is_other
        total = np.bincount(end, alike / size[row], tensor.n_nodes)[end]
        weight += divided(alike, total)
    return sparse.csr_array((weight, (u, v)), shape=(tensor.n_nodes,) * 2)
