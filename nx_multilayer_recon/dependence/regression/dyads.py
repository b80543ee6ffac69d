"""Relabellings of the nodes, and the inner products of a regression's variables under them.

No variable is ever an N x N array. A layer is its edges. The intercept and "same attribute" are
indicators that two nodes have the same code, whose products follow from counts of the codes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..._data.mask import Mask
from ..._kernels.layout import Rows
from ..._utils.arrays import common_refinement, numbered, positions_among
from ..._utils.memory import require_memory


@dataclass(frozen=True)
class NodeClasses:
    """Relabellings keep to these classes, so that they map the hidden blocks onto themselves."""

    node_class: np.ndarray
    is_observed: np.ndarray  # classes x classes

    @classmethod
    def of(cls, mask: Mask, kind: np.ndarray) -> "NodeClasses":
        """Only nodes of one `kind` change places. Classes that hide the same are merged."""
        n_classes = mask.blocks.shape[0]
        request = "This combination of unobserved sets of nodes"
        require_memory(32 * n_classes * max(n_classes, mask.n_nodes), request, "Name fewer sets.")
        is_observed = mask.blocks.toarray() == 0
        both_roles = np.hstack([is_observed, is_observed.T])
        merged = np.unique(both_roles, axis=0, return_inverse=True)[1].ravel()
        node_class, member = common_refinement([merged[mask.node_class], kind], mask.n_nodes)
        example = mask.node_class[member]
        return cls(node_class, is_observed[np.ix_(example, example)].astype(float))

    def relabelling(self, rng: np.random.Generator) -> np.ndarray:
        """Permute the nodes within each class."""
        label = np.empty(len(self.node_class), np.int64)
        shuffled = rng.permutation(len(self.node_class))
        label[self._by_class] = shuffled[np.argsort(self.node_class[shuffled], kind="stable")]
        return label

    @cached_property
    def _by_class(self) -> np.ndarray:
        return np.argsort(self.node_class, kind="stable")


@dataclass(frozen=True)
class Dyads:
    """The variables are the layers, and then the indicators. All are 0 at unobserved pairs.

    Single hidden pairs are listed beside the edges, with values that cancel the indicators.
    """

    keys: np.ndarray  # of the listed pairs, in rising order
    values: sparse.csr_array  # listed pairs x variables
    codes: np.ndarray  # indicators x nodes
    classes: NodeClasses
    hidden: np.ndarray  # the keys of the single hidden pairs

    @classmethod
    def of(
        cls, layers: Sequence[sparse.csr_array], codes: np.ndarray, mask: Mask, classes: NodeClasses
    ) -> "Dyads":
        N = mask.n_nodes
        keys = []
        variables = []
        values = []
        for variable, matrix in enumerate(layers):
            entries = matrix.tocoo()
            is_seen = ~mask.hides(*entries.coords)
            keys.append((entries.row.astype(np.int64) * N + entries.col)[is_seen])
            values.append(entries.data[is_seen])
            variables.append(np.full(len(keys[-1]), variable))
        source, target = np.divmod(mask.pairs, N)
        for variable, code in enumerate(codes, len(layers)):
            keys.append(mask.pairs[code[source] == code[target]])
            values.append(np.full(len(keys[-1]), -1.0))
            variables.append(np.full(len(keys[-1]), variable))
        listed, pair = numbered(np.concatenate(keys))
        shape = len(listed), len(layers) + len(codes)
        table = sparse.csr_array((np.concatenate(values), (pair, np.concatenate(variables))), shape)
        return cls(listed, table, codes, classes, mask.pairs)

    @property
    def n_nodes(self) -> int:
        return len(self.classes.node_class)

    def products(self, label: np.ndarray) -> np.ndarray:
        """Return the sums of ``X_k[u, v] * X_m[label[u], label[v]]`` over all pairs."""
        from ..._kernels.relabelling import add_relabelled_products

        n_variables = self.values.shape[1]
        found = np.zeros((n_variables, n_variables))
        pair_at = np.full(self.n_nodes, -1)
        add_relabelled_products(self._first_pair, self._ends[1], self._rows, label, pair_at, found)

        inverse = np.argsort(label) if len(self.codes) > 1 else label
        for m, code in enumerate(self.codes, n_variables - len(self.codes)):
            found[:, m] += self._listed_sums(code[label])
            found[m, :] += self._listed_sums(code[inverse])
            for k, other in enumerate(self.codes, n_variables - len(self.codes)):
                found[k, m] += self._n_same(other * (code.max() + 1) + code[label])
        return found

    def moments_at_hidden(self, label: np.ndarray) -> np.ndarray:
        """Return the second moments that a relabelling moves onto the single hidden pairs."""
        source, target = label[np.array(np.divmod(self.hidden, self.n_nodes))]
        pair = positions_among(source * self.n_nodes + target, self.keys)
        listed = self._padded_values[pair]
        indicators = (self.codes[:, source] == self.codes[:, target]).T.astype(float)
        last = slice(listed.shape[1] - len(self.codes), None)
        moments = (listed.T @ listed).toarray()
        mixed = listed.T @ indicators
        moments[:, last] += mixed
        moments[last, :] += mixed.T
        moments[last, last] += indicators.T @ indicators
        return moments

    def _listed_sums(self, code: np.ndarray) -> np.ndarray:
        """Sum each variable's listed values over the pairs whose ends have the same code."""
        if not code.any():
            return self._totals
        source, target = self._ends
        return self._by_variable @ (code.take(source) == code.take(target))

    def _n_same(self, code: np.ndarray) -> float:
        """Count the ordered pairs in observed blocks whose two ends have the same code."""
        kinds, kind = numbered(code)
        n_classes = len(self.classes.is_observed)
        counts = np.bincount(
            kind * n_classes + self.classes.node_class, minlength=len(kinds) * n_classes
        )
        counts = counts.reshape(-1, n_classes).astype(float)
        n_loops = counts.sum(axis=0) @ self.classes.is_observed.diagonal()
        return float(np.vdot(counts @ self.classes.is_observed, counts) - n_loops)

    @cached_property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(self.keys, self.n_nodes)

    @cached_property
    def _first_pair(self) -> np.ndarray:
        return np.searchsorted(self._ends[0], np.arange(self.n_nodes + 1))

    @cached_property
    def _rows(self) -> Rows:
        return Rows.of(self.values)

    @cached_property
    def _by_variable(self) -> sparse.csr_array:
        return self.values.T.tocsr()

    @cached_property
    def _totals(self) -> np.ndarray:
        return self.values.sum(axis=0)

    @cached_property
    def _padded_values(self) -> sparse.csr_array:
        """A last row of zeros stands for all pairs that are not listed."""
        return sparse.vstack([self.values, sparse.csr_array((1, self.values.shape[1]))], "csr")
