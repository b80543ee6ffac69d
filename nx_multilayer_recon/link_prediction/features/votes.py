"""Whether the other layers have the pair, and whether its reverse is an edge."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np
from scipy import sparse

from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._utils.arrays import divided, gram, numbered, positions_among, shares
from ..._utils.display import in_words
from ..._utils.quadratic import signed_minimum
from .family import Feature, Setting

ELSEWHERE, REVERSE, REVERSE_ELSEWHERE = (
    "edges in other layers", "the reverse edge", "reverse edges in other layers",
)  # fmt: skip

REVERSED = "the reverse edge exists"

_MOST_REGRESSED_LAYERS = 200


class Votes:
    def __init__(self, setting: Setting) -> None:
        self._setting, tensor, layer = setting, setting.tensor, setting.layer
        self._keys, pair = numbered(tensor.pair_keys(tensor.source, tensor.target))
        pair = pair.astype(np.int32)
        shape = len(self._keys) + 1, tensor.n_layers  # the last row is for a pair without edges
        self._has_edge = sparse.csr_array(
            (np.ones(len(pair), np.float32), (pair, tensor.layer)), shape=shape
        )
        omega, numbers = setting.views.layer_weights, np.arange(tensor.n_layers)
        source, target = LayerPairs(tensor, layer).edges
        regression = _Regression(
            self._has_edge, np.argsort(-omega, kind="stable")[: len(omega) - 1]
        )
        self._forth = {
            "equal vote": shares(np.sign(omega)),
            "vote by overlap": omega,
            "vote of the closest": shares(omega**4),
            "vote by regression": regression.weights(self._has_edge[self._rows(source, target)]),
        }
        for rank, r in enumerate(setting.closest, 1):
            self._forth[f"close layer {rank}"] = 1.0 * (numbers == r)
        self._back = (
            {
                "reverse edge": 1.0 * (numbers == layer),
                "reverse equal vote": self._forth["equal vote"],
                "reverse vote by regression": regression.weights(
                    self._has_edge[self._rows(target, source)]
                ),
            }
            if setting.directed
            else {}
        )
        in_layer = (np.bincount(pair[tensor.entries_of(layer)], minlength=shape[0]) > 0).take(pair)
        by_entry = {"vote of the layers alike at a node": _local_vote(tensor, layer, in_layer)}
        if tensor.n_layers > 1 and setting.has_weights:
            counts = setting.weighted.counts
            typical = divided(np.bincount(tensor.layer, counts, len(omega)), tensor.layer_sizes())
            by_entry["vote by weight"] = (
                np.log1p(counts / typical[tensor.layer]) * omega[tensor.layer]
            )
        self._by_pair = {
            name: np.bincount(pair, x, shape[0]).astype(np.float32) for name, x in by_entry.items()
        }

    def features(self, u: np.ndarray, v: np.ndarray) -> Iterator[Feature]:
        forth = self._rows(u, v)
        back = self._rows(v, u) if self._setting.tensor.directed else forth
        # For an undirected layer among directed ones, each way counts half.
        ways = [forth] if self._back or back is forth else [forth, back]
        votes = reduce(np.add, (self._votes(rows, self._forth) for rows in ways)) / len(ways)
        for name, values in zip(self._forth, votes, strict=True):
            yield Feature(name, ELSEWHERE, values)
        for name, values in self._by_pair.items():
            yield Feature(name, ELSEWHERE, reduce(np.add, map(values.take, ways)) / len(ways))
        for name, values in zip(self._back, self._votes(back, self._back), strict=True):
            yield Feature(
                name, REVERSE if name == "reverse edge" else REVERSE_ELSEWHERE, values, False
            )

    def words(self, u: int, v: int) -> Mapping[str, str]:
        setting = self._setting
        forth, back = (
            set(self._has_edge[[row]].indices)
            for row in self._rows(np.array([u, v]), np.array([v, u]))
        )

        def named(layers: set[int]) -> str:
            ranked = sorted(layers - {setting.layer}, key=lambda r: -setting.views.layer_weights[r])
            names = [f'"{setting.tensor.layers[r]}"' for r in ranked]
            return in_words(names, most=3) or "no other layer"

        return {
            ELSEWHERE: f"linked in {named(forth if setting.directed else forth | back)}",
            REVERSE_ELSEWHERE: f"the reverse is linked in {named(back)}",
            REVERSE: REVERSED if setting.layer in back else "no reverse edge",
        }

    def _rows(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        tensor = self._setting.tensor
        keys = (tensor.pair_keys if tensor.directed else tensor.unordered_pair_keys)(u, v)
        return positions_among(keys, self._keys)

    def _votes(self, rows: np.ndarray, weightings: Mapping[str, np.ndarray]) -> np.ndarray:
        linked, votes = (
            np.flatnonzero(rows < len(self._keys)),
            np.zeros((len(weightings), len(rows)), np.float32),
        )
        if weightings:
            votes[:, linked] = (
                self._has_edge[rows[linked]] @ np.transpose([*weightings.values()])
            ).T
        return votes


class _Regression:
    """Regresses a set of pairs on some layers, so that near copies of a layer share one vote."""

    def __init__(self, has_edge: sparse.csr_array, layers: np.ndarray) -> None:
        self._used = layers[:_MOST_REGRESSED_LAYERS]
        among = gram(has_edge[:, self._used].T).astype(float)
        self._hessian = among + np.diag(0.5 * among.diagonal() + 1)  # with a ridge

    def weights(self, has_edge: sparse.csr_array) -> np.ndarray:
        shared, weights = has_edge.sum(axis=0), np.zeros(has_edge.shape[1])
        weights[self._used] = signed_minimum(self._hessian, shared[self._used])
        return shares(weights)


def _local_vote(tensor: Tensor, layer: int, in_layer: np.ndarray) -> np.ndarray:
    """Weigh each entry by how like the target its layer is around the entry's two ends."""
    N, ends = tensor.n_nodes, np.array([tensor.source, tensor.target])
    weight = np.zeros(len(in_layer))
    for end in ends[:, None] if tensor.directed else [ends]:  # senders apart from receivers
        keys, row = numbered(tensor.pair_keys(tensor.layer, end).ravel())
        (layers, node), size = np.divmod(keys, N), np.bincount(row)
        shared = np.bincount(row, np.tile(in_layer, len(end)))
        degree = np.bincount(node, size * (layers == layer))[node]
        alike = (shared**2 / (size * np.maximum(degree, 1))) ** 2 * (layers != layer)
        weight += divided(alike, np.bincount(node, alike)[node]).take(row).reshape(end.shape).sum(0)
    return weight
