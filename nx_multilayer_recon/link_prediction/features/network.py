"""What the features of all layers of one network share. Each part is computed on first use."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ..._data.tensor import Tensor
from ..._utils.arrays import divided, numbered, positions_among
from ..._utils.lazy import lazy

_LARGEST_LOOK_UP = 1 << 23  # pairs


class NetworkView:
    """A network as far as features may see it: in training, some of its edges are hidden.

    `fitted` holds the arrays that came from a random start. They are saved with a model, and all
    else is computed again.
    """

    def __init__(
        self,
        weighted: Tensor,
        seed: int,
        fitted: dict[str, np.ndarray] | None = None,
        shared: Mapping[Any, Any] | None = None,
    ) -> None:
        self.weighted = weighted
        self.seed = seed
        self.fitted = fitted or {}
        self._shared = dict(shared or {})

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.weighted, self.seed, self.fitted)

    def remembered(self, name: str, fit: Callable[[], np.ndarray]) -> np.ndarray:
        if name not in self.fitted:
            self.fitted[name] = fit()
        return self.fitted[name]

    def shared(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Return what a family has computed for all layers."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    @lazy
    def tensor(self) -> Tensor:
        return self.weighted.unweighted()

    @lazy
    def _linked_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        keys, row = numbered(self.tensor.pair_keys(self.tensor.source, self.tensor.target))
        return keys, row.astype(np.int32)

    @property
    def pair_keys(self) -> np.ndarray:
        """The pairs that any layer links, in rising order. Each has a row in `has_edge`."""
        return self._linked_pairs[0]

    @property
    def entry_rows(self) -> np.ndarray:
        return self._linked_pairs[1]

    @lazy
    def has_edge(self) -> sparse.csr_array:
        """Linked pairs x layers. A last, empty row serves for every other pair."""
        return self.by_pair(np.ones(len(self.entry_rows)))

    @lazy
    def relative_weights(self) -> sparse.csr_array:
        """Like `has_edge`, with the logarithm of 1 + each weight over its layer's mean."""
        tensor = self.weighted
        totals = np.bincount(tensor.layer, tensor.counts, tensor.n_layers)
        mean = divided(totals, tensor.layer_sizes())
        weights = self.by_pair(np.log1p(tensor.counts / mean[tensor.layer]))
        weights.indices = self.has_edge.indices  # they are equal, so one copy is enough
        weights.indptr = self.has_edge.indptr
        return weights

    def by_pair(self, values: np.ndarray) -> sparse.csr_array:
        """Arrange a value for each entry as `has_edge` is."""
        shape = len(self.pair_keys) + 1, self.tensor.n_layers
        return sparse.csr_array(
            (values.astype(np.float32), (self.entry_rows, self.tensor.layer)), shape=shape
        )

    def rows(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Return the row of each pair in `has_edge`."""
        tensor = self.tensor
        if tensor.n_nodes**2 <= _LARGEST_LOOK_UP:
            return self._row_table.take(tensor.pair_keys(u, v))
        keys = tensor.pair_keys(u, v) if tensor.directed else tensor.unordered_pair_keys(u, v)
        return positions_among(keys, self.pair_keys)

    @lazy
    def _row_table(self) -> np.ndarray:
        N = self.tensor.n_nodes
        table = np.full((N, N), len(self.pair_keys), np.int32)
        table.ravel()[self.pair_keys] = np.arange(len(self.pair_keys))
        return (table if self.tensor.directed else np.minimum(table, table.T)).ravel()

    @property
    def pair_ends(self) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(self.pair_keys, max(self.tensor.n_nodes, 1))

    @lazy
    def _pairs_by_source(self) -> tuple[np.ndarray, np.ndarray]:
        """The linked pairs as a sparse matrix lists them: targets, and where each row begins."""
        N = self.tensor.n_nodes
        target = self.pair_keys % max(N, 1)
        first = np.searchsorted(self.pair_keys, N * np.arange(N + 1))
        return target.astype(np.int32), first.astype(np.int32)

    def votes(self, layer_weights: np.ndarray) -> sparse.csr_array:
        """Return the sum of the layers' adjacency matrices, each times its weight."""
        target, first = self._pairs_by_source
        sums = (self.has_edge @ layer_weights)[:-1]
        N = self.tensor.n_nodes
        matrix = sparse.csr_array((sums, target.copy(), first.copy()), shape=(N, N))
        matrix.eliminate_zeros()
        return matrix if self.tensor.directed else matrix + matrix.T

    @lazy
    def merged(self) -> sparse.csr_array:
        """For each pair, how many edges join it in any layer and direction."""
        counts = self.votes(np.ones(self.tensor.n_layers)).astype(np.float32)
        return counts + counts.T if self.tensor.directed else counts

    @lazy
    def degrees_by_layer(self) -> list[sparse.csr_array]:
        """Nodes x layers: the out-degrees and the in-degrees or, without direction, the degrees."""
        layer, source, target = self.tensor.both_ways()
        shape = self.tensor.n_nodes, self.tensor.n_layers
        ends = (source, target) if self.tensor.directed else (source,)
        return [sparse.csr_array((np.ones(len(layer)), (end, layer)), shape=shape) for end in ends]
