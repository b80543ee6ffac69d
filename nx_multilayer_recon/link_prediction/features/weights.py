"""What the known weights say about a further one. These features are signed logarithms.

The network's weights must be relative to their layer's geometric mean, with infinity for an edge
whose weight is unknown.
"""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import divided, entries_at, numbered
from ..._utils.display import in_words
from ..walks import common_neighbours
from .family import Family, Feature, LayerContext, at_ends
from .kriging import Kriging
from .network import NetworkView

SIZES = "the weights of the nodes' other edges"
REVERSE_WEIGHT = "the weight of the reverse edge"
WEIGHTS_ELSEWHERE = "the pair's weights in other layers"
SIZES_ELSEWHERE = "the nodes' weights in other layers"
TRIANGLES = "the weights of edges to common neighbours"
HISTORY = "how its weight varies between layers"
SIGNED = SIZES, REVERSE_WEIGHT, WEIGHTS_ELSEWHERE, SIZES_ELSEWHERE, TRIANGLES, HISTORY
OTHER_LAYERS = "weights of the other layers"  # which are the same in every fold

_N_GRAVITY_SWEEPS = 5
_N_CLOSE = 3
_MOST_KRIGED_LAYERS = 160


def row_and_column_effects(
    row: np.ndarray,
    column: np.ndarray,
    values: np.ndarray,
    n: int,
    ridge: float,
    n_sweeps: int = 5,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit ``values = r[row] + c[column]`` by backfitting, with `ridge` pseudo-observations of 0."""
    if weights is None:
        weights = np.ones(len(values))
    n_in_row = np.bincount(row, weights, n) + ridge
    n_in_column = np.bincount(column, weights, n) + ridge
    c = np.bincount(column, weights * values, n) / n_in_column / 2
    for _ in range(n_sweeps):
        r = np.bincount(row, weights * (values - c[column]), n) / n_in_row
        c = np.bincount(column, weights * (values - r[row]), n) / n_in_column
    return r, c


class OtherLayers:
    """The other layers' log weights, and what their row and column effects leave, pair by pair."""

    def __init__(self, tensor: Tensor, target: int, ridge: float) -> None:
        known = tensor.keep((tensor.layer != target) & np.isfinite(tensor.counts))
        self.view = NetworkView(known, 0)
        layer, source, target_node = known.both_ways()
        logs = np.resize(np.log(known.counts), len(layer))
        cells, number = numbered(known.pair_keys(np.tile(layer, 2), np.append(source, target_node)))
        row, column = number.reshape(2, -1)
        n = len(known.counts)
        # Structural gravity: the effects are net of what each pair has in all layers alike. Small
        # nodes link only to close partners, and would otherwise look larger than they are.
        pair = np.resize(self.view.entry_rows, len(layer))
        n_of_pair = np.bincount(pair) + ridge
        pair_effect = np.zeros(len(n_of_pair))
        for _ in range(_N_GRAVITY_SWEEPS if np.count_nonzero(known.layer_sizes()) > 1 else 1):
            r, c = row_and_column_effects(
                row, column, logs - pair_effect[pair], len(cells), ridge, n_sweeps=2
            )
            residuals = logs - r[row] - c[column]
            pair_effect = np.bincount(pair, residuals) / n_of_pair
        self.logs = self.view.by_pair(logs[:n])
        least = np.full(known.n_layers, np.inf)
        np.minimum.at(least, known.layer, known.counts)
        self.above_least = self.view.by_pair(np.log1p(known.counts / least[known.layer]))
        self.residuals = self.view.by_pair(residuals[:n])
        self.deviations = self.view.by_pair((residuals - pair_effect[pair])[:n])
        cell_layer, cell_node = np.divmod(cells, max(known.n_nodes, 1))
        shape = known.n_nodes, known.n_layers
        self.effects = [
            sparse.csr_array((effect, (cell_node, cell_layer)), shape=shape) for effect in (r, c)
        ]


def edge_weights(context: LayerContext) -> Family:
    weights = Weights(context)
    return Family(weights.features, weights.words)


class Weights:
    def __init__(self, context: LayerContext) -> None:
        self._context = context
        tensor = context.network.weighted
        N = tensor.n_nodes
        ridge = context.constants.effect_ridge
        self._others: OtherLayers = context.network.shared(
            OTHER_LAYERS, lambda: OtherLayers(tensor, context.layer, ridge)
        )

        # The layer itself: row and column effects, and each node's total, largest and spread.
        entries = tensor.matrix(context.layer).tocoo()
        u, v = (end.astype(np.int64) for end in entries.coords)
        logs = np.log(entries.data)
        r, c = row_and_column_effects(u, v, logs, N, ridge)
        if not context.directed:
            r = c = (r + c) / 2
        residuals = logs - r[u] - c[v]
        self._effects = r, c
        self._linked = sparse.csr_array((np.ones(len(u)), (u, v)), shape=(N, N))
        self._logs = sparse.csr_array((logs, (u, v)), shape=(N, N))
        self._residuals = sparse.csr_array((residuals, (u, v)), shape=(N, N))
        summaries = [_by_node(end, logs, residuals, N) for end in (u, v)]
        self._by_node = {
            (name, SIZES): (out, summaries[1][name]) for name, out in summaries[0].items()
        }
        self._by_node["effect", SIZES] = r, c
        self._incoming = self._linked.T.tocsr(), self._logs.T.tocsr()

        # How closely each other layer's weights follow this one's, overall and at each node.
        rows = self._others.view.rows(u, v)
        has_weight = self._others.view.has_edge[rows]
        their_logs = self._others.logs[rows]
        their_residuals = self._others.residuals[rows]
        closeness = _correlation(logs, their_logs, has_weight) * _correlation(
            residuals, their_residuals, has_weight
        )
        closeness *= np.sqrt(divided(has_weight.sum(axis=0), np.full(1, len(u))))
        closeness /= closeness.max() or 1
        self._weightings = {
            "all": np.ones(len(closeness)),
            "similar": closeness,
            "the most similar": closeness**3,
        }
        for name, weights in self._weightings.items():
            effects = [effect @ weights / (weights.sum() or 1) for effect in self._others.effects]
            self._by_node[f"effect in {name} layers", SIZES_ELSEWHERE] = effects[0], effects[1]

        # The effects again, net of what the other layers say of each pair.
        self._net_effects = {}
        for name, weights in self._weightings.items():
            said = _mean_residual(their_residuals, has_weight, weights)
            slope = 1.0
            for _ in range(2):
                net = row_and_column_effects(u, v, logs - slope * said, N, ridge)
                slope = max(said @ (logs - net[0][u] - net[1][v]) / (said @ said + 1), 0)
            self._net_effects[name] = (
                slope,
                *row_and_column_effects(u, v, logs - slope * said, N, ridge),
            )
        slope, r, c = self._net_effects["similar"]
        if not context.directed:
            r = c = (r + c) / 2
        self._by_node["net effect", SIZES] = r, c
        net_residuals = logs - r[u] - c[v]
        deviations = net_residuals - slope * _mean_residual(their_residuals, has_weight, closeness)
        self._alike = [_alike_at_nodes(end, net_residuals, their_residuals, N) for end in (u, v)]
        self._deviate_alike = [
            _alike_at_nodes(end, deviations, self._others.deviations[rows], N) for end in (u, v)
        ]

        order = np.argsort(-closeness, kind="stable")
        self._kriged_layers = np.sort(order[:_MOST_KRIGED_LAYERS])
        self._kriging = Kriging(u, v, logs, self._profiles(rows), N)

        # For the closest layers, also how far this one lies above them at each node.
        self._close: list[tuple[int, float, np.ndarray, np.ndarray]] = []
        for layer in order[order != context.layer][:_N_CLOSE]:
            is_shared = has_weight[:, [layer]].toarray().ravel() > 0
            gaps = (logs - their_logs[:, [layer]].toarray().ravel())[is_shared]
            mean_gap = gaps.mean() if len(gaps) else 0.0
            gap_effects = row_and_column_effects(
                u[is_shared], v[is_shared], gaps - mean_gap, N, ridge
            )
            self._close.append((layer, mean_gap, *gap_effects))

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        directed = self._context.directed
        for (name, reason), (out, into) in self._by_node.items():
            for end, values in at_ends(out, into, u, v, directed).items():
                yield Feature(f"{name}, {end}", reason, values)
        yield from self._from_triangles(u, v)
        forth = list(self._from_other_layers(u, v))
        if directed:
            yield from forth
            for name, matrix in (
                ("linked", self._linked),
                ("log weight", self._logs),
                ("residual", self._residuals),
            ):
                yield Feature(f"reverse {name}", REVERSE_WEIGHT, entries_at(matrix, v, u))
            for feature in islice(self._from_other_layers(v, u), 6):
                yield feature._replace(name=f"reverse {feature.name}")
        else:
            for one, other in zip(forth, self._from_other_layers(v, u), strict=True):
                yield one._replace(values=(one.values + other.values) / 2)

    def _profiles(self, rows: np.ndarray) -> np.ndarray:
        return self._others.above_least[rows].toarray()[:, self._kriged_layers]

    def _from_triangles(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        linked_in, logs_in = self._incoming
        n_paths = common_neighbours(self._linked, linked_in, u, v)
        first = divided(common_neighbours(self._logs, linked_in, u, v), n_paths)
        second = divided(common_neighbours(self._linked, logs_in, u, v), n_paths)
        if not self._context.directed:
            first, second = np.minimum(first, second), np.maximum(first, second)
        yield Feature("paths of two steps", TRIANGLES, np.log1p(n_paths))
        yield Feature("log weight of one step", TRIANGLES, first)
        yield Feature("log weight of the other step", TRIANGLES, second)

    def _from_other_layers(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        if self._context.tensor.n_layers == 1:
            return
        rows = self._others.view.rows(u, v)
        has_weight = self._others.view.has_edge[rows]
        logs = self._others.logs[rows]
        residuals = self._others.residuals[rows]
        for name, weights in self._weightings.items():
            total = has_weight @ weights
            yield Feature(
                f"share of {name} layers",
                WEIGHTS_ELSEWHERE,
                np.log(total / (weights.sum() or 1) + 0.01),
            )
            yield Feature(
                f"log weight in {name} layers", WEIGHTS_ELSEWHERE, logs @ weights / (total + 0.1)
            )
            yield Feature(
                f"residual in {name} layers",
                WEIGHTS_ELSEWHERE,
                _mean_residual(residuals, has_weight, weights),
            )
        for name, (slope, out, into) in self._net_effects.items():
            weights = self._weightings[name]
            said = _mean_residual(residuals, has_weight, weights)
            yield Feature(
                f"gravity by {name} layers", WEIGHTS_ELSEWHERE, slope * said + out[u] + into[v]
            )
        yield Feature(
            "kriged", WEIGHTS_ELSEWHERE, self._kriging.predict(u, v, self._profiles(rows))
        )
        deviations = self._others.deviations[rows]
        pair = np.repeat(np.arange(len(u)), np.diff(deviations.indptr))
        for name, end, alike in zip(("source", "target"), (u, v), self._deviate_alike, strict=True):
            weights = entries_at(alike, end[pair], deviations.indices)
            mean = np.bincount(pair, weights * deviations.data, len(u)) / (
                np.bincount(pair, weights, len(u)) + 0.1
            )
            yield Feature(f"deviation in the layers alike at the {name}", WEIGHTS_ELSEWHERE, mean)
        pair = np.repeat(np.arange(len(u)), np.diff(residuals.indptr))
        for name, end, alike in zip(("source", "target"), (u, v), self._alike, strict=True):
            weights = entries_at(alike, end[pair], residuals.indices) * (
                0.2 + self._weightings["similar"][residuals.indices]
            )
            total = np.bincount(pair, weights, len(u))
            mean = np.bincount(pair, weights * residuals.data, len(u)) / (total + 0.01)
            yield Feature(f"residual in the layers alike at the {name}", WEIGHTS_ELSEWHERE, mean)
            yield Feature(
                f"support of the layers alike at the {name}",
                WEIGHTS_ELSEWHERE,
                np.log(total + 0.01),
            )
        expected = self._effects[0][u] + self._effects[1][v]
        for rank, (layer, mean_gap, gap_out, gap_in) in enumerate(self._close, 1):
            is_there = has_weight[:, [layer]].toarray().ravel()
            carried = logs[:, [layer]].toarray().ravel() + mean_gap + gap_out[u] + gap_in[v]
            yield Feature(f"in close layer {rank}", WEIGHTS_ELSEWHERE, is_there)
            yield Feature(
                f"carried over from close layer {rank}",
                WEIGHTS_ELSEWHERE,
                is_there * (carried - expected),
            )

    def words(self, u: int, v: int) -> Mapping[str, str]:
        view = self._others.view
        layers = view.has_edge[view.rows(np.array([u]), np.array([v]))].indices
        ranked = layers[np.argsort(-self._weightings["similar"][layers], kind="stable")]
        names = in_words([f'"{view.tensor.layers[k]}"' for k in ranked], most=3)
        return {
            WEIGHTS_ELSEWHERE: f"its weight in {names}" if names else "no weight in another layer"
        }


def _mean_residual(
    residuals: sparse.csr_array, has_weight: sparse.csr_array, layer_weights: np.ndarray
) -> np.ndarray:
    """Average each pair's residuals over the other layers, shrunk to 0 where few have the pair."""
    return residuals @ layer_weights / (has_weight @ layer_weights + 0.5)


def _by_node(
    end: np.ndarray, logs: np.ndarray, residuals: np.ndarray, n: int
) -> dict[str, np.ndarray]:
    degree = np.bincount(end, minlength=n)
    largest = np.full(n, -np.inf)
    np.maximum.at(largest, end, logs)
    smallest = np.full(n, np.inf)
    np.minimum.at(smallest, end, logs)
    return {
        "log degree": np.log1p(degree),
        "log total": np.log(np.bincount(end, np.exp(logs), n) + 0.1),
        "largest": np.where(degree > 0, largest, 0),
        "smallest": np.where(degree > 0, smallest, 0),
        "spread": np.sqrt(
            (np.bincount(end, residuals**2, n) + np.mean(residuals**2 if len(end) else 0))
            / (degree + 1)
        ),
    }


def _correlation(
    own: np.ndarray, theirs: sparse.csr_array, has_weight: sparse.csr_array
) -> np.ndarray:
    """Return each layer's correlation with ours on the shared pairs, shrunk if those are few."""
    n = has_weight.sum(axis=0)
    own_sum = own @ has_weight
    their_sum = theirs.sum(axis=0)
    covariance = own @ theirs - divided(own_sum * their_sum, n)
    own_variance = own**2 @ has_weight - divided(own_sum**2, n)
    their_variance = (theirs * theirs).sum(axis=0) - divided(their_sum**2, n)
    scale = np.sqrt(np.maximum(own_variance * their_variance, 0)) + 1e-6
    return np.clip(covariance / scale, 0, 1) * n / (n + 10)


def _alike_at_nodes(
    end: np.ndarray, own: np.ndarray, theirs: sparse.csr_array, n: int
) -> sparse.csr_array:
    """Nodes x layers: the cube of the cosine of the residuals of each node's edges, if positive."""
    at_node = sparse.csr_array((np.ones(len(end)), (end, np.arange(len(end)))), shape=(n, len(end)))
    products = (at_node @ (theirs * own[:, None]).tocsr()).tocoo()
    node, layer = products.coords
    their_squares = entries_at((at_node @ (theirs * theirs)).tocsr(), node, layer)
    own_squares = np.bincount(end, own**2, n)[node]
    usual = (
        np.mean(own**2) if len(own) else 0.0
    )  # one edge's worth, or a single edge would look sure
    cosine = divided(products.data, np.sqrt((their_squares + usual) * (own_squares + usual)))
    return sparse.csr_array((np.maximum(cosine, 0) ** 3, (node, layer)), shape=products.shape)
